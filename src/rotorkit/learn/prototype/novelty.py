"""How far a window lies outside everything that the model has seen."""

import numpy as np

from rotorkit.data.table import members
from rotorkit.learn.prototype.prototypes import USUAL_SPEED_STEP, Prototypes

_OVERALL = 1.6
_SIGMAS = 3.0
_MOST_INDEPENDENT_NUMBERS = 12  # of one view
_SCATTER_MARGIN = 2.5  # some states scatter far more than the average
_MOST_RISE = 3.5  # the factor by which 1X, 2X or the level may rise, however widely they scatter
_ALONE = 2.0  # a knock moves one broad view, where a new fault moves several: the bar is higher
_FOREIGN = 2.0  # a pool's condition may be twice as far from the source as a verdict allows
_LEAST_CHANGE = 0.3


def _excess(
    model: Prototypes, points: np.ndarray, known: np.ndarray, change: np.ndarray | float
) -> np.ndarray:
    """(points, known): above 1 where the gap is too large, over all views or in any one.

    ``change`` is how much of the variance over a usual change of speed to allow for.
    """
    sizes = model.space.sizes
    limit = (1 + _SIGMAS / np.sqrt(np.minimum(sizes, _MOST_INDEPENDENT_NUMBERS))) ** 2
    usual = _SCATTER_MARGIN * model.scatter + model.remount
    # A faint line scatters widely in its logarithm, but only downwards: that must not hide a rise.
    last = np.cumsum(sizes) - 1
    rising = (sizes == 1) & (points[:, None, last] > known[:, last])
    usual = np.where(rising, np.minimum(usual, np.log(_MOST_RISE) ** 2 / limit), usual)
    ratio = model.space.gaps(points, known) / (usual + np.asarray(change)[..., None] * model.change)
    alone = ratio / (limit * np.where(sizes > 1, _ALONE, 1))
    return np.maximum(ratio @ model.breadth / _OVERALL, alone.max(axis=-1))


def novelty(model: Prototypes, z: np.ndarray, log_rpm: np.ndarray) -> np.ndarray:
    """Each row's least excess over the measured prototypes nearest to its speed."""
    steps = np.abs(log_rpm[:, None] - model.log_rpm) / USUAL_SPEED_STEP
    excess = _excess(model, *model.at_one_speed(z, log_rpm), np.minimum(steps, 4 * steps**2))
    measured = ~model.guessed & ~model.foreign
    return np.where(model.in_reach(log_rpm, among=measured) & measured, excess, np.inf).min(axis=1)


def foreign_conditions(
    model: Prototypes, target: np.ndarray, source: np.ndarray, claim: np.ndarray, step: float
) -> np.ndarray:
    """Which of a pool's conditions are a fault that the model does not know.

    A condition is foreign if it is far from all of ``source``, the prototypes after the shift. An
    anomaly detector, with its one class, is stricter, since what it accepts becomes healthy.
    Among conditions that ``claim`` to be the same thing, the one nearest the source is believed,
    and those unlike it are not.
    """
    unlike = _excess(model, target, source, max(step, _LEAST_CHANGE)).min(axis=1)
    foreign = unlike > (_FOREIGN if model.y.any() else 1)
    for rivals in members(claim):
        best = rivals[[unlike[rivals].argmin()]]
        foreign[rivals] |= _excess(model, target[rivals], target[best], 0.0)[:, 0] > 1
    return foreign
