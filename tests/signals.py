"""Small synthetic recordings with known content, for tests."""

import numpy as np

from rotorkit.data.channels import Channel
from rotorkit.data.recordings import Recording, RecordingStream, recording_meta

#: Amplitudes of orders 1 to 3 at 1500 rpm, in g.
FAULTS = {"healthy": (0.1, 0.02, 0.01), "unbalance": (0.6, 0.02, 0.01), "rub": (0.1, 0.2, 0.15)}


def recordings(signals, rate_hz=2000.0, channels=None, **columns):
    """Recordings from arrays. Each column is one value, or a list with one per signal."""
    signals = [np.atleast_2d(signal).astype(np.float32) for signal in signals]
    channels = channels or [Channel(f"ch{i + 1}", "g") for i in range(len(signals[0]))]
    items = []
    for i, signal in enumerate(signals):
        given = {"source": f"take{i}", "rate_hz": rate_hz} | columns
        given = {name: v[i] if isinstance(v, list) else v for name, v in given.items()}
        items.append(Recording(signal, recording_meta(signal, **given)))
    return RecordingStream(channels=tuple(channels), items=items).collect()


def machine(rpm=1500, takes=4, faults=FAULTS, seconds=1.0, rate_hz=2000.0, width=2, seed=0):
    """Labelled recordings whose orders grow with the square of the speed."""
    rng = np.random.default_rng([seed, rpm])
    angle = 2 * np.pi * rpm / 60 * np.arange(round(seconds * rate_hz)) / rate_hz
    signals, labels = [], []
    for label, amplitudes in faults.items():
        for _ in range(takes):
            signal = 0.03 * rng.standard_normal((width, len(angle)))
            for order, amplitude in enumerate(amplitudes, 1):
                gain = amplitude * (rpm / 1500) ** 2 * np.exp(0.05 * rng.standard_normal())
                signal += gain * np.cos(order * angle + rng.uniform(0, 7, (width, 1)))
            signals.append(signal)
            labels.append(label)
    sources = [f"{rpm}-{seed}-{i}" for i in range(len(signals))]
    return recordings(signals, rate_hz, label=labels, rpm=float(rpm), source=sources)
