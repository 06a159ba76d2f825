"""Figures by PCA: a features file, or what a model makes of two domains."""

from typing import cast

import numpy as np

from rotorkit.data.model import Fitted, Model
from rotorkit.data.samples import Samples
from rotorkit.errors import UsageError
from rotorkit.feedback import note
from rotorkit.learn import catalogue, inputs
from rotorkit.learn.feature_space import standardised
from rotorkit.learn.interface import Encoder, Unlabelled
from rotorkit.recipe.bring import to_model
from rotorkit.report.figures import Figure
from rotorkit.report.figures.learning import Cloud, clouds, model_title
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.traces import heading

MOST_POINTS = 1000


def _some(rows: Samples) -> Samples:
    """At most ``MOST_POINTS`` rows, evenly spread."""
    if len(rows) <= MOST_POINTS:
        return rows
    note(f"showing {MOST_POINTS} of the {len(rows)} rows of {rows.where}")
    return rows.take(np.linspace(0, len(rows) - 1, MOST_POINTS).astype(int))


def features(rows: Samples, options: PlotOptions) -> Figure:
    """The features by PCA, each scaled to unit variance since their units differ."""
    rows = _some(rows)
    cloud = Cloud(standardised(np.asarray(rows.x)), rows.meta["label"])
    return clouds(heading("Features by PCA", rows), {f"{rows.x.shape[1]} features": [cloud]})


def _embedded(fitted: Fitted, data: Unlabelled) -> np.ndarray:
    return cast(Encoder, catalogue.learner(fitted.learner)).embed(fitted, data)


def _can_embed(fitted: Fitted) -> bool:
    return hasattr(catalogue.learner(fitted.learner), "embed")


def embeddings(model: Model, options: PlotOptions) -> Figure:
    """Source and target as the model sees them, before and after adaptation.

    An adapted network holds the target's encoder, so the source keeps its own. The target's labels
    only colour the points.
    """
    if options.source is None or options.target is None:
        raise UsageError("embeddings need the rows of both domains; add `source=` and `target=`")
    domains = [_some(to_model(rows, model)) for rows in (options.source, options.target)]
    ours, theirs = (inputs.unlabelled(rows) for rows in domains)
    before, after = model.source_only or model.fitted, model.fitted
    if _can_embed(before):
        pair = [_embedded(before, ours), _embedded(before, theirs)]
    else:
        pair = np.split(standardised(np.concatenate([ours.x[:], theirs.x[:]])), [len(ours)])
    stages = {"before adaptation" if model.method else "not adapted": pair}
    if model.method and _can_embed(after):
        kept = pair[0] if after.learner in catalogue.NETWORKS else _embedded(after, ours)
        stages["after adaptation"] = [kept, _embedded(after, theirs)]
    elif model.method:
        note(
            f"{model.method} makes no new space for the rows, so there is nothing to draw after it"
        )
    labels = [rows.meta["label"] for rows in domains]
    simulated = any(rows.meta["simulated"].any() for rows in domains)
    title = model_title("Embeddings by PCA", model, ["simulated"] * simulated)
    return clouds(title, {stage: [*map(Cloud, xs, labels)] for stage, xs in stages.items()})
