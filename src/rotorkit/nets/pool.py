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
FEWEST_CLASSES = 0.5  # of the source's classes: with no more than these, nothing is changed
ENOUGH_CLASSES = 0.65  # with no more than these, only the gain is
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


@dataclass(frozen=True, eq=False)
class Survey:
    """A first look at a pool: `row_moments` of both domains, and its pseudo-labels ``guessed``.

    ``classes`` is the effective number of classes that it holds, and ``spread`` its
    `relative_spread`. Aligning a pool that lacks classes with a source that has them does harm.
    """

    source: Labelled
    source_moments: np.ndarray
    moments: np.ndarray
    guessed: np.ndarray
    classes: float
    spread: float

    @classmethod
    def of(cls, network: Network, source: Labelled, pool: Pool) -> Self:
        """Guess the pool's classes after correcting its gain as if it held all of them."""
        ours, theirs = (row_moments(network.encoder, x) for x in (source.inputs.x, pool.x))
        corrected = copy.deepcopy(network)
        evenly = np.ones(len(theirs))
        correct_shift(corrected, (ours, balancing_weights(source.y)), (theirs, evenly))
        guessed = pool.pseudo_labels(probabilities(corrected, pool.x))
        spread = relative_spread(
            by_recording(ours.reshape(len(ours), -1), source.inputs.take),
            source.y,
            by_recording(theirs.reshape(len(theirs), -1), pool.take),
        )
        return cls(source, ours, theirs, guessed, effective_classes(guessed), spread)

    def holds_over(self, share: float) -> bool:
        """Whether the pool holds more than this share of the source's classes."""
        return self.classes > share * len(self.source.classes) + 1e-9

    @property
    def coverage(self) -> str:
        """How many classes the pool holds, in words."""
        total = len(self.source.classes)
        return f"the target seems to hold about {self.classes:.0f} of the {total} classes"

    def objection(self) -> str:
        """Why nothing can be learnt from the pool without labels; empty if something can."""
        if not self.holds_over(FEWEST_CLASSES):
            return self.coverage
        if self.spread < NARROWEST:
            return f"the target's recordings are {self.spread:.0%} as varied as the source's"
        return ""

    def correct_gain(self, network: Network, taught: np.ndarray) -> None:
        """Correct only the gain: by the ``taught`` rows against their classes, or else by all."""
        y = self.source.y
        ours, rows = balancing_weights(y), np.arange(len(self.guessed))
        if len(taught):
            ours, rows = ours * np.isin(y, self.guessed[taught]), taught
        theirs = balancing_weights(self.guessed[rows])
        correct_shift(network, (self.source_moments, ours), (self.moments[rows], theirs))
