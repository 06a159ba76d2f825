"""The default model's state, and how far a window lies from each of its prototypes."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.data.table import members
from rotorkit.learn.prototype.space import Space, cost, denoised

USUAL_SPEED_STEP = 0.45  # the change of log speed that a view's ``stray`` and ``drift`` refer to
SEVERAL_MOUNTINGS = 3

_GUESS_ALLOWANCE = 0.3
_SLOPE_PRIOR = 0.1


@dataclass(frozen=True)
class Prototypes:
    """Points (prototypes, numbers), and what is known of each.

    A prototype is the mean of some ``windows``, with ``shares`` (prototypes, classes). It is
    ``guessed`` if it was carried to its speed, not measured there, and ``foreign`` if it came from
    a target and is like no class. ``slope`` is the change of each number with log speed.

    The rest is by view. Costs use the ``votes`` and each prototype's ``variance``, and
    ``sharpness`` turns them into probabilities. Novelty weighs the views by ``breadth``, and allows
    for variance between windows (``scatter``), mountings (``remount``) and speeds (``change``).
    """

    space: Space
    points: np.ndarray
    log_rpm: np.ndarray
    windows: np.ndarray
    shares: np.ndarray
    guessed: np.ndarray
    foreign: np.ndarray
    variance: np.ndarray
    slope: np.ndarray
    votes: np.ndarray
    scatter: np.ndarray
    remount: np.ndarray
    change: np.ndarray
    breadth: np.ndarray
    sharpness: np.ndarray

    @property
    def y(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    def take(self, rows: np.ndarray) -> "Prototypes":
        each = ("points", "log_rpm", "windows", "shares", "guessed", "foreign", "variance")
        return replace(self, **{name: getattr(self, name)[rows] for name in each})

    def at_speed(self, log_rpm: float) -> np.ndarray:
        """Where the prototypes would lie at another speed."""
        return self.points + np.outer(log_rpm - self.log_rpm, self.slope)

    def at_one_speed(self, z: np.ndarray, log_rpm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points ``z`` and the prototypes, all carried to the same speed."""
        usual = self.log_rpm.mean()
        return z - np.outer(log_rpm - usual, self.slope), self.at_speed(usual)

    def gaps(self, z: np.ndarray, log_rpm: np.ndarray) -> np.ndarray:
        """Gaps (rows, prototypes, views) to the prototypes, each carried to the row's speed."""
        return self.space.gaps(*self.at_one_speed(z, log_rpm))

    def in_reach(
        self, log_rpm: np.ndarray, *, among: np.ndarray | None = None, stretch: float = 2
    ) -> np.ndarray:
        """A mask (rows, prototypes) of each class's prototypes at the speeds nearest to a row's.

        The reach is ``stretch`` times the step to the nearest of ``among`` (by default, of all),
        and 10% of the speed more.
        """
        steps = np.abs(log_rpm[:, None] - self.log_rpm)
        mask = np.empty(steps.shape, bool)
        for own in members(self.y):
            counted = own if among is None else own[among[own]]
            nearest = steps[:, counted].min(axis=1, keepdims=True)
            mask[:, own] = steps[:, own] <= stretch * nearest + 0.1
        return mask

    def costs(self, gaps: np.ndarray, log_rpm: np.ndarray) -> np.ndarray:
        """Costs (rows, prototypes). A guess is allowed for being less exact than a measurement."""
        costs = cost(denoised(gaps, self.windows, self.scatter), self.variance, self.votes)
        costs = costs * (1 - _GUESS_ALLOWANCE * self.guessed)
        return np.where(self.in_reach(log_rpm), costs, np.inf)

    def to_fitted(self) -> Fitted:
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "space"}
        arrays |= {name: getattr(self.space, name) for name in ("sizes", "centre", "scale")}
        return Fitted("linear", {"views": list(self.space.views)}, arrays)

    @classmethod
    def from_fitted(cls, fitted: Fitted) -> "Prototypes":
        arrays: dict[str, Any] = dict(fitted.arrays)
        shape = (arrays.pop(name) for name in ("sizes", "centre", "scale"))
        return cls(Space(tuple(fitted.settings["views"]), *shape), **arrays)


def speed_slope(space: Space, points: np.ndarray, log_rpm: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The change of each number with log speed within a class, shrunk to the assumed exponents."""
    assumed = space.by_number(space.assumed("exponent"))
    step = np.empty(len(y))
    for own in members(y):
        step[own] = log_rpm[own] - log_rpm[own].mean()
    return (step @ points + _SLOPE_PRIOR * assumed) / (step @ step + _SLOPE_PRIOR)


def remount_variance(space: Space, points: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The gap, by view, from a condition to the nearest of its class.

    Two conditions of a class may be two loads, so it takes three or more, in most classes, to show
    that every mounting is a new one.
    """
    classes = [own for own in members(y) if len(own) >= SEVERAL_MOUNTINGS]
    if 2 * sum(map(len, classes)) <= len(y):
        return np.zeros(len(space.views))
    nearest = []
    for own in classes:
        gaps = space.gaps(points[own], points[own])
        costs = cost(gaps, space.assumed("stray") ** 2, space.assumed("votes"))
        np.fill_diagonal(costs, np.inf)
        nearest.append(gaps[np.arange(len(own)), costs.argmin(axis=1)])
    return np.concatenate(nearest).mean(axis=0)
