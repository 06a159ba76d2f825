"""Recordings merged into conditions: the distinct states that a machine was in."""

from dataclasses import dataclass, replace

import numpy as np

from rotorkit.data.table import members
from rotorkit.learn.interface import Unlabelled
from rotorkit.learn.prototype.space import Space, log_speed
from rotorkit.learn.thinning import thin

_MOST_RECORDINGS = 1500
_MOST_WINDOWS = 20_000
_PRIOR_WINDOWS = 4
_SAME_CONDITION = 0.85
_SAME_CONDITION_OF_A_CLASS = 1.1  # looser, since no two classes can be merged by mistake


@dataclass(frozen=True)
class Conditions:
    """The distinct states of a machine among some recordings, such as one fault on one mounting.

    Each has a mean point, a speed, and a class (-1 if unlabelled). ``scatter`` is the variance
    between the windows of a recording, and ``spread`` that between the recordings of a condition,
    by view.
    """

    points: np.ndarray
    log_rpm: np.ndarray
    windows: np.ndarray
    y: np.ndarray
    scatter: np.ndarray
    spread: np.ndarray

    def take(self, rows: np.ndarray) -> "Conditions":
        return replace(self, **{name: getattr(self, name)[rows] for name in _EACH})


_EACH = ("points", "log_rpm", "windows", "y")


def conditions(space: Space, inputs: Unlabelled, y: np.ndarray, scatter: np.ndarray) -> Conditions:
    """Merge the recordings of a class that differ by little more than their windows do.

    How often a state was recorded then counts for nothing. ``scatter`` stands in for the windows'
    own until there are enough of them.
    """
    speed, points = log_speed(inputs), space.points(inputs)
    takes = members(inputs.recording * (y.max() + 2) + y)
    takes = [piece for rows in takes for piece in _steady_pieces(rows, speed)]
    first = np.array([rows[0] for rows in takes])
    chosen = thin(np.arange(len(takes)), y[first], _MOST_RECORDINGS, "recordings")
    takes = [takes[i] for i in np.sort(chosen)]
    takes = [rows[:: 1 + len(rows) * len(takes) // _MOST_WINDOWS] for rows in takes]
    counts = np.array([len(rows) for rows in takes])
    z, starts = points[np.concatenate(takes)], np.cumsum(counts) - counts
    means = np.add.reduceat(z, starts) / counts[:, None]
    squares = space.by_view(np.einsum("ij,ij->j", z, z) - counts @ means**2)
    scatter = (squares + _PRIOR_WINDOWS * scatter) / (len(z) - len(takes) + _PRIOR_WINDOWS)
    speed, y = (np.array([column[rows].mean() for rows in takes]) for column in (speed, y))
    each = Conditions(means, speed, counts, y, scatter, spread=0 * scatter)
    groups = [own[merged] for own in members(y) for merged in _merged(space, each.take(own))]
    centres = np.array([np.average(means[g], axis=0, weights=counts[g]) for g in groups])
    apart = np.concatenate([means[g] - centre for g, centre in zip(groups, centres, strict=True)])
    return Conditions(
        points=centres,
        log_rpm=np.array([np.average(speed[g], weights=counts[g]) for g in groups]),
        windows=np.array([counts[g].sum() for g in groups]),
        y=np.array([round(y[g[0]]) for g in groups]),
        scatter=scatter,
        spread=space.by_view((apart**2).sum(axis=0)) / max(len(means) - len(groups), 1),
    )


def _steady_pieces(rows: np.ndarray, speed: np.ndarray) -> list[np.ndarray]:
    """A run-up is one state for every 5% of speed."""
    return [rows[at] for at in members((speed[rows] - speed[rows].min()) // 0.05)]


def _unlikeness(space: Space, found: Conditions) -> np.ndarray:
    """For each pair, about ln 2 if they differ as their windows do, and more if by more."""
    expected = (1 / found.windows[:, None] + 1 / found.windows).astype(np.float32)
    gaps, votes = space.gaps(found.points, found.points), space.assumed("votes")
    total = sum(
        vote * np.log1p(gaps[..., view] / (expected * found.scatter[view]))
        for view, vote in enumerate(votes / votes.sum())
    )
    return np.where(np.abs(found.log_rpm[:, None] - found.log_rpm) > 0.1, 1e3, total)


def _merged(space: Space, each: Conditions) -> list[np.ndarray]:
    """The positions of the recordings in each condition, among those of one class."""
    pairs = _unlikeness(space, each)[np.triu_indices(len(each.y), 1)]
    limit = _SAME_CONDITION_OF_A_CLASS if each.y[0] >= 0 else _SAME_CONDITION
    near, everyone = pairs <= limit, np.arange(len(each.y))
    if near.all():  # these two cases need no clustering, nor its slow import
        return [everyone]
    if not near.any():
        return members(everyone)
    from scipy.cluster.hierarchy import fcluster, linkage

    return members(fcluster(linkage(pairs, "average"), limit, "distance"))


def with_labelled(space: Space, pool: Conditions, labelled: Conditions) -> Conditions:
    """Both sets, less the pool's conditions that a labelled one already stands for."""
    columns = {name: np.r_[getattr(pool, name), getattr(labelled, name)] for name in _EACH}
    both = replace(pool, **columns)
    nearest = _unlikeness(space, both)[:, both.y >= 0].min(axis=1)
    return both.take(np.flatnonzero((both.y >= 0) | (nearest > _SAME_CONDITION)))
