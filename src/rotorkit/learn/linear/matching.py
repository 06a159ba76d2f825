"""Match conditions to prototypes, and find the offset between them.

A change of speed moves every condition by much the same offset. The offset and the matching are
estimated in turn. Distinct conditions prefer distinct prototypes, but no prototype has to be used,
so nothing is assumed about which classes the target holds, or in what shares.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from rotorkit.learn.linear.space import TAIL, Space, cost, denoised

_ROUNDS = 6
_REFINEMENTS = 3
_PRIOR_CLASSES = 5
_PRIOR_CLASSES_OF_ONE_NUMBER = 2
_CLASS_REWARD = 2.0  # for each vote: a little more than a class usually costs
_DRIFT_WEIGHT = 2.0
_DRAWS = 24
_FORBIDDEN = 1e6
_CENTRES = (lambda z: z.mean(axis=0), lambda z: (z.min(axis=0) + z.max(axis=0)) / 2)


def _t_weight(misfit: np.ndarray) -> np.ndarray:
    return (1 + TAIL) / (TAIL + misfit)


@dataclass(frozen=True)
class Match:
    """The prototype of each condition, the offset, what each view still strays by, and the loss."""

    prototype: np.ndarray
    offset: np.ndarray
    variance: np.ndarray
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
        return min(matches, key=lambda match: match.loss)

    def solve(self, offset: np.ndarray, votes: np.ndarray) -> Match:
        """Alternate the matching with the offset and variances, from a first ``offset``."""
        stray = self.space.assumed("stray") ** 2
        variance, before = stray, np.empty(0)
        for _ in range(_ROUNDS):
            prototype, paid = self.assign(*self.costs(offset, variance, votes))
            if np.array_equal(prototype, before):
                break
            before = prototype
            for _ in range(_REFINEMENTS):
                offset, variance = self.refine(prototype, offset, variance)
        # Takes of one class stray together, so each class explained is one piece of evidence.
        classes = len(set(self.y[prototype]))
        size = self.space.by_view(offset**2) / self.drift
        by_view = (classes + self.trust) * np.log(variance / stray) - _CLASS_REWARD * classes
        by_view += self.trust * stray / variance + _DRIFT_WEIGHT * (1 + TAIL) * np.log1p(
            size / TAIL
        )
        return Match(prototype, offset, variance, paid * classes / len(prototype) + votes @ by_view)

    @property
    def trust(self) -> np.ndarray:
        """How many classes' worth of evidence the assumed ``stray`` of each view counts as."""
        return np.where(self.space.sizes > 1, _PRIOR_CLASSES, _PRIOR_CLASSES_OF_ONE_NUMBER)

    def refine(
        self, prototype: np.ndarray, offset: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One round of expectation-maximisation for the offset and the variances."""
        space, moves = self.space, self.target - self.source[prototype]
        share = 1 / np.bincount(self.y[prototype])[self.y[prototype]]  # a class counts once
        weight = share[:, None] * _t_weight(space.by_view((moves - offset) ** 2) / variance)
        pull = (
            _DRIFT_WEIGHT * variance / self.drift * _t_weight(space.by_view(offset**2) / self.drift)
        )
        total = weight.sum(axis=0) + pull
        offset = (space.by_number(weight) * moves).sum(axis=0) / space.by_number(total)
        squares = (weight * space.by_view((moves - offset) ** 2)).sum(axis=0)
        prior = self.trust * space.assumed("stray") ** 2
        return offset, (squares + prior) / (share.sum() + self.trust)

    def costs(
        self, offset: np.ndarray, variance: np.ndarray, votes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each condition's cost to each prototype, and to its nearest peer."""
        gaps = self.space.gaps(self.target - offset, self.source)
        costs = cost(denoised(gaps, self.windows, self.scatter), variance, votes)
        peers = cost(self.apart, variance, votes)
        costs[(self.known[:, None] >= 0) & (self.known[:, None] != self.y)] = _FORBIDDEN
        return costs, peers.min(axis=1, initial=votes.sum())

    def shares(
        self, match: Match, votes: np.ndarray, sharpness: float, rng: np.random.Generator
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
