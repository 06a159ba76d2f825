"""The space that prototypes live in: all views side by side, and the cost of a gap in it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rotorkit.data.rows import Rows, map_rows
from rotorkit.learn.interface import Unlabelled
from rotorkit.learn.prototype.views import VIEWS, is_signature, signature_views

#: Degrees of freedom of the Student's t that each view follows. So few make a view that is far off
#: cost little more than one that is somewhat off, and the other views decide.
TAIL = 2.0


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
    return (1 + TAIL) * np.asarray(sum(terms[..., view] * vote for view, vote in enumerate(votes)))
