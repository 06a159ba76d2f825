"""``align``: match the target's conditions to the model's prototypes, without labels.

A change of speed moves every condition by much the same offset. The offset and the matching are
estimated in turn. Distinct conditions prefer distinct prototypes, but no prototype has to be used,
so nothing is assumed about which classes the target holds, or in what shares.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from rotorkit.data.model import Fitted
from rotorkit.data.table import members
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.learn.linear.prototypes import (
    USUAL_SPEED_STEP,
    Prototypes,
    remount_variance,
    speed_slope,
)
from rotorkit.learn.linear.space import TAIL, Conditions, Space, conditions, cost, denoised

_ROUNDS = 6
_PRIOR_CLASSES = 5
_DRIFT_WEIGHT = 2.0
_DRIFT_TAIL = 2.0
_DRAWS = 24
_SPEED_GAP, _SPEED_SPAN = 0.1, 0.35
_FORBIDDEN = 1e6


@dataclass(frozen=True)
class _Match:
    """The prototype of each condition, the offset, what each view still strays by, and the loss."""

    prototype: np.ndarray
    offset: np.ndarray
    variance: np.ndarray
    loss: float


@dataclass(frozen=True)
class _Problem:
    """Source and target points at one speed. ``known`` is a target's class, or -1."""

    space: Space
    source: np.ndarray
    y: np.ndarray
    windows: np.ndarray
    scatter: np.ndarray
    target: np.ndarray
    known: np.ndarray
    apart: np.ndarray
    drift: np.ndarray

    def assign(self, costs: np.ndarray, peers: np.ndarray) -> tuple[np.ndarray, float]:
        """The cheapest matching, where sharing a prototype costs the gap to the nearest peer."""
        prototype = costs.argmin(axis=1)
        shared = costs.min(axis=1) + peers
        saving = np.minimum(costs - shared[:, None], 0)
        rows, columns = linear_sum_assignment(saving)
        own = saving[rows, columns] < 0
        prototype[rows[own]] = columns[own]
        return prototype, float(shared.sum() + saving[rows, columns].sum())

    def solve(self, offset: np.ndarray, votes: np.ndarray) -> _Match:
        """Alternate the matching with the offset and variances, from a first ``offset``."""
        space, stray = self.space, self.space.assumed("stray") ** 2
        variance, before = stray, None
        for _ in range(_ROUNDS):
            prototype, paid = self.assign(*self.costs(offset, variance, votes))
            if np.array_equal(prototype, before):
                break
            before, moves = prototype, self.target - self.source[prototype]
            share = 1 / np.bincount(self.y[prototype])[self.y[prototype]]  # a class counts once
            for _ in range(2):
                misfit = space.by_view((moves - offset) ** 2) / variance
                weight = share[:, None] * (1 + TAIL) / (TAIL + misfit)
                size = space.by_view(offset**2) / self.drift
                pull = (
                    _DRIFT_WEIGHT * variance / self.drift * (1 + _DRIFT_TAIL) / (_DRIFT_TAIL + size)
                )
                total = (space.by_number(weight) * moves).sum(axis=0)
                offset = total / space.by_number(weight.sum(axis=0) + pull)
                squares = (weight * space.by_view((moves - offset) ** 2)).sum(axis=0)
                variance = (squares + _PRIOR_CLASSES * stray) / (share.sum() + _PRIOR_CLASSES)
        size = space.by_view(offset**2) / self.drift
        evidence = min(len(self.target), self.y.max() + 1)  # takes of a class stray together
        prior = (evidence + _PRIOR_CLASSES) * np.log(variance)
        prior += _PRIOR_CLASSES * stray / variance
        prior += _DRIFT_WEIGHT * (1 + _DRIFT_TAIL) * np.log1p(size / _DRIFT_TAIL)
        return _Match(
            prototype, offset, variance, paid * evidence / len(self.target) + votes @ prior
        )

    def costs(
        self, offset: np.ndarray, variance: np.ndarray, votes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each condition's cost to each prototype, and to its nearest peer."""
        gaps = self.space.gaps(self.target - offset, self.source)
        costs = cost(denoised(gaps, self.windows, self.scatter), variance, votes)
        costs[(self.known[:, None] >= 0) & (self.known[:, None] != self.y)] = _FORBIDDEN
        return costs, cost(self.apart, variance, votes).min(axis=1, initial=votes.sum())

    def shares(
        self, match: _Match, votes: np.ndarray, sharpness: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Each condition's class probabilities: how its match varies with noise in the costs."""
        classes = np.eye(self.y.max() + 1)
        costs, peers = self.costs(match.offset, match.variance, votes)
        noise = rng.gumbel(0, 2 / sharpness, (_DRAWS, len(costs), len(classes)))
        drawn = [self.assign(costs - draw[:, self.y], peers)[0] for draw in noise]
        shares = classes[self.y[np.array(drawn)]].mean(axis=0)
        # The best matching keeps the largest share, so that no verdict depends on the draws.
        shares = np.where(
            classes[self.y[match.prototype]], shares.max(axis=1)[:, None] + 0.01, shares
        )
        return shares / shares.sum(axis=1, keepdims=True)


def adapt(fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
    """Add prototypes at each of the target's speeds, nearest to those already known first."""
    model, rng = Prototypes.from_fitted(fitted), np.random.default_rng(options.seed)
    found = conditions(model.space, target, np.full(len(target), -1), model.scatter)
    if given := options.labelled:
        found = found.join(conditions(model.space, given.inputs, given.y, model.scatter))
    model = replace(model, scatter=found.scatter)
    groups = [found.take(rows) for rows in _speed_groups(found.log_rpm)]
    for group in sorted(groups, key=lambda g: np.abs(g.log_rpm.mean() - model.log_rpm).min()):
        model = _extended(model, group, rng)
    slope = speed_slope(model.space, model.points, model.log_rpm, model.y)
    return replace(model, slope=slope).to_fitted()


def _speed_groups(log_rpm: np.ndarray) -> list[np.ndarray]:
    """Rows whose speeds are near enough to share an offset."""
    order = np.argsort(log_rpm, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(log_rpm[order]) > _SPEED_GAP) + 1)
    return [r[at] for r in runs for at in members((log_rpm[r] - log_rpm[r[0]]) // _SPEED_SPAN)]


def _extended(model: Prototypes, found: Conditions, rng: np.random.Generator) -> Prototypes:
    """``model`` with these conditions as prototypes, and guesses for the ones that they lack."""
    points, log_rpm = found.points, found.log_rpm
    space, speed = model.space, float(np.median(log_rpm))
    near = np.flatnonzero(model.in_reach(np.array([speed]))[0])
    source, y = model.at_speed(speed)[near], model.y[near]
    target = points + np.outer(speed - log_rpm, model.slope)
    step = np.abs(speed - model.log_rpm[near]).mean() / USUAL_SPEED_STEP
    pairs = 1 / (1 / found.windows[:, None] + 1 / found.windows)
    apart = denoised(space.gaps(target, target), pairs, found.scatter)
    apart[np.diag_indices(len(target))] = np.inf
    drift = (space.assumed("drift") * max(step, 0.5)) ** 2
    problem = _Problem(
        space, source, y, model.windows[near], model.scatter, target, found.y, apart, drift
    )
    starts = [np.zeros(source.shape[1]), target.mean(axis=0) - source.mean(axis=0)]
    match = min((problem.solve(start, model.votes) for start in starts), key=lambda m: m.loss)
    shares = problem.shares(match, model.votes, float(model.sharpness), rng)
    used = np.isin(np.arange(len(y)), match.prototype) & np.isin(y, shares.argmax(axis=1))
    guesses = source[~used] + match.offset
    added = len(points) + len(guesses)
    variance = match.variance * (1 + drift / (match.variance + drift * len(points)))
    return replace(
        model,
        points=np.r_[model.points, points, guesses],
        log_rpm=np.r_[model.log_rpm, log_rpm, np.full(len(guesses), speed)],
        windows=np.r_[model.windows, found.windows, model.windows[near[~used]]],
        shares=np.r_[model.shares, shares, model.shares[near[~used]]],
        guessed=np.r_[model.guessed, np.arange(added) >= len(points)],
        variance=np.r_[model.variance, np.tile(variance, (added, 1))],
        remount=np.maximum(model.remount, remount_variance(space, target, shares.argmax(axis=1))),
    )
