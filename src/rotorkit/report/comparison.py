"""Results arranged as methods by tasks. Only runs of one setting and one protocol are averaged."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from rotorkit.data.history import to_json
from rotorkit.data.model import Document
from rotorkit.errors import choose
from rotorkit.feedback import note

T = TypeVar("T")

MEAN = "mean"
DEFAULT_METRIC = "balanced_accuracy"

#: What each mark on a score says.
MARKS = {
    "leaky": "test rows leaked into training, so the score is too high",
    "oracle": "adaptation read the target's true labels",
    "target labels": "adaptation was given some labelled target recordings",
    "transductive": "adaptation saw the test rows, without their labels",
    "same recordings": "tested on other spans of recordings that the model has met",
    "same groups": "tested on new recordings of mountings that the model has met",
    "external": "predictions from a CSV file, whose independence cannot be checked",
    "simulated": "some or all of the data come from the simulator",
}
_ONLY_AFTER_ADAPTING = ("oracle", "target labels")


@dataclass(frozen=True)
class Metric:
    """The score under ``key`` in a result. It is shown multiplied by ``scale``."""

    key: str
    name: str
    unit: str = "%"
    scale: float = 100
    decimals: int = 1

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})"

    def of(self, scores: dict[str, Any]) -> float | None:
        value = scores.get(self.key)
        if isinstance(value, dict):  # an error for each graded fault
            value = statistics.fmean(e["levels"] for e in value.values()) if value else None
        return None if value is None else self.scale * value


METRICS = {
    metric.key: metric
    for metric in (
        Metric("balanced_accuracy", "balanced accuracy"),
        Metric("accuracy", "accuracy"),
        Metric("precision", "precision"),
        Metric("recall", "recall"),
        Metric("macro_f1", "macro F1"),
        Metric("roc_auc", "ROC area"),
        Metric("calibration_error", "calibration error"),
        Metric("unknown_share", "called unknown"),
        Metric("severity_error", "severity error", "levels", scale=1, decimals=2),
    )
}


def find_metrics(names: str | Iterable[str]) -> list[Metric]:
    """The metrics with these names, which may be joined by commas."""
    joined = names if isinstance(names, str) else ",".join(names)
    keys = dict.fromkeys(key.strip() for key in (joined or DEFAULT_METRIC).split(","))
    return [choose(METRICS, key, "metric") for key in keys]


@dataclass(frozen=True)
class Run:
    """The scores of one result, or of its model before adaptation."""

    scores: dict[str, Any]
    marks: tuple[str, ...]
    seed: Any


@dataclass(frozen=True)
class Summary:
    """The mean of ``n`` runs, and their sample standard deviation."""

    mean: float | None = None
    deviation: float | None = None
    n: int = 0


def _summary(values: Sequence[float | None]) -> Summary:
    known = [value for value in values if value is not None]
    if not known:
        return Summary()
    deviation = statistics.stdev(known) if len(known) > 1 else None
    return Summary(statistics.fmean(known), deviation, len(known))


@dataclass(frozen=True)
class Method:
    """One row of the table: a method with one setting, and its runs on each task."""

    name: str
    tags: dict[str, str]
    runs: dict[str, list[Run]]

    @property
    def title(self) -> str:
        setting = ", ".join(f"{name}={value}" for name, value in self.tags.items())
        return f"{self.name} ({setting})" if setting else self.name

    def marks(self, tasks: Sequence[str]) -> str:
        """The marks on these tasks. One that only some of them bear names those."""
        done = [task for task in tasks if task in self.runs]
        words = []
        for mark in sorted({mark for task in done for mark in self.runs[task][0].marks}):
            bearers = [task for task in done if mark in self.runs[task][0].marks]
            words.append(mark if bearers == done else f"{mark} ({'; '.join(bearers)})")
        return ", ".join(words)

    def score(self, metric: Metric, tasks: Sequence[str]) -> Summary:
        """The score on one task, or the mean over several if it has them all.

        That mean has a spread only if every task was run once with each of the same seeds.
        """
        cells = [self.runs.get(task, []) for task in tasks]
        each = [_summary([metric.of(run.scores) for run in runs]) for runs in cells]
        if len(each) == 1:
            return each[0]
        means = [summary.mean for summary in each if summary.mean is not None]
        if len(means) < len(tasks):
            return Summary()
        by_seed = [{run.seed: metric.of(run.scores) for run in runs} for runs in cells]
        seeds = by_seed[0].keys()
        if all(c.keys() == seeds and s.n == len(seeds) for c, s in zip(by_seed, each, strict=True)):
            return _summary([_summary([cell[seed] for cell in by_seed]).mean for seed in seeds])
        return Summary(statistics.fmean(means), None, min(summary.n for summary in each))


@dataclass(frozen=True)
class Comparison:
    """Methods and tasks, each in the order of their first result."""

    methods: list[Method]
    tasks: list[str]

    @property
    def columns(self) -> list[tuple[str, list[str]]]:
        """Each column's title and tasks: one for every task, and then their mean."""
        single = [(task, [task]) for task in self.tasks]
        return single + [(MEAN, self.tasks)] * (len(self.tasks) > 1)

    @property
    def marks(self) -> list[str]:
        cells = (runs for method in self.methods for runs in method.runs.values())
        return sorted({mark for runs in cells for mark in runs[0].marks})


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> list[list[T]]:
    """The items that share each key, in order of appearance."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def once_each(documents: Sequence[Document]) -> list[Document]:
    """``documents`` without copies, which would count as further seeds."""
    copies = grouped(documents, lambda document: to_json([document.content, document.history]))
    for first, *others in copies:
        if others:
            note(f"{others[0].where} repeats {first.where}, and counts once")
    return [first for first, *_ in copies]


def compare(results: Sequence[Document]) -> Comparison:
    """Arrange results by name, tags and task. An adapted method follows its source-only scores."""
    contents = [result.content for result in results]
    settings = grouped(contents, lambda c: (c["name"], *sorted(_tags(c).items())))
    rows = [row for setting in settings for row in _by_protocol(setting)]
    before = [_source_only(row) for row in rows]
    methods = []
    for i, (row, base) in enumerate(zip(rows, before, strict=True)):
        if base and base not in before[:i]:
            namesakes = (b for b in before if b and b.title == base.title)
            name = base.name if all(b == base for b in namesakes) else row[0]["name"]
            methods.append(replace(base, name=f"{name}, source-only"))
        runs = _runs(row, lambda c: Run(c, tuple(c["marks"]), _seed(c)))
        methods.append(Method(row[0]["name"], _tags(row[0]), runs))
    return Comparison(methods, list(dict.fromkeys(task_name(content) for content in contents)))


def task_name(content: dict[str, Any]) -> str:
    return content["task"] if content["task"].strip(">") else "test"  # no speed is known


def _tags(content: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in content["tags"].items() if name != "seed"}


def _seed(content: dict[str, Any]) -> str:
    return str(content["tags"].get("seed", content.get("seed")))


def _by_protocol(contents: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """One row, unless that would average runs with different marks."""
    mixed = len(grouped(contents, lambda c: (task_name(c), *c["marks"]))) > len(
        grouped(contents, task_name)
    )
    return grouped(contents, lambda c: tuple(c["marks"])) if mixed else [contents]


def _runs(
    contents: list[dict[str, Any]], run: Callable[[dict[str, Any]], Run]
) -> dict[str, list[Run]]:
    cells = grouped(contents, task_name)
    return {task_name(cell[0]): sorted(map(run, cell), key=lambda r: r.seed) for cell in cells}


def _source_only(contents: list[dict[str, Any]]) -> Method | None:
    def run(content: dict[str, Any]) -> Run:
        marks = tuple(mark for mark in content["marks"] if mark not in _ONLY_AFTER_ADAPTING)
        return Run(content["source_only"], marks, _seed(content))

    adapted = [content for content in contents if content["source_only"]]
    return Method(adapted[0]["model"], _tags(adapted[0]), _runs(adapted, run)) if adapted else None
