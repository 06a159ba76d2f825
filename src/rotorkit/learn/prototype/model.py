"""Fit and score the default model. ``docs/default-model.md`` explains the method."""

from dataclasses import replace

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.data.rows import LazyRows
from rotorkit.data.table import members
from rotorkit.learn.interface import Labelled, Scores, Training, Unlabelled
from rotorkit.learn.prototype.conditions import Conditions, conditions
from rotorkit.learn.prototype.evidence import explain as explain
from rotorkit.learn.prototype.novelty import novelty
from rotorkit.learn.prototype.prototypes import (
    SEVERAL_MOUNTINGS,
    Prototypes,
    remount_variance,
    speed_slope,
)
from rotorkit.learn.prototype.space import Space, cost, log_speed

_VOTES = 10.0
_SHARPNESS = np.geomspace(0.25, 16, 61)
_USUAL_SHARPNESS = 2.0
_SHARPNESS_PRIOR = 8.0
_LEAST_REMOUNT = 0.15


def fit(data: Labelled, options: Training) -> Fitted:
    """One prototype for each condition of each class."""
    space = Space.of(data.inputs)
    found = conditions(space, data.inputs, data.y, space.assumed("scatter") ** 2)
    slope = speed_slope(space, found.points, found.log_rpm, found.y)
    level = found.points - np.outer(found.log_rpm - found.log_rpm.mean(), slope)
    stray, drift = space.assumed("stray") ** 2, space.assumed("drift") ** 2
    remount = remount_variance(space, level, found.y)
    model = Prototypes(
        space=space,
        points=found.points,
        log_rpm=found.log_rpm,
        windows=found.windows,
        shares=np.eye(len(data.classes))[found.y],
        guessed=np.zeros(len(level), bool),
        foreign=np.zeros(len(level), bool),
        variance=np.tile(stray + drift, (len(level), 1)),
        slope=slope,
        votes=_votes(space, replace(found, points=level)),
        scatter=found.scatter,
        remount=np.max([remount, 2 * found.spread, _LEAST_REMOUNT * stray], axis=0),
        change=stray + drift,
        breadth=space.assumed("votes") / space.assumed("votes").sum(),
        sharpness=np.array(1.0),
    )
    return replace(model, sharpness=_calibrate(model)).to_fitted()


def _votes(space: Space, found: Conditions) -> np.ndarray:
    """Each view's assumed votes, cut where the classes differ by little more than chance."""
    classes, relevance = members(found.y), np.ones(len(space.views))
    if len(classes) > 1:
        means = np.array([found.points[own].mean(axis=0) for own in classes])
        squares = space.by_view(((found.points - means[found.y]) ** 2).sum(axis=0))
        noise = found.scatter * np.mean(1 / found.windows)
        within = (squares + noise) / (len(found.y) - len(classes) + 1)
        error = np.sqrt(2 / (len(classes) - 1) / np.minimum(space.sizes, 5))
        chance = within * np.mean([1 / len(own) for own in classes]) * (1 + error)
        between = np.maximum(space.by_view(means.var(axis=0, ddof=1)) - chance, 0)
        doubt = 0.3 * within + 3 * space.assumed("stray") ** 2
        relevance = (between / (between + doubt)) ** 0.7 + 1e-4
    votes = space.assumed("votes") * relevance
    return _VOTES * votes / votes.sum()


def _probability(costs: np.ndarray, shares: np.ndarray, sharpness: float) -> np.ndarray:
    """Each class's weight is that of its best prototype, so a common class gains nothing."""
    weight = np.exp(-sharpness / 2 * (costs - costs.min(axis=1, keepdims=True)))
    best = np.stack([(weight * share).max(axis=1) for share in shares.T], axis=1)
    return best / best.sum(axis=1, keepdims=True)


def _calibrate(model: Prototypes) -> np.ndarray:
    """The sharpness that best predicts each source condition from the others, near the usual."""
    y = model.y
    rows = np.flatnonzero(np.bincount(y)[y] >= SEVERAL_MOUNTINGS)
    rows = rows[:: 1 + len(rows) // 200]
    if not len(rows):
        return np.array(_USUAL_SHARPNESS)
    gaps = model.gaps(model.points[rows], model.log_rpm[rows])
    costs = cost(gaps, model.variance, model.votes)
    costs[np.arange(len(rows)), rows] = np.inf
    costs = np.stack([costs[:, own].min(axis=1) for own in members(y)], axis=1)

    def loss(sharpness: float) -> float:
        right = _probability(costs, np.eye(costs.shape[1]), sharpness)[
            np.arange(len(rows)), y[rows]
        ]
        prior = _SHARPNESS_PRIOR * np.log(sharpness / _USUAL_SHARPNESS) ** 2
        return prior - np.log(right + 0.01).sum()

    return np.array(min(_SHARPNESS, key=loss))


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    model, speed = Prototypes.from_fitted(fitted), log_speed(inputs)
    points, classes = model.space.points(inputs), model.shares.shape[1]

    def judge(rows: np.ndarray) -> np.ndarray:
        z = points[rows]
        costs = model.costs(model.gaps(z, speed[rows]), speed[rows])
        calibrated = _probability(costs, model.shares, float(model.sharpness))
        raw = _probability(costs, np.eye(classes)[model.y], 1.0)
        return np.c_[calibrated, raw, novelty(model, z, speed[rows])]

    work_bytes = 8 * (model.variance.size + len(model.slope))
    out = LazyRows((len(inputs), 2 * classes + 1), float, judge, work_bytes)[:]
    return Scores(out[:, :classes], novelty=out[:, -1], uncalibrated=out[:, classes:-1])


def embed(fitted: Fitted, inputs: Unlabelled) -> np.ndarray:
    """Points with the change due to speed taken out, scaled as the cost weighs them."""
    model, speed = Prototypes.from_fitted(fitted), log_speed(inputs)
    weights = model.space.by_number(model.votes / model.change / model.space.sizes)
    level = model.space.points(inputs)[:] - np.outer(speed - model.log_rpm[0], model.slope)
    return level * np.sqrt(weights)
