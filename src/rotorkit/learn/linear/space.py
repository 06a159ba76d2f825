"""The space that prototypes live in: all views side by side, and the cost of a gap in it."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rotorkit.data.rows import Rows, map_rows
from rotorkit.data.table import members
from rotorkit.feedback import note
from rotorkit.learn.interface import Unlabelled
from rotorkit.learn.linear.views import VIEWS, is_signature, signature_views

#: Degrees of freedom of the Student's t that each view follows. So few make a view that is far off
#: cost little more than one that is somewhat off, and the other views decide.
TAIL = 2.0

_MOST_RECORDINGS = 1500
_MOST_WINDOWS = 20_000
_PRIOR_WINDOWS = 4
_SAME_CONDITION = 0.85
_SAME_CONDITION_OF_A_CLASS = 1.1  # looser, since no two classes can be merged by mistake


def feature_names(inputs: Unlabelled) -> tuple[str, ...]:
    return tuple(inputs.axes["feature"])


def log_speed(inputs: Unlabelled) -> np.ndarray:
    """The logarithm of each row's speed; an unknown speed counts as 1 rpm."""
    return np.log(np.where(inputs.rpm > 0, inputs.rpm, 1.0))


@dataclass(frozen=True)
class Space:
    """``sizes[v]`` numbers for each of ``views``, less their ``centre``, over their ``scale``."""

    views: tuple[str, ...]
    sizes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, inputs: Unlabelled) -> "Space":
        some = inputs.x[np.arange(0, len(inputs), 1 + len(inputs) // 2000)]
        views = _views(some, feature_names(inputs))
        z = np.ma.masked_invalid(np.concatenate(list(views.values()), axis=1))
        spread = z.std(axis=0).filled(0) if "plain" in views else np.ones(z.shape[1])
        scale = np.where((spread > 0) & (z.count(axis=0) > 0), spread, np.inf)
        sizes = np.array([view.shape[1] for view in views.values()])
        return cls(tuple(views), sizes, z.mean(axis=0).filled(0), scale)

    def project(self, x: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """Features (rows, features) as points (rows, numbers). What is missing counts as usual."""
        z = np.concatenate(list(_views(x, names).values()), axis=1)
        return np.nan_to_num((z - self.centre) / self.scale)

    def points(self, inputs: Unlabelled) -> Rows:
        names = feature_names(inputs)
        return map_rows(lambda x, _: self.project(x, names), inputs.x, self.centre.shape, float)

    def assumed(self, field: str) -> np.ndarray:
        """One field of ``View``, for each view."""
        return np.array([getattr(VIEWS[view], field) for view in self.views], float)

    def part(self, view: str) -> slice:
        stop = self.sizes[: self.views.index(view) + 1].sum()
        return slice(stop - self.sizes[self.views.index(view)], stop)

    def by_view(self, values: np.ndarray) -> np.ndarray:
        """The mean over each view's numbers: (..., numbers) to (..., views)."""
        return np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes, axis=-1) / self.sizes

    def by_number(self, values: np.ndarray) -> np.ndarray:
        """Each view's value for each of its numbers: (..., views) to (..., numbers)."""
        return np.repeat(values, self.sizes, axis=-1)

    def gaps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The mean squared difference of each pair of points, as (first, second, views)."""
        out = np.empty((len(self.sizes), len(first), len(second)), np.float32)
        for view, (start, stop) in enumerate(pairwise([0, *np.cumsum(self.sizes)])):
            a, b = first[:, start:stop], second[:, start:stop]
            out[view] = (np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T) / (stop - start)
        return np.maximum(out, 0, out=out).transpose(1, 2, 0)


def _views(x: np.ndarray, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    return signature_views(x, names) if is_signature(names) else {"plain": x.astype(float)}


def denoised(gaps: np.ndarray, windows: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """``gaps`` (..., points, views) less the noise that is left in means of so few ``windows``."""
    return np.maximum(gaps - (scatter / windows[..., None]).astype(np.float32), 0)


def cost(gaps: np.ndarray, variance: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Minus twice the log likelihood of ``gaps`` (..., views), up to a constant."""
    terms = np.log1p(gaps / (TAIL * variance).astype(np.float32))
    return (1 + TAIL) * sum(terms[..., view] * vote for view, vote in enumerate(votes))


@dataclass(frozen=True)
class Conditions:
    """The distinct states of a machine among some recordings, such as one fault on one mounting.

    Each has a mean point, a speed, and a class (-1 if unlabelled). ``scatter`` is the variance
    between the windows of a recording, by view.
    """

    points: np.ndarray
    log_rpm: np.ndarray
    windows: np.ndarray
    y: np.ndarray
    scatter: np.ndarray

    def take(self, rows: np.ndarray) -> "Conditions":
        return replace(self, **{name: getattr(self, name)[rows] for name in _EACH})

    def join(self, other: "Conditions") -> "Conditions":
        both = {name: np.r_[getattr(self, name), getattr(other, name)] for name in _EACH}
        return replace(self, **both)


_EACH = ("points", "log_rpm", "windows", "y")


def conditions(space: Space, inputs: Unlabelled, y: np.ndarray, scatter: np.ndarray) -> Conditions:
    """Merge the recordings of a class that differ by little more than their windows do.

    How often a state was recorded then counts for nothing. ``scatter`` stands in for the windows'
    own until there are enough of them.
    """
    speed, points = log_speed(inputs), space.points(inputs)
    takes = members(inputs.take * (y.max() + 2) + y)
    takes = [piece for rows in takes for piece in _steady_pieces(rows, speed)]
    first = np.array([rows[0] for rows in takes])
    takes = [takes[i] for i in _thinned(y[first])]
    takes = [rows[:: 1 + len(rows) * len(takes) // _MOST_WINDOWS] for rows in takes]
    counts = np.array([len(rows) for rows in takes])
    z, starts = points[np.concatenate(takes)], np.cumsum(counts) - counts
    means = np.add.reduceat(z, starts) / counts[:, None]
    squares = space.by_view(np.vecdot(z, z, axis=0) - counts @ means**2)
    scatter = (squares + _PRIOR_WINDOWS * scatter) / (len(z) - len(takes) + _PRIOR_WINDOWS)
    speed, y = (np.array([column[rows].mean() for rows in takes]) for column in (speed, y))
    groups = [
        own[merged]
        for own in members(y)
        for merged in members(
            _clusters(space, means[own], counts[own], speed[own], scatter, labelled=y[own[0]] >= 0)
        )
    ]
    return Conditions(
        points=np.array([np.average(means[g], axis=0, weights=counts[g]) for g in groups]),
        log_rpm=np.array([np.average(speed[g], weights=counts[g]) for g in groups]),
        windows=np.array([counts[g].sum() for g in groups]),
        y=np.array([round(y[g[0]]) for g in groups]),
        scatter=scatter,
    )


def _steady_pieces(rows: np.ndarray, speed: np.ndarray) -> list[np.ndarray]:
    """A run-up is one state for every 5% of speed."""
    return [rows[at] for at in members((speed[rows] - speed[rows].min()) // 0.05)]


def _thinned(y: np.ndarray) -> np.ndarray:
    """Positions of all the recordings or, if they are too many, of an even draw from each class."""
    if len(y) <= _MOST_RECORDINGS:
        return np.arange(len(y))
    classes = members(y)
    most = max(1, _MOST_RECORDINGS // len(classes))
    drawn = np.concatenate([own[:: -(-len(own) // most)] for own in classes])
    note(f"using {len(drawn)} of {len(y)} recordings, drawn evenly from each class")
    return drawn


def _clusters(
    space: Space,
    means: np.ndarray,
    counts: np.ndarray,
    speed: np.ndarray,
    scatter: np.ndarray,
    *,
    labelled: bool,
) -> np.ndarray:
    if len(means) == 1:
        return np.zeros(1, int)
    from scipy.cluster.hierarchy import fcluster, linkage

    pairs, votes = np.triu_indices(len(means), 1), space.assumed("votes")
    expected = (1 / counts[:, None] + 1 / counts)[pairs][:, None] * scatter
    apart = np.log1p(space.gaps(means, means)[pairs] / expected) @ (votes / votes.sum())
    apart[np.abs(speed[:, None] - speed)[pairs] > 0.1] = 1e3
    return fcluster(
        linkage(apart, "average"),
        _SAME_CONDITION_OF_A_CLASS if labelled else _SAME_CONDITION,
        "distance",
    )
