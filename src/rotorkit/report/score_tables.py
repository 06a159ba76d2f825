"""The cells of the methods by tasks table."""

from collections.abc import Sequence

from rotorkit.report.comparison import MARKS, Comparison, Metric, Summary
from rotorkit.report.grid import Grid


def _cells(summaries: Sequence[Summary], metrics: Sequence[Metric]) -> list[str]:
    """One row's scores, and then its n. Where n differs, each score gives its own."""
    counts = sorted({summary.n for summary in summaries if summary.n})
    cells = []
    for summary, metric in zip(summaries, metrics, strict=True):
        numbers = (value for value in (summary.mean, summary.deviation) if value is not None)
        text = " ± ".join(f"{value:.{metric.decimals}f}" for value in numbers)
        cells.append(f"{text} ({summary.n})" if text and len(counts) > 1 else text or "n/a")
    return [*cells, " to ".join(map(str, dict.fromkeys(counts[:1] + counts[-1:])))]


def mark_notes(marks: Sequence[str]) -> list[str]:
    return [f"{mark}: {MARKS[mark]}" if mark in MARKS else mark for mark in marks]


def scores_grid(comparison: Comparison, metrics: Sequence[Metric]) -> Grid:
    """One metric has a column for each task. Several have a column each, and a block per task."""
    titles, columns = zip(*comparison.columns, strict=True)
    if len(metrics) == 1:
        header, align, subject = ["method", *titles], "l" + "r" * len(titles), metrics[0].title
        rows = [
            [
                method.title,
                *_cells(
                    [method.score(metrics[0], c) for c in columns], [metrics[0]] * len(columns)
                ),
                method.marks(comparison.tasks),
            ]
            for method in comparison.methods
        ]
    else:
        header = ["task", "method", *(metric.title for metric in metrics)]
        align, subject = "ll" + "r" * len(metrics), "scores"
        rows = [
            [
                title,
                method.title,
                *_cells([method.score(metric, tasks) for metric in metrics], metrics),
                method.marks(tasks),
            ]
            for title, tasks in comparison.columns
            for method in comparison.methods
            if all(task in method.runs for task in tasks)
        ]
    caption = f"{subject[0].upper()}{subject[1:]}: mean ± standard deviation over n runs."
    grid = Grid([*header, "n", "marks"], rows, f"{align}rl", caption, mark_notes(comparison.marks))
    return grid.without_empty_columns()


def scores_sheet(comparison: Comparison, metrics: Sequence[Metric]) -> Grid:
    """The table with one number to a cell: the means, then the deviations, then the counts."""
    titles, columns = zip(*comparison.columns, strict=True)
    names = [f"{title}{suffix}" for suffix in ("", " sd", " n") for title in titles]
    rows = []
    for metric in metrics:
        for method in comparison.methods:
            cells = [method.score(metric, tasks) for tasks in columns]
            numbers = [
                *(c.mean for c in cells),
                *(c.deviation for c in cells),
                *(c.n for c in cells),
            ]
            rounded = [number and round(number, 4) for number in numbers]
            rows.append([method.title, *rounded, metric.title, method.marks(comparison.tasks)])
    return Grid(["method", *names, "metric", "marks"], rows)
