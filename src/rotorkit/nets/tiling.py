"""How to compute one strided convolution cheaply: its geometry, a cost model and the matrices.

A convolution with stride s over C channels is a convolution with stride 1 over s·C channels
(its *phases*) and a kernel s times shorter. Cut the input into tiles, and each tile is

    y = S · [(A x) ∘ (G w)]

where A and G are discrete Fourier transforms, ∘ is one matrix product over channels at each
frequency, and S is the inverse transform. A complex product takes three real ones (Gauss), so all
three matrices are real. Overlapping tails of neighbouring tiles are added. No torch is needed here.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

# Writing a number to memory and reading it back takes as long as about this many multiply-adds.
MEMORY_COST = 24


@dataclass(frozen=True)
class Geometry:
    """A convolution with "same" padding: y[t] = Σ_k w[k] · x[t·stride + k − padding]."""

    length: int
    kernel: int
    stride: int

    @property
    def outputs(self) -> int:
        """The length of the result."""
        return ceil(self.length / self.stride)

    @property
    def padding(self) -> int:
        """Zeros before the first sample. An odd one goes after the last."""
        return max((self.outputs - 1) * self.stride + self.kernel - self.length, 0) // 2

    @property
    def live_taps(self) -> range:
        """The taps that ever meet a sample. The others only meet padding."""
        first = max(self.padding - (self.outputs - 1) * self.stride, 0)
        return range(first, min(self.kernel, self.length + self.padding))

    @property
    def lead(self) -> int:
        """Zeros before the first sample, once the dead taps are dropped."""
        return self.padding - self.live_taps.start

    @property
    def phase_taps(self) -> int:
        """The length of the kernel of one phase."""
        return ceil(len(self.live_taps) / self.stride)

    @property
    def first_output(self) -> int:
        """Where the result starts within the full convolution of the phases."""
        return self.phase_taps - 1 - self.lead // self.stride


@dataclass(frozen=True)
class Tiling:
    """A convolution cut into ``tiles`` equal pieces, each transformed on its own."""

    geometry: Geometry
    tiles: int

    @property
    def hop(self) -> int:
        """Samples of each phase in one tile."""
        shape = self.geometry
        return ceil((shape.length + shape.lead % shape.stride) / (shape.stride * self.tiles))

    @property
    def kept(self) -> range:
        """The samples of a tile's full convolution that are needed."""
        shape = self.geometry
        if self.tiles == 1:
            return range(shape.first_output, shape.first_output + shape.outputs)
        return range(self.hop + shape.phase_taps - 1)

    @property
    def period(self) -> int:
        """The shortest transform that wraps nothing on to the kept samples."""
        return max(self.kept.stop, self.hop + self.geometry.phase_taps - 1 - self.kept.start)

    @property
    def products(self) -> int:
        """Real products for a tile: three at each complex frequency, one at each real one."""
        return self.period + (self.period - 1) // 2

    def matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A (products, hop), G (products, phase taps) and S (kept, products), in float64."""
        period = self.period
        real = np.array([0] if period % 2 else [0, period // 2])
        paired = np.arange(1, (period + 1) // 2)

        def waves(bins: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            angle = 2 * np.pi / period * np.outer(bins, times)
            return np.cos(angle), np.sin(angle)

        def analysis(times: np.ndarray) -> np.ndarray:
            cos, sin = waves(paired, times)
            return np.vstack([waves(real, times)[0], cos, -sin, cos - sin])

        kept = np.array(self.kept)
        cos, sin = waves(paired, kept)
        synthesis = np.vstack([waves(real, kept)[0], 2 * (cos + sin), 2 * (sin - cos), -2 * sin])
        reversed_taps = np.arange(self.geometry.phase_taps)[::-1]
        return analysis(np.arange(self.hop)), analysis(reversed_taps), synthesis.T / period

    def cost(self, rows: int, channels: int, filters: int) -> float:
        """Multiply-adds of the forward pass, with memory traffic priced in."""
        phases = channels * self.geometry.stride
        per_tile = (
            phases * (self.hop + MEMORY_COST)
            + phases * filters
            + filters * (len(self.kept) + 2 * MEMORY_COST)
        )
        kernel = phases * filters * (self.geometry.phase_taps + 2 * MEMORY_COST)
        return self.products * (rows * self.tiles * per_tile + kernel)


def direct_cost(shape: Geometry, rows: int, channels: int, filters: int) -> float:
    """Multiply-adds of the forward pass as one product of patches and taps, priced likewise."""
    return rows * shape.outputs * len(shape.live_taps) * channels * (filters + MEMORY_COST)


@lru_cache(maxsize=1024)
def plan(shape: Geometry, rows: int, channels: int, filters: int) -> tuple[Tiling | None, float]:
    """The cheapest tiling, or None where the direct product is cheaper still, and its cost."""
    options: list[tuple[Tiling | None, float]] = [
        (None, direct_cost(shape, rows, channels, filters))
    ]
    for tiles in sorted({ceil(shape.outputs / hop) for hop in range(4, 512)}):
        tiling = Tiling(shape, tiles)
        padded = tiling.hop * tiles * shape.stride != shape.length
        copy = padded * rows * shape.length * channels * MEMORY_COST
        options.append((tiling, tiling.cost(rows, channels, filters) + copy))
    return min(options, key=lambda option: option[1])
