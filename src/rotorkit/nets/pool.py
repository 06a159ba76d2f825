"""The target rows of an adaptation, and the label-free first guess at their classes."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotorkit.feedback import note
from rotorkit.learn.interface import Adaptation, Labelled, Unlabelled
from rotorkit.nets.batches import balancing_weights, draw_rows, rows_in_buffer
from rotorkit.nets.network import Network, probabilities
from rotorkit.nets.shares import by_recording, effective_classes, relative_spread
from rotorkit.nets.shift import correct_shift, row_moments

MOST_ROWS = 4096
NARROWEST = 0.4  # of the source's spread
FEWEST_CLASSES = 0.5  # of the source's classes
UNKNOWN = -1


def working_rows(
    inputs: Unlabelled, weights: np.ndarray, role: str, rng: np.random.Generator
) -> np.ndarray:
    """All row numbers, or as many as adaptation can use, drawn by ``weights``, with a note."""
    most = min(MOST_ROWS, max(rows_in_buffer(inputs.x), MOST_ROWS // 8))
    if len(inputs) <= most:
        return np.arange(len(inputs))
    rows = np.unique(draw_rows(weights, most, rng))
    note(f"adapting on {len(rows)} of the {len(inputs)} {role} rows, drawn evenly")
    return rows


@dataclass(frozen=True, eq=False)
class Pool:
    """Target rows in memory. ``known`` is a row's class if the user gave it, else `UNKNOWN`.

    ``taught`` lists the rows of ``--labelled``, the only ones whose classes may enter a loss.
    """

    x: np.ndarray
    take: np.ndarray
    known: np.ndarray
    taught: np.ndarray

    @classmethod
    def gather(cls, target: Unlabelled, options: Adaptation, rng: np.random.Generator) -> Self:
        """The unlabelled rows, and then the labelled ones."""
        rows = working_rows(target, np.ones(len(target)), "target", rng)
        x, take = target.x[rows], target.take[rows]
        known = np.full(len(rows), UNKNOWN) if options.oracle is None else options.oracle[rows]
        if given := options.labelled:
            extra = working_rows(given.inputs, balancing_weights(given.y), "labelled", rng)
            x, known = np.concatenate([x, given.inputs.x[extra]]), np.r_[known, given.y[extra]]
            take = np.r_[take, take.max() + 1 + given.inputs.take[extra]]
        return cls(x, take, known, np.arange(len(rows), len(x)))

    def pseudo_labels(self, probability: np.ndarray) -> np.ndarray:
        """Each row's known class, or else the likeliest class of its whole recording."""
        likeliest = by_recording(probability, self.take).argmax(axis=1)
        return np.where(self.known == UNKNOWN, likeliest, self.known)


def first_guess(network: Network, source: Labelled, pool: Pool) -> tuple[np.ndarray, str]:
    """The pool's pseudo-labels once its gain is corrected, and why it is too narrow, if it is.

    Aligning a pool that lacks most classes with a source that has them all does harm.
    """
    ours, theirs = (row_moments(network.encoder, x) for x in (source.inputs.x, pool.x))
    corrected = copy.deepcopy(network)
    correct_shift(corrected, (ours, balancing_weights(source.y)), (theirs, np.ones(len(theirs))))
    guessed = pool.pseudo_labels(probabilities(corrected, pool.x))
    seen, classes = effective_classes(guessed), len(np.unique(source.y))
    spread = relative_spread(
        by_recording(ours.reshape(len(ours), -1), source.inputs.take),
        source.y,
        by_recording(theirs.reshape(len(theirs), -1), pool.take),
    )
    if seen <= FEWEST_CLASSES * classes + 1e-9:
        return guessed, f"the target seems to hold about {seen:.0f} of the {classes} classes"
    if spread < NARROWEST and (pool.known == UNKNOWN).any():
        return guessed, f"the target's recordings are {spread:.0%} as varied as the source's"
    return guessed, ""


def follow_labelled(network: Network, source: Labelled, pool: Pool) -> None:
    """Correct the gain of ``network`` by comparing the labelled target rows with their classes."""
    shares = np.bincount(pool.known[pool.taught], minlength=len(source.classes))
    ours, theirs = (row_moments(network.encoder, x) for x in (source.inputs.x, pool.x[pool.taught]))
    weights = (shares[source.y] + 1e-9) * balancing_weights(source.y)
    correct_shift(network, (ours, weights), (theirs, np.ones(len(theirs))))
