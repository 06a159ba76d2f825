"""From a spool to a recordings file: after a capture, or after a kill."""

import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.channels import VIBRATION, Channel, Channels
from rotorkit.data.lineage import content_hash
from rotorkit.data.quality import Flag, Quality
from rotorkit.data.recordings import Recording, Recordings, RecordingStream
from rotorkit.dsp.orders import hann
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.ingest.daq.spool import SUFFIX, RawTake, Spool
from rotorkit.ingest.intake import intake, remarks
from rotorkit.io.store import load
from rotorkit.io.writer import save

_LINE_REVS = 64
_LINE_HEIGHT = 30  # in power, over the median around it
_PIECE_SAMPLES = 1 << 22  # a longer take is checked piece by piece, so memory stays bounded


def recover(folder: str | os.PathLike[str]) -> Recordings:
    """Turn the ``.unfinished`` folder of a killed capture into its file."""
    spool = Spool(Path(folder))
    if not spool.folder.name.endswith(SUFFIX) or not spool.takes():
        raise RotorkitError(
            f"{folder}: holds no unfinished takes; name a folder ending in {SUFFIX}"
        )
    with spool.held():
        return load(finish(spool))


def finish(spool: Spool) -> Path:
    """Check and save the spool's takes. Only then are their raw samples dropped."""
    takes, path = spool.takes(), spool.destination()
    header = takes[0].header
    channels = tuple(Channel(**channel) for channel in header["channels"])
    items = (
        _checked(take, channels, f"{path}, take {take.path.stem}" if len(takes) > 1 else str(path))
        for take in takes
    )
    try:
        save(
            RecordingStream(channels=channels, items=items, history=tuple(header["history"])), path
        )
    except RotorkitError as error:
        raise RotorkitError(
            f"{error}; the samples are safe, so then run acquire `recover={spool.folder}`"
        ) from error
    spool.release()
    note(f"saved {path}")
    return path


def levels(signal: np.ndarray, channels: Channels) -> str:
    """The level of each vibration channel of ``signal`` (channels, time), without its offset."""
    return "; ".join(
        f"{channel.name} {values.std():.3g} {channel.unit} RMS, "
        f"{np.abs(values - values.mean()).max():.3g} {channel.unit} peak"
        for channel, values in zip(channels, signal, strict=True)
        if channel.role == VIBRATION
    )


def shows_rotation(piece: Recording, channels: Channels) -> bool:
    """Whether a speed was measured. One from vibration also needs a tall line at 1X, 2X or 3X.

    Without that, about one take in a hundred of pure noise would pass for a running machine.
    """
    meta = piece.meta
    if np.isnan(meta["rpm_spread"]) or meta["rpm_source"] == "tachometer":
        return meta["rpm_source"] == "tachometer"
    length = min(meta["samples"], round(_LINE_REVS * 60 / meta["rpm"] * meta["rate_hz"]))
    signal = piece.signal[[c.role == VIBRATION for c in channels], :length]
    power = np.abs(np.fft.rfft((signal - signal.mean(axis=-1)[:, None]) * hann(length))) ** 2
    orders = np.fft.rfftfreq(length, 1 / meta["rate_hz"]) * 60 / meta["rpm"]
    for order in (1, 2, 3):
        distance = np.abs(orders - order)
        line = power[:, distance.argmin()]
        if (
            line > _LINE_HEIGHT * np.median(power[:, distance <= max(0.5, distance.min())], axis=-1)
        ).any():
            return True
    return False


def _checked(take: RawTake, channels: Channels, source: str) -> Recording:
    header, length = take.header, take.shape[1]
    edges = np.linspace(0, length, -(-length // _PIECE_SAMPLES) + 1).astype(int)
    metas: list[dict[str, Any]] = []
    said: dict[str, str] = {}
    turning = True
    for start, stop in pairwise(edges):
        piece = intake(take[:, start:stop], header["rate_hz"], channels, **header["meta"])
        metas.append(piece.meta)
        turning = turning and shows_rotation(piece, channels)
        said |= remarks(replace(piece, meta=piece.meta | {"start": start}), channels)
    meta: dict[str, Any] = metas[0] | {"source": source, "samples": length, "stop": length}
    if len(metas) > 1:
        digests = [list(bytes.fromhex(piece["recording"])) for piece in metas]
        meta["recording"] = content_hash(np.ravel(digests))
        meta["rpm"] = float(np.mean([piece["rpm"] for piece in metas]))
    flags = [flag for piece in metas for flag in Quality.parse(piece["quality"])]
    for name in header["overloaded"]:
        flags.append(Flag("clipped", name))
        said[str(flags[-1])] = f"channel {name} overloaded the device"
    if length < header["samples"]:
        flags.append(Flag("incomplete"))
        rate_hz = header["rate_hz"]
        said["short"] = f"incomplete, {length / rate_hz:.4g} s of {header['samples'] / rate_hz:.4g}"
    if not turning:
        said["speed"] = "no shaft speed could be measured; is the machine running?"
        if np.isnan(meta["rpm"]):
            said["speed"] = "its speed is unknown; give `rpm=` or `tach=`"
        flags += [Flag("stopped")] * header["require_rotation"]
    speed = [] if "speed" in said else [f"{meta['rpm']:.1f} rpm"]
    parts = [levels(piece.signal, channels), *speed, *said.values()]
    note(f"take {take.path.stem}: {'; '.join(parts)}")
    return Recording(take, meta | {"quality": str(Quality(flags))})
