"""A paired test of each row of a table against one of them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from rotorkit.errors import UsageError
from rotorkit.report.comparison import Comparison, Method, Metric


@dataclass(frozen=True)
class Difference:
    """The mean of ``pairs`` differences, and the two-sided p of a paired t-test, if it has one."""

    mean: float | None = None
    p: float | None = None
    pairs: int = 0


def reference_row(comparison: Comparison, title: str) -> Method:
    found = [method for method in comparison.methods if method.title == title]
    if len(found) != 1:
        titles = "; ".join(dict.fromkeys(method.title for method in comparison.methods))
        problem = "several rows, with different marks" if found else "no row"
        raise UsageError(f"`against=` {title!r} names {problem}; the rows are: {titles}")
    return found[0]


def difference(
    method: Method, reference: Method, metric: Metric, tasks: Sequence[str]
) -> Difference:
    """``method`` less ``reference``, on the runs with the same task and seed.

    Seeds of one task are tested on the same data, so with several tasks each task is one pair.
    """
    by_task = []
    for task in tasks:
        ours, theirs = (_by_seed(row, metric, task) for row in (method, reference))
        if seeds := [seed for seed in ours if seed in theirs]:
            by_task.append([ours[seed] - theirs[seed] for seed in seeds])
    if not by_task or method is reference:
        return Difference()
    pairs = by_task[0] if len(tasks) == 1 else [*map(statistics.fmean, by_task)]
    if max(pairs) - min(pairs) < 1e-9:
        return Difference(pairs[0], None, len(pairs))
    from scipy.stats import ttest_1samp

    return Difference(statistics.fmean(pairs), float(ttest_1samp(pairs, 0).pvalue), len(pairs))


def _by_seed(method: Method, metric: Metric, task: str) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for run in method.runs.get(task, []):
        if (value := metric.of(run.scores)) is not None:
            values.setdefault(run.seed, []).append(value)
    return {seed: statistics.fmean(own) for seed, own in values.items()}
