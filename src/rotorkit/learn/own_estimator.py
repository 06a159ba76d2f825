"""The learner behind the user's own scikit-learn estimator.

A fitted estimator can only be stored as a pickle. So the model keeps its training rows instead, and
fits the estimator again when it is first used, which must give the answers that it gave before.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.learn import feature_space as space
from rotorkit.learn import own_code
from rotorkit.learn.interface import Labelled, Scores, Training, Unlabelled

Probability = Callable[[np.ndarray], np.ndarray]

_CHECKED_ROWS = 64
_TOLERANCE = 0.02  # of a probability; iterative solvers differ a little between machines
_ready: WeakKeyDictionary[Fitted, Probability] = WeakKeyDictionary()


def fit(data: Labelled, options: Training) -> Fitted:
    """Fit the estimator named by ``options.model`` to standardised features."""
    code, x = own_code.unchanged(options.model, options.code), np.asarray(data.inputs.x)
    scaler = space.fit_scaler(x)
    rows = space.canonical_order(x, scaler)
    present, y = np.unique(data.y[rows], return_inverse=True)
    z = space.standardise(x[rows], scaler).astype(np.float32)
    probability = _trained(code, z, y, options.seed)
    arrays: dict[str, np.ndarray] = {"rows": z, "y": y, "present": present}
    arrays["answers"] = probability(_between(z))
    settings = {"code": code.name, "digest": code.digest, "seed": options.seed}
    fitted = Fitted(
        "own_estimator",
        settings | {"classes": len(data.classes)},
        arrays | scaler | space.fit_range(z, y),
    )
    _ready[fitted] = probability
    return fitted


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """Class probabilities and novelty of each row."""
    settings, arrays = fitted.settings, fitted.arrays
    if fitted not in _ready:
        code = own_code.allowed(settings["code"], settings["digest"])
        again = _trained(code, arrays["rows"], arrays["y"], settings["seed"])
        if not np.allclose(again(_between(arrays["rows"])), arrays["answers"], 0, _TOLERANCE):
            raise RotorkitError(
                f"{code.name}: no longer answers as it did in training; restore its code and "
                "settings, seed whatever is random in it, or run `pretrain` again"
            )
        _ready[fitted] = again
    return space.scores(inputs.x, arrays, settings["classes"], _ready[fitted])


def _between(z: np.ndarray) -> np.ndarray:
    """Points halfway between training rows, where different estimators disagree most."""
    rows = z[:: -(-len(z) // _CHECKED_ROWS)]
    return (rows + np.roll(rows, len(rows) // 2, axis=0)) / 2


def _new_estimator(code: own_code.Code, seed: int) -> Any:
    """An unfitted estimator, with ``seed`` wherever it has no ``random_state``."""
    from sklearn.base import clone

    built = isinstance(code.target, type) or not hasattr(code.target, "fit")
    estimator = clone(code.target() if built else code.target, safe=False)
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise UsageError(
            f"{code.name}: gives no estimator with `fit` and `predict`; to build a network, it "
            "must take the numbers of channels and classes"
        )
    if hasattr(estimator, "get_params"):
        unset = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{key: seed for key in unset if key.endswith("random_state")})
    return estimator


def _trained(code: own_code.Code, z: np.ndarray, y: np.ndarray, seed: int) -> Probability:
    """Without ``predict_proba``, the class that ``predict`` gives has probability 1."""
    classes = np.arange(y.max() + 1)
    with code.running():
        estimator = _new_estimator(code, seed)
        estimator.fit(z.astype(np.float64), y.astype(int))

    def probability(rows: np.ndarray) -> np.ndarray:
        with code.running():
            if hasattr(estimator, "predict_proba"):
                found = np.asarray(estimator.predict_proba(rows.astype(np.float64)))
            else:
                found = np.reshape(estimator.predict(rows.astype(np.float64)), (-1, 1)) == classes
        if found.shape != (len(rows), len(classes)) or not np.allclose(found.sum(axis=1), 1, 1e-3):
            raise RotorkitError(f"{code.name}: does not give each row a class; use a classifier")
        return found.astype(np.float64)

    return probability
