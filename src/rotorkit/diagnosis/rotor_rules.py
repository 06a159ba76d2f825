"""Which patterns of shaft orders are which fault of the rotor."""

import re

import numpy as np

from rotorkit.data.units import UNKNOWN
from rotorkit.diagnosis.baseline import Normal
from rotorkit.diagnosis.evidence import Evidence
from rotorkit.diagnosis.finding import Finding, figure, strength_of
from rotorkit.diagnosis.levels import BAND_EDGES_HZ, ORDERS
from rotorkit.diagnosis.symptoms import (
    FRACTION,
    HARMONIC,
    SHARP_KURTOSIS,
    WHIRL,
    Lines,
    keeps_time,
    lines,
    noisiest_band,
)

_MANY = 3  # harmonics above 2X that make a series
_CHANGED = 1.3  # a rub bows or stiffens the shaft, which changes 1X by this factor either way
_KNOCKS = 2.5, 10  # the strength and kurtosis of impacts once a turn that no sound machine has
_AXIAL = re.compile(r"axial|^(a|ax)$", re.IGNORECASE)
_WHIP_BELOW = 0.38

#: For each set of causes that look alike, the measurement that parts them.
CHECKS = {
    frozenset({"unbalance", "bent_shaft"}): (
        "Measure the shaft's runout at slow roll with a dial gauge: a bent shaft has it, an "
        "unbalanced one does not. If it runs true, clean the rotor and balance it."
    ),
    frozenset({"misalignment", "bent_shaft"}): (
        "Check the coupling's alignment, and the shaft's runout with a dial gauge."
    ),
    frozenset({"misalignment", "crack"}): (
        "Check the coupling's alignment. Record a run-up with a keyphasor: a crack's 2X peaks at "
        "half the critical speed and whirls forward. A 2X that grows from day to day is urgent."
    ),
    frozenset({"rub", "looseness"}): (
        "Check the bolts, feet and fits for play, and the seals and guards for marks of contact. "
        "An orbit from two probes is flattened where the shaft rubs."
    ),
    frozenset({"whirl"}): (
        "Check the oil's temperature and pressure, and the bearing's load and clearance. Change "
        "the speed: whirl follows it, and whip stays at the critical speed. Rule out a belt, and "
        "the cage of a rolling bearing."
    ),
    frozenset({"bearing", "misalignment"}): (
        "Lubricate the bearing and measure again. If the noise stays, check the alignment and the "
        "shaft's runout, which load the bearings, and that the process load is the baseline's."
    ),
}


def rotor_findings(
    evidence: Evidence, normals: list[Normal | None], damaged: list[Finding]
) -> list[Finding]:
    """The rotor's findings. ``damaged`` bearings make impacts, noise and tones of their own."""
    channels = lines(evidence, normals)
    for channel in channels:
        for order in (f.order for f in damaged if f.order):
            beside = np.abs(channel.orders / order - np.maximum(np.rint(channel.orders / order), 1))
            channel.excess[beside * order < 3 / evidence.revolutions + 0.003 * channel.orders] = 0
        if damaged and not channel.excess[1] >= 1:  # sidebands lie beside the other whole orders
            channel.excess[2] = 0
    knocks = None if damaged else _knocks(evidence, normals)
    knocking = knocks is not None and knocks.strength >= 1
    harmonics = max((_harmonics(c, knocking) for c in channels), key=lambda f: f.strength)
    once = max(map(_once_a_turn, channels), key=lambda f: f.strength)
    found = [harmonics, once, *(_subharmonic(evidence, channel) for channel in channels), knocks]
    if not damaged and harmonics.strength < 1:
        found.append(_noise(evidence, normals, channels))
    return [finding for finding in found if finding]


def _finding(
    channel: Lines, at: int, faults: tuple[str, ...], excess: float, more: str = ""
) -> Finding:
    size, usual, unit = channel.quoted(at)
    name = channel.seen.channel.name
    return Finding(
        fault=faults[0],
        alternatives=faults[1:],
        strength=strength_of(excess),
        evidence=f"{name}: {channel.described(at)}{more}" if excess > 0 else "",
        check=CHECKS[frozenset(faults)],
        channel=name,
        order=float(channel.orders[at]),
        size=size,
        normal=usual,
        unit=unit,
    )


def _once_a_turn(channel: Lines) -> Finding:
    """Unbalance pulls outwards only. Axial 1X comes from a bend or an angled coupling."""
    axial = _AXIAL.search(channel.seen.channel.name)
    faults = ("bent_shaft", "misalignment") if axial else ("unbalance", "bent_shaft")
    return _finding(channel, 0, faults, channel.excess[0])


def _harmonics(channel: Lines, knocking: bool) -> Finding:
    """A coupling or a crack adds 2X and some 3X. A contact or a gap adds many harmonics."""
    raised = HARMONIC & (channel.excess >= 1)
    added = np.nan_to_num(channel.sizes**2 - (channel.usual**2 if channel.has_baseline else 0))
    series = raised.sum() >= _MANY or raised[3:].sum() >= _MANY - 1
    series &= raised[::2].any()  # even orders alone are a motor's, or a coupling's
    if not (series and added[raised].sum() > added[1]) and not (knocking and raised.any()):
        at = 2 if channel.has_baseline and channel.excess[1] < 1 <= channel.excess[2] else 1
        return _finding(channel, at, ("misalignment", "crack"), channel.excess[at])
    change = channel.sizes[0] / channel.usual[0] if channel.has_baseline else 1
    rubs = knocking or not 1 / _CHANGED < change < _CHANGED
    at = int(np.argmax(np.where(raised, added, -1)))
    others = ", ".join(
        f"{order:.2f}X" for i, order in enumerate(channel.orders) if raised[i] and i != at
    )
    faults = ("rub", "looseness") if rubs else ("looseness", "rub")
    more = f"; also raised: {others}" if others else ""
    return _finding(channel, at, faults, float(np.linalg.norm(channel.excess[raised])), more)


def _subharmonic(evidence: Evidence, channel: Lines) -> Finding:
    """A gap answers at exact halves, a rub at thirds too, and an oil film just under a half."""
    excess = np.where(FRACTION, channel.excess, 0)
    whirl, blur = channel.orders[WHIRL], 0.25 / evidence.revolutions + 0.003
    exact = (np.abs(whirl - np.array([1 / 3, 1 / 2])) < blur).any()
    if not exact:
        excess[np.abs(channel.orders - whirl) < 3 / evidence.revolutions] = 0
        excess[WHIRL] = channel.excess[WHIRL]
    at = int(np.argmax(excess))
    if at == WHIRL:
        more = "; so far under 0.5X it is whip, or not from the bearing" * int(whirl < _WHIP_BELOW)
        return _finding(channel, at, ("whirl",), excess[at], more)
    faults = ("looseness", "rub") if channel.orders[at] % 0.5 == 0 else ("rub", "looseness")
    doubled = channel.orders[at] == 0.5 and channel.sizes[at] > channel.sizes[0] / 2
    more = "; a stated speed of twice the true one would look the same" * int(doubled)
    return _finding(channel, at, faults, excess[at], more)


def _knocks(evidence: Evidence, normals: list[Normal | None]) -> Finding:
    """Sharp impacts that keep time with the shaft."""
    found = []
    for seen, normal in zip(evidence.channels, normals, strict=True):
        usual = max(c.kurtosis for c in normal.healthy) if normal else 3.0
        impacts, reference = seen.shaft_impacts, "the baseline" if normal else "smooth running"
        excess = min(impacts.strength / _KNOCKS[0], seen.kurtosis / max(_KNOCKS[1], 2 * usual))
        excess = max(excess, keeps_time(seen) * seen.kurtosis / max(SHARP_KURTOSIS, 2 * usual))
        finding = Finding(
            fault="rub",
            alternatives=("looseness",),
            strength=strength_of(excess),
            evidence=f"{seen.channel.name}: impacts at {impacts.order:.2f}X, with kurtosis "
            f"{seen.kurtosis:.0f}; {reference} has {usual:.0f}",
            check=CHECKS[frozenset({"rub", "looseness"})],
            channel=seen.channel.name,
            order=impacts.order,
            size=seen.kurtosis,
            normal=usual,
            unit="kurtosis",
        )
        found.append(finding)
    return max(found, key=lambda finding: finding.strength)


def _noise(
    evidence: Evidence, normals: list[Normal | None], channels: list[Lines]
) -> Finding | None:
    """Bearings grow noisy when they run dry, or when a misaligned shaft loads them.

    The load shows in 1X or 2X as well. Heavy unbalance loads them too, and then explains the noise.
    """
    pairs = [(c, n) for c, n in zip(channels, normals, strict=True) if n]
    if not pairs:
        return None
    rated = [(*noisiest_band(evidence, c.seen, n), c.seen, n) for c, n in pairs]
    at, excess, seen, normal = max(rated, key=lambda each: each[1])
    size, usual = float(seen.bands[at]), float(normal.bands.usual[at])
    if not excess or any(
        c.excess[0] >= 1 and c.sizes[0] / c.usual[0] > size / usual for c, _ in pairs
    ):
        return None
    unit = "RMS" if seen.channel.unit == UNKNOWN else f"{seen.channel.unit} RMS"
    low, high = BAND_EDGES_HZ[at : at + 2]
    said = (
        f"{seen.channel.name}: noise from {low:.0f} to {high:.0f} Hz is {figure(size)} {unit}, "
        f"{figure(size / usual)} times the baseline's {figure(usual)}"
    )
    moved, order = max(((c, i) for c, _ in pairs for i in (0, 1)), key=lambda p: p[0].excess[p[1]])
    loaded = moved.excess[order] >= 0.5
    faults = ("misalignment", "bearing") if loaded else ("bearing", "misalignment")
    return Finding(
        fault=faults[0],
        alternatives=faults[1:],
        strength=strength_of(excess),
        evidence=f"{said}; {moved.seen.channel.name}: {moved.described(order)}" if loaded else said,
        check=CHECKS[frozenset(faults)],
        channel=seen.channel.name,
        order=float(ORDERS[order]) if loaded else None,
        size=size,
        normal=usual,
        unit=unit,
    )
