"""Small problems with known answers for the networks."""

import numpy as np

from rotorkit.learn.interface import Labelled, Unlabelled
from rotorkit.nets.architecture import Architecture, ConvBlock

CLASSES = ("healthy", "light", "medium", "heavy")
SMALL = Architecture((ConvBlock(8, 16, 4),), (), 0.0, 20, 32, 5e-2, "level")


def labelled(x, y, classes=CLASSES, rows_per_take=1):
    take, rpm = np.arange(len(y)) // rows_per_take, np.full(len(y), 1500.0)
    return Labelled(Unlabelled(x.astype(np.float32), rpm, take), y, classes, take)


def tones(counts, seed, gain=1.0):
    """A noisy tone whose amplitude doubles from class to class: only amplitude tells them apart."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(counts)), counts)
    phase = rng.uniform(0, 2 * np.pi, (len(y), 1, 1))
    x = np.sin(0.4 * np.arange(128) + phase) + 0.2 * rng.normal(size=(len(y), 1, 128))
    return labelled(gain * 2.0 ** y[:, None, None] * x, y, CLASSES[: len(counts)])
