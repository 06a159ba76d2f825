"""The cells of the methods by tasks table."""

from collections.abc import Sequence

from rotorkit.errors import UsageError
from rotorkit.report.comparison import MARKS, Comparison, Method, Metric, Summary
from rotorkit.report.grid import Grid
from rotorkit.report.paired import Difference, difference, reference_row

_UNKNOWN_NOTE = (
    "unknown: the share of test windows that the model would call unknown, on the task where it is "
    "largest; they are scored by their closest class, except in strict accuracy"
)
#: Rows that belong together: their leading cells, methods, what each column scores, and tasks.
_Block = tuple[list[str], list[Method], list[tuple[Metric, list[str]]], list[str]]
_UNFAIR = {"leaky", "oracle"}  # such a score is never the best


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


def _best(methods: Sequence[Method], metric: Metric, tasks: Sequence[str]) -> list[int]:
    """The positions of the rows with the best score as it is shown, if they have rivals."""
    sign, means = 1 if metric.higher_is_better else -1, {}
    for row, method in enumerate(methods):
        mean = method.score(metric, tasks).mean
        if mean is not None and not any(_UNFAIR & {*method.runs[t][0].marks} for t in tasks):
            means[row] = sign * round(mean, metric.decimals)
    return [row for row, mean in means.items() if mean == max(means.values()) and len(means) > 1]


def _test_cells(found: Difference, metric: Metric) -> list[str]:
    if found.mean is None:
        return ["", ""]
    p = "n/a" if found.p is None else "<0.001" if found.p < 0.001 else f"{found.p:.3f}"
    return [f"{found.mean:+.{metric.decimals}f}", f"{p} ({found.pairs})"]


def scores_grid(
    comparison: Comparison, metrics: Sequence[Metric], against: str | None = None
) -> Grid:
    """One metric has a column for each task. Several have a column each, and a block per task.

    ``against`` is the title of the row that the others are tested against.
    """
    methods, notes = comparison.methods, mark_notes(comparison.marks)
    blocks: list[_Block]
    if len(metrics) == 1:
        header, subject = ["method", *(title for title, _ in comparison.columns)], metrics[0].title
        columns = [(metrics[0], tasks) for _, tasks in comparison.columns]
        blocks = [([], methods, columns, comparison.tasks)]
    elif against:
        raise UsageError("`against=` tests one metric at a time; give one, or use `format=csv`")
    else:
        header, subject = ["task", "method", *(metric.title for metric in metrics)], "scores"
        blocks = [
            (
                [title],
                [method for method in methods if all(task in method.runs for task in tasks)],
                [(metric, tasks) for metric in metrics],
                tasks,
            )
            for title, tasks in comparison.columns
        ]
    reference = reference_row(comparison, against) if against else None
    rows: list[list[str]] = []
    best = set()
    for lead, shown, columns, tasks in blocks:
        for column, scored in enumerate(columns, len(lead) + 1):
            best |= {(len(rows) + row, column) for row in _best(shown, *scored)}
        for method in shown:
            cells = _cells([method.score(*each) for each in columns], [m for m, _ in columns])
            found = difference(method, reference, metrics[0], tasks) if reference else Difference()
            remarks = method.remarks(tasks)
            rows.append([*lead, method.title, *cells, *_test_cells(found, metrics[0]), remarks])
    if any(method.unknown(comparison.tasks) for method in methods):
        notes.append(_UNKNOWN_NOTE)
    if against:
        pair = "task, over the seeds that both have" if len(comparison.tasks) > 1 else "seed"
        notes.append(
            f"gain: the score less that of {against}. p: two-sided paired t-test, with one pair "
            f"for each {pair}; not corrected for the number of rows"
        )
    header += ["n", "gain", "p (pairs)", "marks"]
    align = ("l" * (header.index("method") + 1)).ljust(len(header) - 1, "r") + "l"
    caption = f"{subject[0].upper()}{subject[1:]}: mean ± standard deviation over n runs."
    return Grid(header, rows, align, caption, notes, best).without_empty_columns()


def scores_sheet(
    comparison: Comparison, metrics: Sequence[Metric], against: str | None = None
) -> Grid:
    """The table with one number to a cell: the means, then the deviations, then the counts."""
    titles, columns = zip(*comparison.columns, strict=True)
    names = [f"{title}{suffix}" for suffix in ("", " sd", " n") for title in titles]
    reference, tasks = reference_row(comparison, against) if against else None, comparison.tasks
    rows = []
    for metric in metrics:
        for method in comparison.methods:
            cells = [method.score(metric, each) for each in columns]
            numbers = [getattr(cell, name) for name in ("mean", "deviation", "n") for cell in cells]
            rounded = [number and round(number, 4) for number in numbers]
            test = vars(difference(method, reference, metric, tasks)).values() if reference else ()
            rows.append([method.title, *rounded, metric.title, method.remarks(tasks), *test])
    tested = ["gain", "p", "pairs"] if against else []
    return Grid(["method", *names, "metric", "marks", *tested], rows)
