"""Descriptions of 1D networks, with their size and cost. Importing this does not import torch."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, Literal, Self

from rotorkit.errors import RotorkitError
from rotorkit.nets.tiling import MEMORY_COST, Geometry, plan


@dataclass(frozen=True)
class ConvBlock:
    """Convolution with "same" padding, batch norm, ReLU, and max pooling with stride ``pool``."""

    filters: int
    kernel: int
    stride: int = 1
    pool: int = 1


@dataclass(frozen=True)
class Architecture:
    """Convolution blocks, a readout, dropout, dense ReLU layers, and how long to train them.

    The readout ``flatten`` keeps every time step of the last block. ``level`` keeps the logarithm
    of the mean over time of every filter in every block. That hardly depends on where in a
    revolution a window starts, and turns a change of gain into an offset.
    """

    blocks: tuple[ConvBlock, ...]
    dense: tuple[int, ...]
    dropout: float
    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    readout: Literal["flatten", "level"] = "flatten"

    def __post_init__(self) -> None:
        counts = [count for block in self.blocks for count in asdict(block).values()]
        counts += [*self.dense, self.epochs, self.batch_size - 1, len(self.blocks)]
        if not (
            all(isinstance(count, int) and count >= 1 for count in counts)
            and 0 <= self.dropout < 1
            and self.learning_rate > 0
            and self.readout in ("flatten", "level")
        ):
            raise RotorkitError(
                f"not a valid network: {self}. Sizes and epochs must be whole numbers from 1, the "
                "batch at least 2, dropout from 0 to below 1, and the readout flatten or level"
            )

    def to_json(self) -> dict[str, Any]:
        """Plain lists, numbers and strings."""
        lists = {"blocks": [asdict(block) for block in self.blocks], "dense": list(self.dense)}
        return asdict(self) | lists

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`."""
        try:
            blocks = tuple(ConvBlock(**block) for block in fields["blocks"])
            return cls(**{**fields, "blocks": blocks, "dense": tuple(fields["dense"])})
        except (KeyError, TypeError) as error:
            raise RotorkitError(f"not the description of a network ({error})") from error

    @property
    def shortest_input(self) -> int:
        """The fewest samples that leave one time step after the last block."""
        length = 1
        for block in reversed(self.blocks):
            length = (length * block.pool - 1) * block.stride + 1
        return length

    def fits(self, length: int) -> bool:
        """Whether windows of ``length`` samples are long enough."""
        return length >= self.shortest_input

    def embedding_size(self, length: int) -> int:
        """The width of the encoder's output."""
        *_, (block, _, shape) = self._layers(1, length)
        if self.readout == "level":
            return sum(block.filters for block in self.blocks)
        return block.filters * (shape.outputs // block.pool)

    def parameter_count(self, channels: int, length: int, classes: int) -> int:
        """Trainable numbers: weights, biases, and batch norm's scales and offsets."""
        convolutions = sum(
            block.filters * (inputs * block.kernel + 3)
            for block, inputs, _ in self._layers(channels, length)
        )
        widths = (self.embedding_size(length), *self.dense, classes)
        return convolutions + sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))

    def cost(self, channels: int, length: int, classes: int) -> float:
        """The work of training on one window once, in multiply-adds; roughly proportional to time.

        A whole training costs ``cost * rows * epochs``.
        """
        step = 3 * MEMORY_COST * self.parameter_count(channels, length, classes)  # the optimiser
        for block, inputs, shape in self._layers(channels, length):
            step += 3 * round(plan(shape, self.batch_size, inputs, block.filters)[1])
            step += 6 * MEMORY_COST * self.batch_size * shape.outputs * block.filters
        return step / self.batch_size

    def _layers(self, channels: int, length: int) -> Iterator[tuple[ConvBlock, int, Geometry]]:
        """Each block, with the channels and the geometry of its input."""
        if not self.fits(length):
            raise RotorkitError(
                f"this network needs windows of at least {self.shortest_input} samples, and these "
                f"have {length}; segment with a larger `samples=`"
            )
        for block in self.blocks:
            shape = Geometry(length, block.kernel, block.stride)
            yield block, channels, shape
            channels, length = block.filters, shape.outputs // block.pool


@dataclass(frozen=True)
class SpectralArchitecture:
    """A convolution and a dense layer on log spectra, and how to train them.

    ``orders``, ``hertz`` and ``envelope`` multiply each spectrum's usual weight. ``sparsity``
    weighs the group lasso, and ``noise`` multiplies the scatter that is added in training.
    """

    filters: int = 4
    kernel: int = 3
    units: int = 64
    orders: float = 1.0
    hertz: float = 1.0
    envelope: float = 1.0
    sparsity: float = 3e-4
    noise: float = 1.0
    epochs: int = 40
    batch_size: int = 64
    learning_rate: float = 1e-2

    def to_json(self) -> dict[str, Any]:
        """Plain numbers."""
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`."""
        try:
            return cls(**fields)
        except TypeError as error:
            raise RotorkitError(f"not the description of a network ({error})") from error

    def emphasis(self, spectrum: str) -> float:
        """The factor for the spectrum with this name in ``dsp.log_spectra``."""
        return {"band": self.hertz, "envelope": self.envelope}.get(spectrum, self.orders)

    def parameter_count(self, features: int, classes: int) -> int:
        """Trainable numbers."""
        convolution = self.filters * (self.kernel + 2) + 1
        return convolution + (features + 1) * self.units + (self.units + 1) * classes

    def cost(self, features: int, classes: int) -> float:
        """The work of training on one row once, in the unit of `Architecture.cost`."""
        step = 6 * MEMORY_COST * self.parameter_count(features, classes) / self.batch_size
        return step + 3 * features * (self.units + (self.filters + self.kernel) * 8 * MEMORY_COST)


SPECTRAL_CNN = SpectralArchitecture()
PRESETS = {
    "cnn1d": Architecture(
        blocks=(ConvBlock(96, 128, 32), ConvBlock(16, 32, 4)),
        dense=(),
        dropout=0.1,
        epochs=20,
        batch_size=32,
        learning_rate=1e-2,
        readout="level",
    ),
    # Table 4 of the crack paper (Machines 14(1), 17).
    "go-cnn1d": Architecture(
        blocks=(
            ConvBlock(197, 41, 4, 1),
            ConvBlock(73, 22, 2, 1),
            ConvBlock(151, 90, 2, 2),
            ConvBlock(95, 75, 4, 2),
            ConvBlock(68, 91, 5, 2),
        ),
        dense=(204, 321),
        dropout=0.705,
        epochs=61,
        batch_size=12,
    ),
}
