"""Run-ups whose vectors are known in closed form, for tests."""

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel
from rotorkit.data.recordings import RecordingStream
from rotorkit.ingest.intake import intake

CRITICAL_RPM, DAMPING = 2400, 0.04
PROBES = (Channel("x", "um", axis="x"), Channel("y", "um", axis="y"))
KEYPHASOR = Channel("keyphasor", role=TACHOMETER)


def sweep(first_rpm, last_rpm, seconds, rate_hz):
    """The turns made and the speed at each sample."""
    t = np.arange(round(seconds * rate_hz)) / rate_hz
    rpm = first_rpm + (last_rpm - first_rpm) * t / seconds
    return 0.3 + (first_rpm + rpm) / 120 * t, rpm


def keyphasor(turns):
    """A pulse a fifth of a turn long, whose leading edge is half-way up at each whole turn."""
    inside = 0.1 - np.abs((turns + 0.4) % 1 - 0.5)
    return 5 * np.clip(0.5 + inside / (3 * np.gradient(turns)), 0, 1)


def amplified(rpm, order=1, critical_rpm=CRITICAL_RPM):
    """A Jeffcott rotor's response to a force at this order, over its response at rest."""
    ratio = order * rpm / critical_rpm
    return 1 / (1 - ratio**2 + 2j * DAMPING * ratio)


def unbalance(rpm, eccentricity=10, critical_rpm=CRITICAL_RPM):
    return eccentricity * (rpm / critical_rpm) ** 2 * amplified(rpm, 1, critical_rpm)


def probes(turns, circles, angles_deg=(0, 90)):
    """What probes read of ``{order: vector}``, where a negative order whirls clockwise."""
    orbit = sum(
        (vector if order > 0 else np.conj(vector)) * np.exp(2j * np.pi * order * turns)
        for order, vector in circles.items()
    )
    return np.real(orbit * np.exp(-1j * np.radians(angles_deg))[:, None])


def recorded(signals, rate_hz, channels=(*PROBES, KEYPHASOR), **columns):
    """Recordings as `import` would make them. A column is one value, or a list."""
    items = []
    for i, signal in enumerate(signals):
        given = {name: v[i] if isinstance(v, list) else v for name, v in columns.items()}
        items.append(intake(np.float32(signal), rate_hz, channels, source=f"run{i}", **given))
    return RecordingStream(channels=channels, items=items).collect()


def run_up(circles, speeds=(400, 3600), seconds=12, rate_hz=2000, noise=0.05, seed=0, **columns):
    """One sweep on two probes, of the circles that ``circles(rpm)`` gives."""
    turns, rpm = sweep(*speeds, seconds, rate_hz)
    signal = probes(turns, circles(rpm))
    signal += np.random.default_rng(seed).normal(0, noise, signal.shape)
    return recorded([np.vstack([signal, keyphasor(turns)])], rate_hz, **columns)
