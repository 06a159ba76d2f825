"""The learner behind ``spectral-cnn``: a small network on log spectra.

A change of speed adds much the same offset to every window's log spectra. The first layer takes
off the mean, and adaptation measures that mean again.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.data.model import Fitted
from rotorkit.data.rows import held, take_rows
from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Labelled, Training
from rotorkit.nets.architecture import SPECTRAL_CNN, SpectralArchitecture
from rotorkit.nets.batches import balancing_weights, draw_rows
from rotorkit.nets.convolution import Convolution
from rotorkit.nets.devices import running
from rotorkit.nets.network import Network, as_input, to_arrays
from rotorkit.nets.network import embed as embed
from rotorkit.nets.novelty import score as score
from rotorkit.nets.novelty import training_range
from rotorkit.nets.trainer import EpochCallback, Schedule, train_classifier

SMOOTHING = 0.1
STATISTICS_ROWS = 4096
_FLAT = 1e4  # added to batch norm's variance, so that it centres a spectrum without rescaling it
#: Brings each spectrum's telling differences to a like size.
_WEIGHTS = {"harmonic": 11.0, "order": 3.0, "band": 4.0, "envelope": 30.0}
_HIGH_ORDERS = 0.1  # of the weight of the low ones


class SpectrumEncoder(nn.Module):
    """Weighted and centred spectra, a residual convolution along them, and one dense layer."""

    mean: Tensor
    weight: Tensor

    def __init__(self, architecture: SpectralArchitecture, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("weight", torch.ones(features))
        self.norm = nn.BatchNorm1d(features, eps=_FLAT, affine=False)
        self.convolution = Convolution(1, architecture.filters, architecture.kernel, 1)
        self.merge = nn.Linear(architecture.filters, 1)
        self.dense = nn.Linear(features, architecture.units)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm((x - self.mean).nan_to_num(0.0) * self.weight) * _FLAT**0.5
        x = x + self.merge(self.convolution(x[..., None]).relu())[..., 0]
        return self.dense(x).relu()


def build(settings: Mapping[str, Any]) -> Network:
    """An untrained network for an ``architecture``, ``features`` and ``classes``."""
    architecture = SpectralArchitecture.from_json(settings["architecture"])
    encoder = SpectrumEncoder(architecture, settings["features"])
    return Network(encoder, nn.Linear(architecture.units, settings["classes"]))


def prior_weights(names: np.ndarray, architecture: SpectralArchitecture) -> np.ndarray:
    """Each feature's weight by its name. Orders above 2X fade, as they cross more resonances."""
    weights = []
    for name in names:
        *_, spectrum, place = f".{name}".split(".")
        by_order = spectrum in ("harmonic", "order")
        if spectrum not in _WEIGHTS or (by_order and not place.endswith("%")):
            raise RotorkitError(
                f"spectral-cnn takes log spectra, and {name!r} is another feature; give the "
                "recordings, or features made with `set=spectra`"
            )
        fading = max(1 / (1 + (float(place[:-1]) / 200) ** 4), _HIGH_ORDERS) if by_order else 1
        weights.append(_WEIGHTS[spectrum] * architecture.emphasis(spectrum) * fading)
    return np.array(weights)


def class_statistics(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's mean, its deviation within classes, and the share of variance between them."""
    known = np.isfinite(x)
    mean = np.nansum(x, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, x - mean, 0)
    within = sum(centred[y == label].var(axis=0) * np.mean(y == label) for label in np.unique(y))
    total = centred.var(axis=0)
    return mean, np.sqrt(within), (total - within) / np.maximum(total, 1e-12)


def fit(
    data: Labelled,
    options: Training,
    validation: Labelled | None = None,
    on_epoch: EpochCallback | None = None,
) -> Fitted:
    """Train on log spectra (rows, features). With ``on_epoch`` there is no progress bar.

    Three things keep it from learning single recordings by heart: a feature counts as far as it
    tells classes apart, each gets noise (its own scatter, and more if its weight is low), and a
    group lasso drops whole features.
    """
    searched = options.architecture
    architecture = SpectralArchitecture.from_json(searched) if searched else SPECTRAL_CNN
    architecture = replace(architecture, **options.schedule)
    x, prior = held(data.inputs.x), prior_weights(data.inputs.axes["feature"], architecture)
    settings = {
        "architecture": architecture.to_json(),
        "features": x.shape[1],
        "classes": len(data.classes),
    }
    with running(options.device, options.seed) as (device, rng):
        rows = np.sort(draw_rows(balancing_weights(data.y), STATISTICS_ROWS, rng))
        rows = np.unique(rows) if len(x) > STATISTICS_ROWS else np.arange(len(x))
        mean, scatter, between = class_statistics(np.asarray(take_rows(x, rows)), data.y[rows])
        network = build(settings).to(device)
        network.get_buffer("encoder.mean").copy_(as_input(mean, network))
        network.get_buffer("encoder.weight").copy_(as_input(prior * between, network))
        noise = as_input(architecture.noise * np.hypot(scatter, 1 / prior), network)
        dense = network.get_parameter("encoder.dense.weight")
        curves = train_classifier(
            network,
            x,
            data.y,
            Schedule.of(architecture, options, SMOOTHING),
            rng,
            augment=lambda batch: batch + noise * torch.randn_like(batch),
            penalty=lambda: architecture.sparsity * dense.norm(dim=0).sum(),
            validation=validation,
            on_epoch=on_epoch,
        )
        arrays = to_arrays(network) | training_range(network, x, data.y, rng)
    return Fitted("spectral_cnn", settings, arrays, curves)
