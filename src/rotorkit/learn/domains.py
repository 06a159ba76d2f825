"""Source and target features made ready for a shallow adaptation method."""

from dataclasses import dataclass

import numpy as np

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.learn import feature_space as space
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.learn.oversample import plan_mixtures
from rotorkit.learn.thinning import thin

MOST_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Domains:
    """Rows standardised together. ``y`` is ascending, and numbers the classes that are present.

    ``arrays`` holds the scaler and those classes, as ``feature_space.scores`` needs them.
    """

    source: np.ndarray
    y: np.ndarray
    target: np.ndarray
    arrays: dict[str, np.ndarray]

    @property
    def classes(self) -> int:
        return len(self.arrays["present"])

    def arrays_with_range(self, guesses: np.ndarray) -> dict[str, np.ndarray]:
        """``arrays`` and the range of both domains, given the target's pseudo-labels."""
        clusters = np.concatenate([self.y, guesses + self.classes])
        return self.arrays | space.fit_range(np.vstack([self.source, self.target]), clusters)


def prepare(target: Unlabelled, options: Adaptation, method: str) -> Domains:
    """At most ``MOST_ROWS`` of each domain, in an order that does not depend on the files'.

    Labelled target rows join the source. A feature that either domain lacks is left out.
    """
    if options.source is None:
        raise UsageError(f"{method} needs the labelled source rows; give them with `source=`")
    if options.oracle is not None:
        raise UsageError(f"{method} has no use for the target's true labels; leave out the oracle")
    labelled = [rows for rows in (options.source, options.labelled) if rows is not None]
    x = np.concatenate([np.asarray(rows.inputs.x) for rows in labelled])
    present, y = np.unique(np.concatenate([rows.y for rows in labelled]), return_inverse=True)
    if len(present) < 2:
        raise RotorkitError(f"the source holds one class; {method} needs two or more")

    rough = space.fit_scaler(x)
    rows = thin(space.canonical_order(x, rough), y, MOST_ROWS, f"source rows for {method}")
    x, y = x[rows], y[rows]
    order, alike = space.canonical_order(target.x, rough), np.zeros(len(target), int)
    pool = target.x[thin(order, alike, MOST_ROWS, f"target rows for {method}")]
    if options.balance == "smote":
        mixtures = plan_mixtures(x, y, np.random.default_rng(options.seed), lenient=True)
        x, y = np.vstack([x, mixtures.apply(x)]), np.concatenate([y, y[mixtures.first]])
        rows = np.argsort(y, kind="stable")
        x, y = x[rows], y[rows]

    shared = np.isfinite(x).any(axis=0) & np.isfinite(pool).any(axis=0)
    scaler = space.fit_scaler(np.where(shared, np.vstack([x, pool]), np.nan))
    source, pool = space.standardise(x, scaler), space.standardise(pool, scaler)
    return Domains(source, y, pool, scaler | {"present": present})
