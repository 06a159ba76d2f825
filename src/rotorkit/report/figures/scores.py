"""Confusion matrices, ROC curves, and scores by method or over a swept setting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rotorkit.data.conditions import to_number
from rotorkit.data.model import Document
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.report.comparison import (
    Comparison,
    Method,
    Metric,
    compare,
    find_metrics,
    grouped,
    task_name,
)
from rotorkit.report.figures import canvas
from rotorkit.report.figures.canvas import GREY, literal, marked
from rotorkit.report.figures.options import PlotOptions

MOST_TASKS = 96

_MOST_RESULTS = 12
_MOST_NUMBERED_CLASSES = 24
_BESIDE: Any = {"textcoords": "offset points", "va": "center", "fontsize": 7}


def result_title(content: dict[str, Any]) -> str:
    name = Method(content["name"], content["tags"], {}).title
    unknown = round(100 * content.get("unknown_share", 0))
    remarks = [*content["marks"], *[f"{unknown}% unknown"] * bool(unknown)]
    return marked(f"{name}, {task_name(content)}", remarks)


def _few(results: Sequence[Document]) -> None:
    if len(results) > _MOST_RESULTS:
        raise UsageError(f"this figure holds {_MOST_RESULTS} results; give fewer, or `kind=scores`")


def _matrix(axes: Axes, counts: np.ndarray, labels: Sequence[str]) -> None:
    rows = counts.sum(axis=1, keepdims=True)
    share = 100 * counts / np.maximum(rows, 1)
    axes.imshow(share, cmap="Blues", vmin=0, vmax=100)
    names = [literal(label, 24) for label in labels]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true")
    axes.grid(False)
    if len(names) <= _MOST_NUMBERED_CLASSES:
        for true, said in zip(*np.nonzero(counts), strict=True):
            text = f"{share[true, said]:.3g}%\n{counts[true, said]}"
            ink = "white" if share[true, said] > 60 else "black"
            axes.text(said, true, text, ha="center", va="center", color=ink, fontsize=7)


def confusions(results: Sequence[Document], options: PlotOptions) -> Figure:
    """Counts, and shares of each true class. A single adapted result has source-only beside it."""
    _few(results)
    cells = [(result_title(r.content), r.content, r.content["labels"]) for r in results]
    title, content, labels = cells[0]
    if len(cells) == 1 and content["source_only"]:
        cells.insert(0, ("source-only", content["source_only"], labels))
    side = 2.4 + 0.42 * min(max(len(labels) for _, _, labels in cells), _MOST_NUMBERED_CLASSES)
    figure, axes = canvas.tiles("Confusion matrix", len(cells), (side + 0.4, side))
    for panel, (title, scores, labels) in zip(axes, cells, strict=True):
        _matrix(panel, np.array(scores["confusion"]), labels)
        score = f"balanced accuracy {100 * scores['balanced_accuracy']:.1f}%"
        panel.set_title(f"{literal(title, int(9 * side))}\n{score}")
    figure.colorbar(axes[0].images[0], ax=axes, label="share of the true class (%)", shrink=0.7)
    return figure


def roc_points(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates as the threshold falls. Tied scores make one slanted step."""
    level = np.unique(-score, return_inverse=True)[1]
    false, true = (np.r_[0, np.cumsum(np.bincount(level, w))] for w in (~positive, positive))
    return false / false[-1], true / true[-1]


def has_roc(result: Document) -> bool:
    return "probability" in result.arrays and np.ptp(result.arrays["truth"]) > 0


def rocs(results: Sequence[Document], options: PlotOptions) -> Figure:
    """Each class against the rest."""
    _few(results)
    figure, axes = canvas.tiles("ROC, each class against the rest", len(results), (4.4, 4.2), 1)
    for panel, result in zip(axes, results, strict=True):
        truth = result.arrays["truth"]
        if not has_roc(result):
            raise RotorkitError(
                f"{result.where}: a ROC needs probabilities, and two classes in the test; "
                "use `kind=confusion`"
            )
        handles = {}
        for k in np.unique(truth):
            false, true = roc_points(truth == k, result.arrays["probability"][:, k])
            name = f"{result.content['labels'][k]} (area {np.trapezoid(true, false):.3f})"
            handles[name] = panel.plot(100 * false, 100 * true, **canvas.line(k))[0]
        panel.plot([0, 100], [0, 100], ":", color=GREY, linewidth=0.8)
        panel.set(xlabel="false positive rate (%)", ylabel="true positive rate (%)", aspect="equal")
        panel.set_title(literal(result_title(result.content), 50))
        canvas.legend(panel, handles)
    return figure


def _numbers(methods: Sequence[Method], metric: Metric, tasks: Sequence[str]) -> np.ndarray:
    """The means and the deviations, as (2, methods), with NaN for what is missing."""
    found = [method.score(metric, tasks) for method in methods]
    return np.array([(summary.mean, summary.deviation) for summary in found], float).T


def _common_marks(comparison: Comparison) -> list[str]:
    cells = [runs for method in comparison.methods for runs in method.runs.values()]
    return [mark for mark in comparison.marks if all(mark in runs[0].marks for runs in cells)]


def _named(name: str, methods: Sequence[Method], common: Sequence[str]) -> str:
    marks = {mark for method in methods for runs in method.runs.values() for mark in runs[0].marks}
    return marked(name, sorted(marks - set(common)))


def _explain_whiskers(figure: Figure, methods: Sequence[Method]) -> None:
    if any(len(runs) > 1 for method in methods for runs in method.runs.values()):
        figure.supxlabel("whiskers: one standard deviation over runs", fontsize=8, color=GREY)


def by_method(results: Sequence[Document], options: PlotOptions) -> Figure:
    """A panel for each task, with a bar for each method and metric."""
    comparison, metrics = compare(results), options.metrics or find_metrics(())
    methods, columns, common = comparison.methods, comparison.columns, _common_marks(comparison)
    if len({metric.unit for metric in metrics}) > 1:
        raise UsageError("these metrics differ in unit; plot them one at a time")
    if len(comparison.tasks) > MOST_TASKS:
        raise UsageError(f"{len(comparison.tasks)} tasks do not fit in a figure; use `report`")
    names = [
        f"{literal(_named(m.title, [m], common), 45)}\n{m.unknown([*m.runs])}".strip()
        for m in methods
    ]
    size = (2.6 if len(columns) > 1 else 4, 0.7 + len(methods) * (0.16 + 0.14 * len(metrics)))
    figure, axes = canvas.tiles(marked("Scores", common), len(columns), size, 4)
    figure.set_figwidth(figure.get_figwidth() + 0.065 * min(45, max(map(len, names))))
    places, thickness, handles = np.arange(len(methods)), 0.8 / len(metrics), {}
    for panel, (title, tasks) in zip(axes, columns, strict=True):
        for i, metric in enumerate(metrics):
            mean, deviation = _numbers(methods, metric, tasks)
            at = places + (i + 0.5) * thickness - 0.4
            handles[metric.name] = panel.barh(at, np.nan_to_num(mean), thickness, **canvas.bars(i))
            panel.errorbar(mean, at, xerr=deviation, fmt="none", color="black", linewidth=0.8)
            for y, value, end in zip(at, mean, np.nansum([mean, deviation], axis=0), strict=True):
                text = "n/a" if np.isnan(value) else f"{value:.{metric.decimals}f}"
                panel.annotate(text, (min(end, 104), y), (3, 0), **_BESIDE)
        first = panel.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        panel.set_yticks(places, names if first else [""] * len(names))
        panel.set(ylim=(len(methods) - 0.5, -0.5), title=literal(title, 30))
        panel.set_xlabel(metrics[0].title if len(metrics) == 1 else metrics[0].unit)
        panel.grid(False, axis="y")
        if metrics[0].unit == "%":
            panel.set(xlim=(0, 118), xticks=range(0, 101, 25))
    _explain_whiskers(figure, methods)
    if len(metrics) > 1:
        canvas.legend(axes[axes[0].get_gridspec().ncols - 1], handles)  # type: ignore[union-attr]
    return figure


def swept_tags(results: Sequence[Document]) -> list[str]:
    """The tags that take more than one value."""
    tags = [result.content["tags"] for result in results]
    names = dict.fromkeys(name for own in tags for name in own if name != "seed")
    return [name for name in names if len({own[name] for own in tags if name in own}) > 1]


def over_setting(results: Sequence[Document], options: PlotOptions) -> Figure:
    """A line for each method over the values of one tag: the mean of the tasks, if several."""
    comparison, metrics = compare(results), options.metrics or find_metrics(())
    swept = swept_tags(results)
    tag = options.tag or (swept[0] if len(swept) == 1 else "")
    methods = [method for method in comparison.methods if tag in method.tags]
    if not methods:
        raise UsageError(
            f"name the swept setting with `tag=`, from {', '.join(swept)}"
            if swept
            else "no setting differs between these results; record one with evaluate `tag=k=v`"
        )
    values = list(dict.fromkeys(method.tags[tag] for method in methods))
    numbers = np.array([*map(to_number, values)], float)
    numeric = bool(np.isfinite(numbers).all())
    place = dict(zip(values, numbers if numeric else range(len(values)), strict=True))
    common = _common_marks(comparison)

    def series(method: Method) -> str:
        rest = {name: value for name, value in method.tags.items() if name != tag}
        return _named(replace(method, tags=rest).title, [method], common)

    lines = grouped(sorted(methods, key=lambda method: place[method.tags[tag]]), series)
    columns = comparison.columns if len(comparison.tasks) <= 3 else comparison.columns[-1:]
    title = marked(f"Scores over {tag}", common)
    figure, axes = canvas.panels(title, len(metrics), len(columns), (3.4, 3), sharey="row")
    handles = {}
    for (row, column), panel in np.ndenumerate(axes):
        for i, own in enumerate(lines):
            x = [place[method.tags[tag]] for method in own]
            look = canvas.line(i) | canvas.points(i)
            scores = _numbers(own, metrics[row], columns[column][1])
            handles[series(own[0])] = panel.errorbar(x, *scores, capsize=2, **look)[0]
        if not numeric or (
            len(values) <= 12 and min(np.diff(np.sort(numbers)), default=1) > np.ptp(numbers) / 16
        ):
            panel.set_xticks(list(place.values()), [literal(value, 12) for value in values])
        panel.set(xlabel=literal(tag), title=literal(columns[column][0], 40))
        axes[row, 0].set_ylabel(metrics[row].title)
    _explain_whiskers(figure, methods)
    canvas.legend(axes[0, -1], handles)
    return figure
