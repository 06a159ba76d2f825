"""Batches of source and target embeddings, with the classes of both evened out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rotorkit.data.rows import Rows
from rotorkit.learn.oversample import Mixtures, plan_mixtures
from rotorkit.nets.batches import balancing_weights, draw_batches, draw_rows
from rotorkit.nets.network import Network, as_input, embeddings, measure_norms

BATCH_SIZE = 32
NORM_ROWS, NORM_BATCH = 256, 64


@dataclass(frozen=True, eq=False)
class Pair:
    """Embeddings (rows, features) of a batch from each domain, and the source rows' classes."""

    source: Tensor
    classes: Tensor
    target: Tensor


def norm_batches(x: Rows, weights: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Enough batches, drawn by ``weights``, to measure batch norm's statistics."""
    return (x[rows] for rows in draw_rows(weights, NORM_ROWS, rng).reshape(-1, NORM_BATCH))


def as_they_are(rows: int) -> Mixtures:
    """Every row once, unmixed."""
    return Mixtures(np.arange(rows), np.arange(rows), np.zeros(rows))


def with_smote(points: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> Mixtures:
    """Every row once, and then the SMOTE mixtures that make all classes equally large."""
    real, new = as_they_are(len(classes)), plan_mixtures(points, classes, rng, lenient=True)
    return Mixtures(*(np.r_[getattr(real, name), getattr(new, name)] for name in vars(real)))


def draw_mixtures(
    mixtures: Mixtures, weights: np.ndarray, rng: np.random.Generator
) -> Iterator[Mixtures]:
    """Endless batches of ``mixtures``, drawn by ``weights``."""
    return (mixtures[rows] for _, rows in draw_batches(weights, weights, BATCH_SIZE, rng))


def embed_mixtures(embed: Callable[[np.ndarray], Tensor], batch: Mixtures) -> Tensor:
    """Interpolate the parents' embeddings, ``embed(rows)``, so that gradients reach both."""
    mixed = np.flatnonzero(batch.share)
    first, second = embed(np.r_[batch.first, batch.second[mixed]]).split([len(batch), len(mixed)])
    at = torch.tensor(mixed, device=first.device)
    step = first.new_tensor(batch.share[mixed])[:, None] * (second - first[at])
    return first.index_add(0, at, step)


@dataclass(frozen=True, eq=False)
class Branches:
    """The rows of both domains, and the network that reads each.

    ``embedded`` holds the source rows' embeddings before adaptation. Unless the networks are
    ``tied``, the source's is frozen, and these are used as they are. Each domain's rows are drawn
    by its ``weights``; without any, SMOTE evens out the classes.
    """

    source: Network
    source_x: np.ndarray
    y: np.ndarray
    embedded: Tensor
    target: Network
    target_x: np.ndarray
    tied: bool
    weights: tuple[np.ndarray, np.ndarray] | None

    def measure_target_norms(self, guessed: np.ndarray, rng: np.random.Generator) -> None:
        """Measure the target's batch norm statistics on rows with the shares of its batches."""
        weights = self.weights[1] if self.weights else balancing_weights(guessed)
        measure_norms(self.target, norm_batches(self.target_x, weights, rng))

    def pairs(self, guessed: np.ndarray, rng: np.random.Generator) -> Iterator[Pair]:
        """Endless batches. SMOTE goes by the target's pseudo-labels ``guessed``."""
        if self.weights:
            mixtures = [as_they_are(len(self.y)), as_they_are(len(guessed))]
        else:
            mixtures = [
                with_smote(self.embedded.cpu().numpy(), self.y, rng),
                with_smote(embeddings(self.target, self.target_x), guessed, rng),
            ]
        weights = self.weights or [np.ones(len(rows)) for rows in mixtures]
        sources, targets = (
            draw_mixtures(m, w, rng) for m, w in zip(mixtures, weights, strict=True)
        )
        for rows, target_rows in zip(sources, targets, strict=True):
            source = embed_mixtures(self._embed_source, rows)
            classes = torch.tensor(self.y[rows.first], dtype=torch.long, device=source.device)
            yield Pair(source, classes, embed_mixtures(self._embed_target, target_rows))

    def _embed_source(self, rows: np.ndarray) -> Tensor:
        if not self.tied:
            return self.embedded[torch.from_numpy(rows)]
        return self.source.encoder.train()(as_input(self.source_x[rows], self.source))

    def _embed_target(self, rows: np.ndarray) -> Tensor:
        return self.target.encoder.train()(as_input(self.target_x[rows], self.target))
