"""Batches of source and target embeddings, with the classes of both evened out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.learn.oversample import Mixtures, plan_mixtures
from rotorkit.nets.batches import draw_batches
from rotorkit.nets.network import Network, as_input, embeddings
from rotorkit.nets.shares import matched_weights

BATCH_SIZE = 32


@dataclass(frozen=True, eq=False)
class Pair:
    """Embeddings (rows, features) of a batch from each domain, and the source rows' classes."""

    source: Tensor
    classes: Tensor
    target: Tensor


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


def embed_mixtures(encoder: nn.Module, x: np.ndarray, batch: Mixtures) -> Tensor:
    """Embed the parents and interpolate the embeddings, so that gradients reach both parents."""
    rows, where = np.unique(np.r_[batch.first, batch.second], return_inverse=True)
    embedded = encoder(as_input(x[rows], encoder))
    return _interpolate(embedded, where, batch.share)


def _interpolate(embedded: Tensor, parents: np.ndarray, share: np.ndarray) -> Tensor:
    first, second = embedded.index_select(0, torch.tensor(parents, device=embedded.device)).chunk(2)
    return first.lerp(second, embedded.new_tensor(share)[:, None])


@dataclass(frozen=True, eq=False)
class Domains:
    """The rows of both domains, and the network that reads each.

    ``embedded`` holds the source rows' embeddings before adaptation. Unless the networks are
    ``tied``, the source's is frozen, and these are used as they are.
    """

    source: Network
    source_x: np.ndarray
    y: np.ndarray
    embedded: Tensor
    target: Network
    target_x: np.ndarray
    tied: bool

    def pairs(self, guessed: np.ndarray, balance: str, rng: np.random.Generator) -> Iterator[Pair]:
        """Endless batches, balanced by the target's pseudo-labels ``guessed``."""
        mixtures = [as_they_are(len(self.y)), as_they_are(len(guessed))]
        if balance == "smote":
            mixtures = [
                with_smote(self.embedded.cpu().numpy(), self.y, rng),
                with_smote(embeddings(self.target, self.target_x), guessed, rng),
            ]
        weights = tuple(np.ones(len(rows)) for rows in mixtures)
        if balance == "auto":
            weights = matched_weights(self.y, guessed, max(self.y.max(), guessed.max()) + 1)
        sources, targets = (
            draw_mixtures(m, w, rng) for m, w in zip(mixtures, weights, strict=True)
        )
        for rows, target_rows in zip(sources, targets, strict=True):
            if self.tied:
                source = embed_mixtures(self.source.encoder, self.source_x, rows)
            else:
                source = _interpolate(self.embedded, np.r_[rows.first, rows.second], rows.share)
            classes = torch.tensor(self.y[rows.first], dtype=torch.long, device=source.device)
            yield Pair(
                source, classes, embed_mixtures(self.target.encoder, self.target_x, target_rows)
            )
