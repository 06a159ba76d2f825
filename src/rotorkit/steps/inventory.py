"""Channels and recordings in words."""

import math
from typing import Any

from rotorkit.data.channels import TACHOMETER, Channels


def printable(text: str) -> str:
    """``text`` with control characters spelt out, so that a label cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def channel_list(channels: Channels) -> str:
    """Such as ``X (g), Y (g), tach (tachometer)``."""
    words = []
    for channel in channels:
        unit = "unit unknown" if channel.quantity == "unknown" else channel.unit
        axis = f", {channel.axis.upper()} of the pair" if channel.axis else ""
        words.append(f"{channel.name} ({TACHOMETER if channel.role == TACHOMETER else unit}{axis})")
    return ", ".join(words)


def recording_line(meta: dict[str, Any]) -> str:
    """The length, rate, speed and label of one recording."""
    rpm = meta["rpm"]
    speed = "speed unknown" if math.isnan(rpm) else f"{rpm:.1f} rpm ({meta['rpm_source']})"
    label = f"label {meta['label']}" if meta["label"] else "no label"
    seconds = meta["samples"] / meta["rate_hz"]
    return (
        f"{meta['samples']} samples at {meta['rate_hz']:g} Hz ({seconds:.4g} s), {speed}, {label}"
    )
