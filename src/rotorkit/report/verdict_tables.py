"""The cells of the table of verdicts."""

from collections.abc import Sequence
from typing import Any

from rotorkit.data.model import Document
from rotorkit.report import zones
from rotorkit.report.grid import Grid, printable
from rotorkit.report.score_tables import mark_notes

Verdict = dict[str, Any]

_SHEET = (
    *("source", "time", "prediction", "closest", "probability", "novelty", "rpm", "label"),
    *("velocity_rms_mm_s", "zone", "reason", "evidence", "marks"),
)


def verdicts(predictions: Sequence[Document], machine: str | None) -> list[Verdict]:
    """Every verdict, with its ``zone`` and its file's ``marks``. An unusable signal has no zone."""
    return [
        verdict | {"zone": _zone(verdict, machine), "marks": document.content.get("marks", [])}
        for document in predictions
        for verdict in document.content["verdicts"]
    ]


def _zone(verdict: Verdict, machine: str | None) -> str:
    velocity = verdict.get("velocity_rms_mm_s") if verdict["closest"] else None
    return zones.zone(velocity, verdict["rpm"], machine)


def _formatted(value: Any, spec: str = "") -> str:
    return "" if value is None else format(value, spec)


def _reasons(verdict: Verdict) -> list[str]:
    closest = verdict["closest"]
    nearest = f"closest: {closest}" if closest and closest != verdict["prediction"] else None
    return list(filter(None, [verdict.get("reason"), nearest, *verdict.get("evidence", [])]))


def verdicts_grid(found: Sequence[Verdict], machine: str | None, joint: str = "; ") -> Grid:
    """A row for each verdict, with ``joint`` between its pieces of evidence."""
    columns = {
        "recording": ("l", lambda v: v["source"]),
        "time": ("l", lambda v: _formatted(v.get("time"))),
        "rpm": ("r", lambda v: _formatted(v["rpm"], ".0f")),
        "label": ("l", lambda v: _formatted(v.get("label"))),
        "verdict": ("l", lambda v: v["prediction"]),
        "probability": ("r", lambda v: _formatted(v["probability"], ".2f")),
        "mm/s RMS": ("r", lambda v: _formatted(v.get("velocity_rms_mm_s"), ".2f")),
        "zone": ("l", lambda v: v["zone"]),
        "evidence": ("l", lambda v: joint.join(map(printable, _reasons(v)))),
    }
    rows = [[cell(verdict) for _, cell in columns.values()] for verdict in found]
    align = "".join(side for side, _ in columns.values())
    notes = _velocity_notes(found, machine) + mark_notes(
        sorted({mark for verdict in found for mark in verdict["marks"]})
    )
    caption = "One verdict for each recording."
    return Grid(list(columns), rows, align, caption, notes).without_empty_columns()


def _velocity_notes(found: Sequence[Verdict], machine: str | None) -> list[str]:
    if all(verdict.get("velocity_rms_mm_s") is None for verdict in found):
        return [
            "There is no velocity or zone: they need a usable signal in a known unit of motion."
        ]
    band = "mm/s RMS: the largest channel, 10 to 1000 Hz (from 2 Hz at 600 rpm and below)"
    if not machine:
        return [band]
    limits = [f"up to {limit:g}" for limit in zones.BOUNDARIES_MM_S[machine]] + ["above"]
    each = (f"{z} {at}, {zones.ZONES[z]}" for z, at in zip(zones.ZONES, limits, strict=True))
    return [
        band,
        f"ISO 20816-3 zones for {machine}, in mm/s: {'; '.join(each)}. They hold for sensors on "
        "the bearing housings of machines above 15 kW, from 120 to 30,000 rpm. A zone rates "
        "the overall level only, so zone A does not rule out a fault.",
    ]


def verdicts_sheet(found: Sequence[Verdict]) -> Grid:
    def cell(value: Any) -> Any:
        return "; ".join(value) if isinstance(value, list) else value

    return Grid(_SHEET, [[cell(verdict.get(key)) for key in _SHEET] for verdict in found])
