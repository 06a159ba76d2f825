"""Splits that keep each family of rows whole, and each class on both sides."""

import numpy as np

from rotorkit.data.table import members
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note


def _strata(family: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Families by class, shuffled. Those that hold several classes form one more stratum.

    Strata come in order of their first family, so the classes' names and order do not matter.
    """
    by_class: dict[object, list[int]] = {}
    for rows in members(family):
        key = y[rows[0]] if (y[rows] == y[rows[0]]).all() else None
        by_class.setdefault(key, []).append(family[rows[0]])
    return [rng.permutation(families) for families in by_class.values()]


def holdout(
    family: np.ndarray,
    y: np.ndarray,
    fraction: float,
    rng: np.random.Generator,
    speed: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of about ``fraction`` of each class's families. A class's only family stays out.

    Given the number of each row's ``speed``, the families are drawn evenly from the speeds. Where
    a class must give up all it has at some speeds, those are the same for every class.
    """
    strata = _strata(family, y, rng)
    turn = np.zeros(family.max() + 1, int)  # of each family's speed
    if speed is not None:
        turn[family] = rng.permutation(speed.max() + 1)[speed]
    held: list[int] = []
    for families in strata:
        used_up = np.empty(len(families))
        for own in members(turn[families]):
            used_up[own] = np.arange(1, len(own) + 1) / len(own)
        count = min(max(1, round(fraction * len(families))), len(families) - 1)
        held.extend(families[np.lexsort((turn[families], used_up))][:count])
    return np.isin(family, held)


def folds(family: np.ndarray, y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. There are fewer than ``count`` if a class has too few families."""
    fewest = min(len(np.unique(family[rows])) for rows in members(y))
    if fewest < 2:
        raise RotorkitError(
            "cross-validation needs two or more groups of every class, and one class has a single "
            "group (SMOTE rows and shared samples tie groups together); record more, "
            "cross-validate before `smote`, or use `split` with `by=time`"
        )
    if fewest < count:
        note(f"the smallest class has {fewest} groups, so using {fewest} folds, not {count}")
        count = fewest
    order = np.concatenate(_strata(family, y, rng))
    fold = np.empty(family.max() + 1, int)
    fold[order] = np.arange(len(order)) % count
    return fold[family]
