"""How a model or a search got where it is, and where rows lie in its feature space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rotorkit.data.model import Document, Model
from rotorkit.errors import RotorkitError
from rotorkit.report.figures import canvas
from rotorkit.report.figures.canvas import COLOURS, GREY, literal, marked
from rotorkit.report.figures.options import PlotOptions


def _simulated(item: Model | Document) -> list[str]:
    return ["simulated"] * any(entry["command"] == "simulate" for entry in item.history)


def model_title(what: str, model: Model, marks: Sequence[str] = ()) -> str:
    return marked(f"{what}: {model.title}", sorted({*marks, *model.marks, *_simulated(model)}))


def training_curves(model: Model) -> dict[str, np.ndarray]:
    return (model.source_only or model.fitted).curves


def adaptation_curves(model: Model) -> dict[str, np.ndarray]:
    """The curves of an adapted model, less those that it took over from training."""
    before = training_curves(model)
    curves = model.fitted.curves.items()
    return {
        name: v
        for name, v in curves
        if name not in before or not np.array_equal(v, before[name], equal_nan=True)
    }


def _curves(title: str, curves: Mapping[str, np.ndarray], options: PlotOptions) -> Figure:
    """Losses in one panel, accuracies in another, and anything else in its own."""
    families: dict[str, dict[str, np.ndarray]] = {}
    for name, values in curves.items():
        kind = next((end for end in ("loss", "accuracy") if name.endswith(end)), name)
        families.setdefault(kind, {})[name] = values
    figure, axes = canvas.tiles(title, len(families), (4.4, 3.2))
    for panel, (kind, family) in zip(
        axes, sorted(families.items(), key=lambda f: f[0] != "loss"), strict=True
    ):
        scale = 100 if kind == "accuracy" else 1
        for i, (name, values) in enumerate(family.items()):
            label = name.removesuffix(kind).replace("_", " ").strip() or "training"
            dots = "o" if len(values) < 20 else ""
            epochs = np.arange(1, len(values) + 1)
            panel.plot(epochs, scale * values, marker=dots, label=literal(label), **canvas.line(i))
        if "discriminator_accuracy" in family:
            panel.axhline(50, color=GREY, linestyle=":", label="cannot tell the domains apart")
        panel.set(xlabel="epoch", ylabel=literal(kind.replace("_", " ")) + " (%)" * (scale > 1))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if kind == "accuracy":
            panel.set_ylim(0, 103)
        elif kind == "loss" and options.log:
            panel.set_yscale("log")
        if kind in ("loss", "accuracy"):
            panel.legend()
    return figure


def training(model: Model, options: PlotOptions) -> Figure:
    if not training_curves(model):
        raise RotorkitError(
            f"{model.where}: a {model.name} model is not trained in epochs, so it has no curves; "
            "try `kind=classes`"
        )
    return _curves(model_title("Training", model), training_curves(model), options)


def discriminator(model: Model, options: PlotOptions) -> Figure:
    if not adaptation_curves(model):
        raise RotorkitError(
            f"{model.where}: has no adaptation curves; they come from `adapt` on a network"
        )
    return _curves(model_title("Adaptation", model), adaptation_curves(model), options)


def classes(model: Model, options: PlotOptions) -> Figure:
    """By class: the target's verdicts, or else the validation scores, or the training rows."""
    facts, names = model.facts, model.classes
    if "adaptation" in facts:
        axis = "target rows given this verdict"
        series = {
            f"{when} adapting": facts["adaptation"][f"classes_{when}"]
            for when in ("before", "after")
        }
    elif "validation" in facts:
        axis, scores = "over grouped folds (%)", facts["validation"]["per_class"]
        series = {
            key: {n: 100 * (scores[n][key] or 0) for n in names} for key in ("recall", "precision")
        }
    elif "class_rows" in facts:
        axis, series = "training rows", {"rows": facts["class_rows"]}
    else:
        raise RotorkitError(f"{model.where}: holds no figures by class; train it with `folds=`")
    size = (6, 1 + 0.4 * len(names))
    figure, (axes,) = canvas.tiles(model_title("Classes", model), 1, size)
    thickness, handles = 0.8 / len(series), {}
    for i, (name, values) in enumerate(series.items()):
        at = np.arange(len(names)) + (i + 0.5) * thickness - 0.4
        handles[name] = axes.barh(
            at, [values.get(n, 0) for n in names], thickness, **canvas.bars(i)
        )
        axes.bar_label(handles[name], fmt="%.0f", padding=2, fontsize=7)
    axes.set_yticks(range(len(names)), [literal(name, 30) for name in names])
    axes.set(xlabel=axis, ylim=(len(names) - 0.5, -0.5))
    axes.grid(False, axis="y")
    if len(series) > 1:
        canvas.legend(axes, handles)
    return figure


def search(document: Document, options: PlotOptions) -> Figure:
    """Each candidate's fitness by generation, and the best so far."""
    candidates = document.content["candidates"]
    generation, fitness = document.arrays["generation"] + 1, 100 * document.arrays["fitness"]
    finished = np.array([candidate["state"] == "finished" for candidate in candidates])
    figure, (axes,) = canvas.tiles(marked("Search progress", _simulated(document)), 1, (6, 3.6))
    steps = np.unique(generation)
    x = generation + np.zeros(len(generation))
    for step in steps:  # side by side, so that equal candidates all show
        x[generation == step] += np.linspace(-0.25, 0.25, np.sum(generation == step) + 2)[1:-1]
    best = [fitness[finished & (generation <= step)].max(initial=-1) for step in steps]
    cut, failed = ~finished & np.isfinite(fitness), np.isnan(fitness)
    drawn = {
        "best so far": (steps, np.ma.masked_less(best, 0), "s-", COLOURS[1]),
        "finished": (x[finished], fitness[finished], "o", COLOURS[0]),
        "stopped early": (x[cut], fitness[cut], "v", GREY),
        "failed": (x[failed], np.zeros(failed.sum()), "x", "black"),
    }
    handles = {
        name: axes.plot(xs, ys, shape, color=colour)[0]
        for name, (xs, ys, shape, colour) in drawn.items()
        if len(xs)
    }
    axes.set(xlabel="generation", ylabel="fitness: validation balanced accuracy (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    canvas.legend(axes, handles)
    return figure


@dataclass(frozen=True)
class Cloud:
    """Rows (rows, features) of one domain, with their labels, which may be empty."""

    x: np.ndarray
    labels: np.ndarray


def principal_plane(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows (rows, 2) on the first two principal axes, and each axis's share of the variance.

    A missing value counts as its feature's mean.
    """
    from scipy.linalg import eigh

    known = np.ma.masked_invalid(np.pad(np.asarray(x, float), ((0, 0), (0, 2))))
    centred = np.ma.filled(known - known.mean(axis=0), 0)
    tall = len(centred) >= centred.shape[1] or len(centred) < 2
    gram = centred.T @ centred if tall else centred @ centred.T
    variance, vectors = eigh(gram, subset_by_index=(len(gram) - 2, len(gram) - 1))
    plane = centred @ vectors if tall else vectors * np.sqrt(variance.clip(0))
    return plane[:, ::-1], variance[::-1].clip(0) / (np.trace(gram) or 1)


def clouds(title: str, stages: Mapping[str, Sequence[Cloud]]) -> Figure:
    """A PCA panel for each stage. Its first cloud is the source, and a second is the target."""
    names = sorted({label for own in stages.values() for cloud in own for label in cloud.labels})
    looks = {name: canvas.points(i) for i, name in enumerate(filter(None, names))}
    looks[""] = {"color": GREY, "marker": "o"}
    figure, axes = canvas.tiles(title, len(stages), (4.6, 4.2))
    for panel, (stage, own) in zip(axes, stages.items(), strict=True):
        plane, shares = principal_plane(np.concatenate([cloud.x for cloud in own]))
        parts = np.split(plane, np.cumsum([len(cloud.x) for cloud in own]))
        for i, cloud in enumerate(own):
            fill = (
                {"fillstyle": "none", "markersize": 6}
                if i
                else {"markeredgewidth": 0, "alpha": 0.7, "markersize": 5}
            )
            for name in dict.fromkeys(cloud.labels):
                panel.plot(*parts[i][cloud.labels == name].T, linestyle="", **looks[name], **fill)
        across, up = (
            f"component {k} ({100 * s:.0f}% of the variance)" for k, s in enumerate(shares, 1)
        )
        panel.set(title=stage, xlabel=across, ylabel=up)
    handles = {name or "no label": Line2D([], [], linestyle="", **looks[name]) for name in names}
    if len(own) > 1:
        handles["filled: source"] = Line2D([], [], linestyle="", **looks[""])
        handles["open: target"] = Line2D([], [], linestyle="", fillstyle="none", **looks[""])
    canvas.legend(axes[-1], handles)
    return figure
