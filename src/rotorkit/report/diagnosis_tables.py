"""The cells of the table of diagnoses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rotorkit.data.model import Document
from rotorkit.diagnosis import zones
from rotorkit.diagnosis.diagnosis import Diagnosis, diagnoses_in
from rotorkit.diagnosis.finding import figure
from rotorkit.diagnosis.spectra import SPECTRA
from rotorkit.report.diagnosis_text import causes
from rotorkit.report.grid import Grid, printable
from rotorkit.report.score_tables import mark_notes
from rotorkit.report.verdict_tables import velocity_notes

_SHEET = ("source", "time", "status", "rpm", "label", "velocity_rms_mm_s", "zone", "reason")
_FINDING = ("strength", "channel", "order", "size", "normal", "unit", "evidence", "check")


class Entry(NamedTuple):
    """A diagnosis, with its file's marks and its ``SPECTRA`` as (spectra, channels, points)."""

    diagnosis: Diagnosis
    marks: list[str]
    spectra: np.ndarray


def entries(documents: Sequence[Document], machine: str | None = None) -> list[Entry]:
    """Every diagnosis of these files, with the zone for ``machine`` if that is given."""
    found = []
    for document in documents:
        spectra, start = np.stack([document.arrays[name] for name in SPECTRA]), 0
        for one in diagnoses_in(document):
            if machine:
                one = replace(one, zone=zones.zone(one.velocity_rms_mm_s, one.rpm, machine) or None)
            stop = start + len(one.channels)
            found.append(Entry(one, document.content["marks"], spectra[:, start:stop]))
            start = stop
    return found


def diagnoses_grid(
    documents: Sequence[Document], machine: str | None, *, brief: bool = False
) -> Grid:
    """A row for each recording. A ``brief`` table leaves the evidence out."""
    found = entries(documents, machine)
    columns = {
        "recording": ("l", lambda d: d.source),
        "time": ("l", lambda d: str(d.time or "")),
        "rpm": ("r", lambda d: f"{d.rpm:.0f}" if d.rpm else ""),
        "label": ("l", lambda d: d.label or ""),
        "status": ("l", lambda d: d.status),
        "findings": ("l", lambda d: "; ".join(map(causes, d.findings))),
        "mm/s RMS": ("r", lambda d: figure(d.velocity_rms_mm_s) if d.velocity_rms_mm_s else ""),
        "zone": ("l", lambda d: d.zone or ""),
        "evidence": ("l", lambda d: "" if brief else _evidence(d)),
    }
    rows = [
        [str(number), *(cell(entry.diagnosis) for _, cell in columns.values())]
        for number, entry in enumerate(found, 1)
    ]
    classes = {machine or document.content["machine"] for document in documents}
    velocities = [entry.diagnosis.velocity_rms_mm_s for entry in found]
    notes = velocity_notes(velocities, classes.pop() if len(classes) == 1 else None)
    notes += mark_notes(sorted({mark for entry in found for mark in entry.marks}))
    align = "r" + "".join(side for side, _ in columns.values())
    caption = "One diagnosis for each recording."
    return Grid(["row", *columns], rows, align, caption, notes).without_empty_columns()


def _evidence(diagnosis: Diagnosis) -> str:
    said = [*(finding.evidence for finding in diagnosis.findings), diagnosis.reason]
    return ". ".join(printable(text) for text in said if text)


def diagnoses_sheet(documents: Sequence[Document], machine: str | None) -> Grid:
    """A row for each finding, and one for each recording that has none."""
    none: list[Any] = [None]
    rows = [
        [
            *(getattr(one, key) for key in _SHEET),
            finding and causes(finding),
            *(getattr(finding, key, None) for key in _FINDING),
            "; ".join(one.notes),
            "; ".join(marks),
        ]
        for one, marks, _ in entries(documents, machine)
        for finding in [*one.findings] or none
    ]
    return Grid((*_SHEET, "fault", *_FINDING, "notes", "marks"), rows)
