"""``report``: results and predictions to a table or a page."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from rotorkit.data.history import Stored
from rotorkit.data.model import Document
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.io.atomic import replacing
from rotorkit.report import grid
from rotorkit.report.comparison import DEFAULT_METRIC, compare, find_metrics, once_each
from rotorkit.report.score_tables import scores_grid, scores_sheet
from rotorkit.report.verdict_tables import verdicts, verdicts_grid, verdicts_sheet
from rotorkit.report.zones import BOUNDARIES_MM_S

KINDS = ("result", "predictions")

_SUFFIXES = {".txt": "text", ".md": "md", ".csv": "csv", ".tex": "latex"}
_SUFFIXES |= {".html": "html", ".htm": "html"}
_TABLES = {"text": grid.as_text, "md": grid.as_markdown, "csv": grid.as_csv, "latex": grid.as_latex}


def make_report(
    results: Document | Iterable[Document],
    *,
    format: str | None = None,
    metrics: str | Sequence[str] = DEFAULT_METRIC,
    machine: str | None = None,
    title: str = "rotorkit report",
    output: str | os.PathLike[str] | None = None,
) -> str:
    """Tabulate results of ``evaluate`` as methods by tasks, and those of ``predict`` as verdicts.

    ``format`` is ``text``, ``md``, ``csv``, ``latex`` or ``html``; by default the suffix of
    ``output`` decides. Results that share a name, tags, a task and marks are runs of one cell.
    ``machine``, such as ``group2-rigid``, gives each verdict its ISO 20816-3 zone. ``title`` heads
    the HTML page. Returns the report, and writes it to ``output`` if that is given.
    """
    format = _format(format, output)
    chosen = find_metrics(metrics)
    if machine:
        choose(BOUNDARIES_MM_S, machine, "machine class")
    documents = _checked([results] if isinstance(results, Stored) else list(results))
    scored, predicted = ([d for d in documents if d.kind == kind] for kind in KINDS)
    if format == "html":
        from rotorkit.report.page import page

        text = page(scored, predicted, chosen, machine, title)
    else:
        sheet, grids = format == "csv", []
        if sheet and scored and predicted:
            raise UsageError("CSV holds one table; report results and predictions separately")
        if scored:
            grids.append((scores_sheet if sheet else scores_grid)(compare(scored), chosen))
        if predicted:
            found = verdicts(predicted, machine)
            grids.append(verdicts_sheet(found) if sheet else verdicts_grid(found, machine))
        text = "\n".join(map(_TABLES[format], grids))
    if output is not None:
        with replacing(output) as part:
            part.write_bytes(text.encode(errors="backslashreplace"))
    return text


def _format(name: str | None, output: str | os.PathLike[str] | None) -> str:
    suffix = Path(output or "").suffix.lower()
    if suffix in (".h5", ".hdf5") or (suffix and not name and suffix not in _SUFFIXES):
        raise UsageError(f"{output}: is no name for a report; end it in {', '.join(_SUFFIXES)}")
    name = name or _SUFFIXES.get(suffix, "text")
    choose(dict.fromkeys(_SUFFIXES.values()), name, "format")
    return name


def _checked(items: list) -> list[Document]:
    remedy = "give files from `evaluate -o` or `predict -o`"
    if not items:
        raise UsageError(f"there is nothing to report; {remedy}")
    for item in items:
        if item.kind not in KINDS:
            raise RotorkitError(f"{item.where}: is a {item.kind} file; {remedy}")
    return once_each(items)
