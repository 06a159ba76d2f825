"""Match conditions to prototypes, and find the shift between them.

A change of speed moves every condition by much the same offset, and widens or narrows the gaps
between them by much the same share. That shift and the matching are estimated in turn.
Distinct conditions prefer distinct prototypes, but no prototype has to be used, so nothing is
assumed about which classes the target holds, or in what shares.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from rotorkit.learn.prototype.space import TAIL, Space, cost, denoised

_ROUNDS = 6
_REFINEMENTS = 3
_PRIOR_CLASSES = 5
_PRIOR_CLASSES_OF_ONE_NUMBER = 2
_CLASS_REWARD = 1.5  # for each vote and class, if all are explained: about what a class costs
_DRIFT_WEIGHT = 2.0  # a large offset may be a wrong matching, unless labels anchor it:
_ANCHORED_DRIFT_WEIGHT = 1.0
_CONTRAST = 0.25  # the usual share by which the gaps between conditions change
_MOST_CLASSES = 0.75  # with fewer, a change of contrast cannot be told from other severities
_LONE_COST = 4.0
_DRAWS = 24
_FORBIDDEN = 1e6
_CENTRES = (lambda z: z.mean(axis=0), lambda z: (z.min(axis=0) + z.max(axis=0)) / 2)


def _t_weight(misfit: np.ndarray) -> np.ndarray:
    return (1 + TAIL) / (TAIL + misfit)


@dataclass(frozen=True)
class Shift:
    """A prototype p moves by ``offset`` + ``contrast`` (p − the prototypes' mean).

    ``offset`` is by number. ``contrast``, and the ``variance`` of what is left, are by view.
    """

    offset: np.ndarray
    contrast: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Match:
    """The prototype of each condition, the shift that goes with it, and the loss."""

    prototype: np.ndarray
    shift: Shift
    loss: float


@dataclass(frozen=True)
class Problem:
    """Source prototypes and target conditions at one speed.

    ``y`` and ``windows`` belong to the source. ``known`` is a target's class, or -1. ``apart``
    holds the gaps between targets, and ``drift`` the assumed variance of the offset, by view.
    """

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

    def best(self, votes: np.ndarray) -> Match:
        """The best of the matches reached from no offset, and from two that line up the centres."""
        offsets = [centre(self.target) - centre(self.source) for centre in _CENTRES]
        matches = (self.solve(start, votes) for start in (np.zeros_like(offsets[0]), *offsets))
        match = min(matches, key=lambda match: match.loss)
        return (
            match if self.coverage(match.prototype) >= _MOST_CLASSES else self.pruned(match, votes)
        )

    def pruned(self, match: Match, votes: np.ndarray) -> Match:
        """Match a target that lacks classes again, doubting each class that one condition claims.

        A class of several prototypes usually shows in several conditions, if it is there at all.
        """
        costs, peers = self.costs(match.shift, votes)
        prototype, several = match.prototype, np.bincount(self.y) > 1
        for _ in range(2):
            own = np.eye(len(several))[self.y[prototype]]
            lone = several & (own.sum(axis=0) == own)
            prototype = self.assign(costs + _LONE_COST * lone[:, self.y], peers)[0]
        return replace(match, prototype=prototype)

    def solve(self, offset: np.ndarray, votes: np.ndarray) -> Match:
        """Alternate the matching with the shift, from a first ``offset``."""
        stray = self.space.assumed("stray") ** 2
        shift, before = Shift(offset, 0 * stray, stray), np.empty(0)
        for _ in range(_ROUNDS):
            prototype, paid = self.assign(*self.costs(shift, votes))
            if np.array_equal(prototype, before):
                break
            before = prototype
            for _ in range(_REFINEMENTS):
                shift = self.refine(prototype, shift)
        # Takes of one class stray together, so each class explained is one piece of evidence.
        classes, size = len(set(self.y[prototype])), self.space.by_view(shift.offset**2)
        by_view = (
            (classes + self.trust) * np.log(shift.variance / stray)
            + self.trust * stray / shift.variance
            + self.drift_weight * (1 + TAIL) * np.log1p(size / self.drift / TAIL)
            + (shift.contrast / _CONTRAST) ** 2
            - _CLASS_REWARD * classes * self.coverage(prototype)
        )
        return Match(prototype, shift, paid * classes / len(prototype) + votes @ by_view)

    def coverage(self, prototype: np.ndarray) -> float:
        """The share of the classes that a matching uses."""
        return len(set(self.y[prototype])) / len(set(self.y))

    def moved(self, shift: Shift) -> np.ndarray:
        """Where the prototypes lie after ``shift``."""
        return self.source + shift.offset + self.space.by_number(shift.contrast) * self.centred

    @cached_property
    def centred(self) -> np.ndarray:
        return self.source - self.source.mean(axis=0)

    @property
    def drift_weight(self) -> float:
        return _ANCHORED_DRIFT_WEIGHT if (self.known >= 0).any() else _DRIFT_WEIGHT

    @property
    def trust(self) -> np.ndarray:
        """How many classes' worth of evidence the assumed ``stray`` of each view counts as."""
        return np.where(self.space.sizes > 1, _PRIOR_CLASSES, _PRIOR_CLASSES_OF_ONE_NUMBER)

    def refine(self, prototype: np.ndarray, shift: Shift) -> Shift:
        """One round of expectation-maximisation."""
        space, variance = self.space, shift.variance
        moves, centred = self.target - self.source[prototype], self.centred[prototype]
        share = 1 / np.bincount(self.y[prototype])[self.y[prototype]]  # a class counts once
        common = moves - space.by_number(shift.contrast) * centred
        weight = share[:, None] * _t_weight(space.by_view((common - shift.offset) ** 2) / variance)

        def total(values: np.ndarray) -> np.ndarray:
            return (weight * space.by_view(values)).sum(axis=0)

        size = space.by_view(shift.offset**2) / self.drift
        pull = self.drift_weight * variance / self.drift * _t_weight(size)
        offset = (space.by_number(weight / (weight.sum(axis=0) + pull)) * common).sum(axis=0)
        moves, contrast = moves - offset, 0 * variance
        if self.coverage(prototype) >= _MOST_CLASSES:
            contrast = total(centred * moves) / (total(centred**2) + variance / _CONTRAST**2)
        squares = total((moves - space.by_number(contrast) * centred) ** 2)
        prior = self.trust * space.assumed("stray") ** 2
        return Shift(offset, contrast, (squares + prior) / (share.sum() + self.trust))

    def costs(self, shift: Shift, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each condition's cost to each prototype, and to its nearest peer."""
        gaps, variance = self.space.gaps(self.target, self.moved(shift)), shift.variance
        costs = cost(denoised(gaps, self.windows, self.scatter), variance, votes)
        peers = cost(self.apart, variance, votes)
        costs[(self.known[:, None] >= 0) & (self.known[:, None] != self.y)] = _FORBIDDEN
        return costs, peers.min(axis=1, initial=votes.sum())

    def shares(
        self, match: Match, votes: np.ndarray, sharpness: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Each condition's class probabilities: how its match varies with noise in the costs."""
        classes = np.eye(self.y.max() + 1)
        costs, peers = self.costs(match.shift, votes)
        noise = rng.gumbel(0, 2 / sharpness, (_DRAWS, len(costs), len(classes)))
        drawn = [self.assign(costs - draw[:, self.y], peers)[0] for draw in noise]
        shares = classes[self.y[np.array(drawn)]].mean(axis=0)
        # The best matching keeps the largest share, so that no verdict depends on the draws.
        shares = np.where(
            classes[self.y[match.prototype]], shares.max(axis=1)[:, None] + 0.01, shares
        )
        return shares / shares.sum(axis=1, keepdims=True)
