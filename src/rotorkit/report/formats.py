"""What a report is made from, and its formats other than the page."""

import os
from collections.abc import Sequence
from pathlib import Path

from rotorkit.data.model import Document
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.report import grid
from rotorkit.report.comparison import Metric, compare, once_each
from rotorkit.report.score_tables import scores_grid, scores_sheet
from rotorkit.report.verdict_tables import verdicts, verdicts_grid, verdicts_sheet

KINDS = ("result", "predictions")

_SUFFIXES = {".txt": "text", ".md": "md", ".csv": "csv", ".tex": "latex"}
_SUFFIXES |= {".html": "html", ".htm": "html"}
_TABLES = {"text": grid.as_text, "md": grid.as_markdown, "csv": grid.as_csv, "latex": grid.as_latex}


def tables(
    scored: Sequence[Document],
    predicted: Sequence[Document],
    metrics: Sequence[Metric],
    machine: str | None,
    format: str,
) -> str:
    """The table of scores, and then that of verdicts."""
    sheet, grids = format == "csv", []
    if sheet and scored and predicted:
        raise UsageError("CSV holds one table; report results and predictions separately")
    if scored:
        grids.append((scores_sheet if sheet else scores_grid)(compare(scored), metrics))
    if predicted:
        found = verdicts(predicted, machine)
        grids.append(verdicts_sheet(found) if sheet else verdicts_grid(found, machine))
    return "\n".join(map(_TABLES[format], grids))


def report_format(output: str | os.PathLike[str] | None, name: str | None) -> str:
    """The format asked for, by name or by the suffix of ``output``; text if by neither."""
    suffix = Path(output or "").suffix.lower()
    if suffix in (".h5", ".hdf5") or (suffix and not name and suffix not in _SUFFIXES):
        raise UsageError(f"{output}: is no name for a report; end it in {', '.join(_SUFFIXES)}")
    name = name or _SUFFIXES.get(suffix, "text")
    choose(dict.fromkeys(_SUFFIXES.values()), name, "format")
    return name


def reportable(items: list) -> list[Document]:
    """The results and predictions, each once. Any other kind of file is refused."""
    remedy = "give files from `evaluate -o` or `predict -o`"
    if not items:
        raise UsageError(f"there is nothing to report; {remedy}")
    for item in items:
        if item.kind not in KINDS:
            raise RotorkitError(f"{item.where}: is a {item.kind} file; {remedy}")
    return once_each(items)
