"""The learner behind ``cnn2d`` and ``paper-cnn2d``: the five-block network on scalograms."""

from collections.abc import Callable, Mapping
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.data.model import Fitted
from rotorkit.data.table import members
from rotorkit.feedback import note
from rotorkit.learn.catalogue import PAPER_CNN2D
from rotorkit.learn.folds import holdout
from rotorkit.learn.interface import Labelled, Training
from rotorkit.learn.metrics import confusion_matrix
from rotorkit.nets.devices import running, seeded
from rotorkit.nets.encoder2d import FILTERS, IMAGE, Front, PaperFront, ScalogramEncoder, band_count
from rotorkit.nets.modulation import ModulationFront
from rotorkit.nets.network import Network, as_input, load_arrays, probabilities, to_arrays
from rotorkit.nets.novelty import score as score
from rotorkit.nets.novelty import training_range
from rotorkit.nets.trainer import Schedule, train_classifier

BATCH_SIZE = 32
LEARNING_RATE = 2e-3
DROPOUT = 0.3
FEWEST_GROUPS_TO_SPLIT = 30  # in every class
_FRONT = "encoder.front."
_PICTURES = 30_000  # the default training sees about so many, within these epochs:
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 30


def new_front(settings: Mapping[str, Any]) -> Front:
    """The untrained part that crosses machines, of the kind that ``settings`` describe."""
    if settings.get("modulation"):
        return ModulationFront(settings["filters"], settings["modulation"])
    return (PaperFront if settings.get("as_published") else Front)(settings["filters"])


def build(settings: Mapping[str, Any]) -> Network:
    """An untrained network for ``filters``, ``channels``, ``scales`` and ``classes``."""
    features = settings["channels"] * settings["filters"][-1] * band_count(settings["scales"])
    head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(features, settings["classes"]))
    return Network(ScalogramEncoder(new_front(settings), settings["filters"]), head)


def without_top_scales(x: Tensor) -> Tensor:
    """Hide up to a sixth of the scales in a third of the rows, as a faster shaft would."""
    hidden = torch.rand(len(x)) * (torch.rand(len(x)) < 1 / 3) * (x.shape[2] / 6)
    missing = torch.arange(1, x.shape[2] + 1) <= hidden[:, None]
    return x.masked_fill_(missing[:, None, :, None].to(x.device), torch.nan)


def paper_split(data: Labelled, rng: np.random.Generator) -> list[Labelled]:
    """Training, validation and test rows: 80, 10 and 10% of each class's groups.

    With few groups all rows are for training, since a tenth of them would measure nothing.
    """
    family = data.family
    if min(len(np.unique(family[rows])) for rows in members(data.y)) < FEWEST_GROUPS_TO_SPLIT:
        return [data]
    held = holdout(family, data.y, 0.2, rng)
    rest = np.flatnonzero(held)
    test = holdout(family[rest], data.y[rest], 0.5, rng)
    return [data.subset(rows) for rows in (np.flatnonzero(~held), rest[~test], rest[test])]


def fit(data: Labelled, options: Training) -> Fitted:
    """Train on scalograms (rows, channels, scales, time).

    Validation rows only draw curves. The test rows' confusion matrix is ``settings["test"]``.
    """
    _, channels, scales, _ = data.inputs.x.shape
    classes = len(data.classes)
    settings = {"filters": [*FILTERS], "channels": channels, "scales": scales, "classes": classes}
    if published := options.model == PAPER_CNN2D:
        settings |= {"as_published": True, "scales": IMAGE[0]}
    with running(options.device, options.seed) as (device, rng):
        train, *held = paper_split(data, rng)
        epochs = min(max(ceil(_PICTURES / (len(train) * channels)), _FEWEST_EPOCHS), _MOST_EPOCHS)
        usual = Schedule(epochs, max(BATCH_SIZE // channels, BATCH_SIZE // 2), LEARNING_RATE)
        network = build(settings)
        curves = train_classifier(
            network.to(device),
            train.inputs.x,
            train.y,
            Schedule.of(usual, options),
            rng,
            augment=None if published else without_top_scales,
            validation=held[0] if held else None,
        )
        arrays = to_arrays(network) | training_range(network, train.inputs.x, train.y, rng)
    if held:
        said = probabilities(network, held[1].inputs.x).argmax(axis=1)
        confusion = confusion_matrix(held[1].y, said, classes)
        settings["test"] = confusion.tolist()
        accuracy = confusion.trace() / confusion.sum()
        note(f"split 80/10/10 by group; accuracy on the last tenth: {accuracy:.1%}")
    return Fitted("cnn2d", settings, arrays, curves)


def stored_front(front: Front, settings: Mapping[str, Any]) -> Fitted:
    """A `new_front` alone, as `frozen` reads it."""
    arrays = {_FRONT + name: array for name, array in to_arrays(front).items()}
    return Fitted("cnn2d", dict(settings), arrays)


def frozen(fitted: Fitted) -> Callable[[np.ndarray], np.ndarray]:
    """`Front` as a function of arrays, for any number of channels."""
    with seeded(0):
        front = new_front(fitted.settings)
    load_arrays(front, {name.removeprefix(_FRONT): a for name, a in fitted.arrays.items()})
    return partial(_activations, front.eval())


@torch.no_grad()
def _activations(front: Front, x: np.ndarray) -> np.ndarray:
    return front(as_input(x, front)).numpy()
