"""The likely faults behind an alert."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rotorkit.diagnosis import status
from rotorkit.diagnosis.diagnosis import Diagnosis
from rotorkit.diagnosis.evidence import Evidence
from rotorkit.diagnosis.finding import Finding, strength_of
from rotorkit.diagnosis.impacts import DEFECTS
from rotorkit.monitoring.measurements import DEGREES, Measured

Entries = list[dict[str, Any]]

_CHECK_PHASE = (
    "Make sure that the keyphasor and the sensor have not moved. Then record a run-up, and compare "
    "it with a healthy one. A phase that goes on turning from day to day is urgent."
)


def likely_faults(
    take: Measured, baseline: Sequence[Evidence], exceeded: Entries, before: Entries
) -> Entries:
    """The findings in ``take``, as JSON. What it does not show is kept from the takes ``before``.

    A defect whose order holds the alert comes first, and of causes that look alike the one that
    came first before, so that the name does not flicker either.
    """
    seen = status.judge(take.meta, take.evidence, baseline, None)
    if not take.has_orders:
        seen = replace(seen, findings=[f for f in seen.findings if f.order is None], faint=[])
    defects = list(dict.fromkeys(e["measurement"] for e in exceeded if e["measurement"] in DEFECTS))
    turned = [_turned(entry) for entry in exceeded if entry.get("unit") == DEGREES]
    found = _as_json([*seen.findings, *(f for f in seen.faint if f.fault in defects)])
    found = found or _as_json(turned[:1]) or before or _as_json(seen.faint)
    named = {entry["fault"] for entry in found}
    found += [entry for entry in before if entry["fault"] in set(defects) - named]
    rank = {fault: place for place, fault in enumerate(defects)}
    shown = list(dict.fromkeys(entry["evidence"] for entry in found))
    was = _look_alike(before[0]) if before else []

    def place(entry: dict[str, Any]) -> tuple[int, int, bool]:
        fault, now = entry["fault"], _look_alike(entry)
        as_before = set(now) == set(was) and fault == was[0]
        return rank.get(fault, len(rank)), shown.index(entry["evidence"]), not as_before

    return sorted(found, key=place)


def _look_alike(entry: dict[str, Any]) -> list[str]:
    return [entry["fault"], *entry["alternatives"]]


def _as_json(findings: Sequence[Finding]) -> Entries:
    return list(Diagnosis(source="", status="", findings=findings).as_json()["findings"])


def _turned(entry: dict[str, Any]) -> Finding:
    once = entry["measurement"].startswith("1X")
    return Finding(
        fault="crack",
        alternatives=("unbalance", "bent_shaft", "rub") if once else ("misalignment",),
        strength=strength_of(entry["excess"]),
        evidence=f"{entry['channel']}: the {entry['measurement']} lag is {entry['size']:.0f} "
        f"degrees; the baseline has {entry['usual']:.0f}",
        check=_CHECK_PHASE,
        channel=entry["channel"],
        order=1.0 if once else 2.0,
        size=entry["size"],
        normal=entry["usual"],
        unit=DEGREES,
    )
