"""Cross-validation: train on all folds but one, and score that one."""

import numpy as np

from rotorkit.errors import RotorkitError
from rotorkit.feedback import track
from rotorkit.learn.interface import Labelled, Training
from rotorkit.steps import catalogue


def out_of_fold(
    data: Labelled, fold: np.ndarray, training: Training, tested: np.ndarray
) -> np.ndarray:
    """Class probabilities of each ``tested`` row, from a model trained without its fold."""
    trainer = catalogue.learner(catalogue.MODELS[training.model].learner)
    probability = np.zeros((len(data), len(data.classes)))
    for number in track(np.unique(fold), "folds"):
        train, test = np.flatnonzero(fold != number), np.flatnonzero((fold == number) & tested)
        if missing := set(data.y) - set(data.y[train]):
            raise RotorkitError(
                f"all of class {data.classes[min(missing)]!r} falls in one fold, so that fold "
                "cannot be scored; record it again in another group, or leave it out with `select`"
            )
        fitted = trainer.fit(data.subset(train), training)
        probability[test] = catalogue.score(fitted, data.inputs.subset(test)).probability
    return probability[tested]
