"""The learner behind ``cnn1d``, ``go-cnn1d`` and the networks that a search finds."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from rotorkit.data.model import Fitted
from rotorkit.data.rows import Rows, blocks, held
from rotorkit.learn.interface import Labelled, Training
from rotorkit.nets.architecture import PRESETS, Architecture
from rotorkit.nets.devices import running
from rotorkit.nets.encoder1d import WaveformEncoder
from rotorkit.nets.network import Network, to_arrays
from rotorkit.nets.network import embed as embed
from rotorkit.nets.novelty import score as score
from rotorkit.nets.novelty import training_range
from rotorkit.nets.trainer import EpochCallback, Schedule, train_classifier


def build(settings: Mapping[str, Any]) -> Network:
    """An untrained network for an ``architecture``, ``channels``, ``samples`` and ``classes``."""
    architecture = Architecture.from_json(settings["architecture"])
    widths = (architecture.embedding_size(settings["samples"]), *architecture.dense)
    head = nn.Sequential(nn.Dropout(architecture.dropout))
    for inputs, outputs in pairwise(widths):
        head.extend([nn.Linear(inputs, outputs), nn.ReLU()])
    head.append(nn.Linear(widths[-1], settings["classes"]))
    return Network(WaveformEncoder(architecture, settings["channels"]), head)


def channel_scale(x: Rows) -> np.ndarray:
    """The RMS of each channel about its windows' means, or 1 where that is 0."""
    power = sum(block.var(axis=2, dtype=np.float64).sum(axis=0) for block in blocks(x)) / len(x)
    return np.sqrt(np.where(power > 0, power, 1))


def fit(
    data: Labelled,
    options: Training,
    validation: Labelled | None = None,
    on_epoch: EpochCallback | None = None,
) -> Fitted:
    """Train on windows (rows, channels, time). With ``on_epoch`` there is no progress bar."""
    searched = options.architecture
    architecture = Architecture.from_json(searched) if searched else PRESETS[options.model]
    architecture = replace(architecture, **options.schedule)
    x = held(data.inputs.x)
    settings = {
        "architecture": architecture.to_json(),
        "channels": x.shape[1],
        "samples": x.shape[2],
        "classes": len(data.classes),
    }
    with running(options.device, options.seed) as (device, rng):
        network = build(settings)
        network.get_buffer("encoder.scale").copy_(torch.from_numpy(channel_scale(x)))
        curves = train_classifier(
            network.to(device),
            x,
            data.y,
            Schedule.of(architecture, options),
            rng,
            validation=validation,
            on_epoch=on_epoch,
        )
        arrays = to_arrays(network) | training_range(network, x, data.y, rng)
    return Fitted("cnn1d", settings, arrays, curves)
