"""Cross-validation: train on all folds but one, and score that one."""

from inspect import signature

import numpy as np

from rotorkit.errors import RotorkitError
from rotorkit.feedback import track
from rotorkit.learn import catalogue
from rotorkit.learn.interface import Labelled, Training


def out_of_fold(
    data: Labelled, fold: np.ndarray, training: Training, tested: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Class probabilities of each ``tested`` row, from a model trained without its fold.

    Also returns the folds' mean validation curves, for a learner that draws them.
    """
    fit = catalogue.learner(catalogue.MODELS[training.model].learner).fit
    watches = "validation" in signature(fit).parameters
    probability, curves = np.zeros((len(data), len(data.classes))), []
    for number in track(np.unique(fold), "folds"):
        train, test = np.flatnonzero(fold != number), np.flatnonzero((fold == number) & tested)
        if missing := set(data.y) - set(data.y[train]):
            raise RotorkitError(
                f"all of class {data.classes[min(missing)]!r} falls in one fold, so that fold "
                "cannot be scored; record it again in another group, or leave it out with `select`"
            )
        held = data.subset(test)
        fitted = fit(data.subset(train), training, **({"validation": held} if watches else {}))
        probability[test] = catalogue.score(fitted, held.inputs).probability
        curves.append(fitted.curves)
    names = [name for name in curves[0] if watches and name.startswith("validation")]
    return probability[tested], {name: np.mean([c[name] for c in curves], axis=0) for name in names}
