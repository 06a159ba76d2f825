"""Which trains of impacts are a damaged bearing."""

from dataclasses import replace

import numpy as np

from rotorkit.diagnosis.baseline import Normal
from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence
from rotorkit.diagnosis.finding import FAINT, Finding
from rotorkit.diagnosis.impacts import SHALLOWEST, UNEXPLAINED, USUAL_DEPTH, Impacts, defect_orders
from rotorkit.diagnosis.symptoms import SHARP_KURTOSIS, keeps_time

_PARTS = {
    "bearing_outer": "the outer race",
    "bearing_inner": "the inner race",
    "bearing_ball": "a ball",
    "bearing_cage": "the cage",
}
_NEW = 0.5  # a faint train that has gained this much strength over the baseline's is a finding
_SEVERE = 2.0  # a train this strong is a finding even if the baseline has it
_LESSER = 0.5  # beside a clearer defect, one under this share of its strength is an echo
_CHECK = (
    "Inspect this bearing and its lubricant, and plan its replacement. Measure again soon, "
    "to see how fast it grows."
)
_CHECK_ORDER = (
    "Compare this order with the defect orders of every bearing nearby, and with "
    "gears, belts and other shafts. If it vanishes the moment the power is cut, it is electrical."
)


def bearing_findings(evidence: Evidence, normals: list[Normal | None]) -> list[Finding]:
    """The clearest channel for each defect, for any other train, and for impacts with no rhythm."""
    pairs = list(zip(evidence.channels, normals, strict=True))
    found = [
        max((_train(evidence, fault, *pair) for pair in pairs), key=lambda f: f.strength)
        for fault in evidence.channels[0].impacts
    ]
    # A named defect comes first, since the other train is often one of its sidebands.
    best = max(found, key=lambda f: (f.strength >= 1 and f.fault != UNEXPLAINED, f.strength))
    if best.strength < 1:
        # A faint defect is often the best other train too.
        named = [f for f in found if f.fault != UNEXPLAINED and f.strength >= FAINT]
        return [*(named or found), max((_irregular(*p) for p in pairs), key=lambda f: f.strength)]
    # Unequal balls modulate every other defect at the cage's rate.
    others = (f for f in found if f is not best and f.fault != "bearing_cage")
    others = (replace(f, strength=min(f.strength, best.strength)) for f in others)
    return [best, *(f for f in others if f.strength >= max(1, _LESSER * best.strength))]


def _train(evidence: Evidence, fault: str, seen: ChannelEvidence, normal: Normal | None) -> Finding:
    impacts, strength = seen.impacts[fault], seen.impacts[fault].strength
    usual, said = USUAL_DEPTH, f"sound bearings show faint lines at most, under {USUAL_DEPTH:.0%}"
    if impacts.depth < USUAL_DEPTH:
        usual, said = (
            SHALLOWEST,
            f"a sound bearing's lines are less clear, or under {SHALLOWEST:.0%}",
        )
    if before := [c.impacts[fault] for c in normal.healthy if fault in c.impacts] if normal else []:
        was = max(before, key=lambda each: each.strength)
        usual, said = was.depth, f"the baseline has {was.depth:.0%}"
        if was.strength < FAINT:
            said = "the baseline has no such train"
        gained = (strength - was.strength) / _NEW
        strength = max(min(gained, max(strength, min(strength / FAINT, 1))), 0)
        strength = impacts.strength if impacts.strength >= _SEVERE else strength
    low, high = (f"{edge / 1000:.1f}" for edge in impacts.band_hz)
    band = f"{low} to {high} kHz" if impacts.band_hz[0] else f"the band up to {high} kHz"
    sidebands = f" and {impacts.sidebands} sidebands" if impacts.sidebands > 1 else ""
    return Finding(
        fault=fault,
        strength=strength,
        evidence=f"{seen.channel.name}: impacts at {impacts.order:.2f}X "
        f"({_place(evidence, fault, impacts)}), with {impacts.harmonics} clear "
        f"harmonic{'s' * (impacts.harmonics != 1)}{sidebands}, modulate {band} by "
        f"{impacts.depth:.0%}; {said}",
        check=_CHECK_ORDER if fault == UNEXPLAINED else _CHECK,
        channel=seen.channel.name,
        order=impacts.order,
        size=100 * impacts.depth,
        normal=100 * usual,
        unit="% modulation",
    )


def _place(evidence: Evidence, fault: str, impacts: Impacts) -> str:
    hz = f"{impacts.order * evidence.rpm / 60:.1f} Hz"
    if evidence.bearing is None:
        return f"{hz}, no multiple of the speed"
    if fault == UNEXPLAINED:
        return f"{hz}, no multiple of the speed and no order of the stated bearing"
    if impacts.order < 1:
        return f"{hz}; the cage turns at {evidence.bearing.ftf:.2f}X"
    return f"{hz}; {_PARTS[fault]} strikes at {defect_orders(evidence.bearing)[fault][0]:.2f}X"


def _irregular(seen: ChannelEvidence, normal: Normal | None) -> Finding:
    """Sharp impacts that follow neither a defect nor the shaft, as when a bearing breaks up."""
    usual = float(np.max([c.kurtosis for c in normal.healthy])) if normal else 3.0
    limit = max(SHARP_KURTOSIS, 2 * usual)
    return Finding(
        fault=UNEXPLAINED,
        strength=0 if keeps_time(seen) else min(seen.kurtosis / limit, _SEVERE),
        evidence=f"{seen.channel.name}: sharp impacts with no rhythm, kurtosis "
        f"{seen.kurtosis:.0f}; {'the baseline' if normal else 'smooth running'} has {usual:.0f}",
        check="Look for debris or a damaged ball in the bearing, and for a loose sensor or cable.",
        channel=seen.channel.name,
        order=None,
        size=seen.kurtosis,
        normal=usual,
        unit="kurtosis",
    )
