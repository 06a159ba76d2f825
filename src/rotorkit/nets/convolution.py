"""A strided 1D convolution that trains several times faster than ``nn.Conv1d`` on a CPU.

Signals are (rows, time, channels) and kernels (taps, channels, filters). In that layout phases
and tiles are views, and every stage is a matrix product that autograd can differentiate.
`rotorkit.nets.tiling` has the method, and chooses between it and the direct product.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from rotorkit.nets.tiling import Geometry, Tiling, plan

_LANES = 16  # a matrix product is quicker when its columns fill whole vector registers


class Convolution(nn.Module):
    """(rows, time, channels) to (rows, ⌈time / stride⌉, filters), with "same" padding."""

    def __init__(self, channels: int, filters: int, kernel: int, stride: int) -> None:
        super().__init__()
        bound = (channels * kernel) ** -0.5  # as nn.Conv1d starts
        self.weight = nn.Parameter(torch.empty(kernel, channels, filters).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(filters).uniform_(-bound, bound))
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        kernel, channels, filters = self.weight.shape
        shape = Geometry(x.shape[1], kernel, self.stride)
        live = shape.live_taps
        taps = self.weight if len(live) == kernel else self.weight[live.start : live.stop]
        if x.device.type != "cpu":
            return convolve_plain(x, taps, self.bias, shape)
        tiling, _ = plan(shape, len(x), channels, filters)
        if tiling is None:
            return convolve_direct(x, taps, self.bias, shape)
        return convolve_tiled(x, taps, self.bias, tiling)


def convolve_plain(x: Tensor, taps: Tensor, bias: Tensor, shape: Geometry) -> Tensor:
    """The library's convolution, which is the fast one on a GPU."""
    padded = _pad_for_patches(x, shape).transpose(1, 2)
    return functional.conv1d(padded, taps.permute(2, 1, 0), bias, shape.stride).transpose(1, 2)


def convolve_direct(x: Tensor, taps: Tensor, bias: Tensor, shape: Geometry) -> Tensor:
    """One product of all input patches with the taps."""
    count, channels, filters = taps.shape
    flat = _pad_for_patches(x, shape).flatten(1)
    patches = flat.unfold(1, count * channels, shape.stride * channels)
    product = torch.addmm(bias, patches.flatten(0, 1), taps.flatten(0, 1))
    return product.view(len(x), shape.outputs, filters)


def convolve_tiled(x: Tensor, taps: Tensor, bias: Tensor, tiling: Tiling) -> Tensor:
    """Overlap-add in the frequency domain."""
    shape, rows = tiling.geometry, len(x)
    count, channels, wanted = taps.shape
    filters = wanted + -wanted % _LANES
    phases, pieces = shape.stride * channels, rows * tiling.tiles
    analysis, kernel_analysis, synthesis, positions = _constants(tiling, x.dtype)

    x = _pad(x, shape.lead % shape.stride, tiling.tiles * tiling.hop * shape.stride)
    taps = _zeros_around(taps, (0, filters - wanted, 0, 0, 0, -count % shape.stride))
    spectra = _each(analysis, x.reshape(pieces, tiling.hop, phases))
    gains = _each(kernel_analysis, taps.reshape(-1, phases, filters).transpose(0, 1))
    products = spectra.transpose(0, 1).bmm(gains.transpose(0, 1))
    y = _each(synthesis, products.transpose(0, 1)).view(rows, -1, filters)
    if tiling.tiles > 1:
        full = x.new_zeros(rows, (tiling.tiles - 1) * tiling.hop + len(tiling.kept), filters)
        y = full.index_add_(1, positions, y).narrow(1, shape.first_output, shape.outputs)
    return y[..., :wanted] + bias


def _each(transform: Tensor, matrices: Tensor) -> Tensor:
    """``transform @ matrices``, without the copies that ``matmul`` makes to fold them into one."""
    return transform.expand(len(matrices), -1, -1).bmm(matrices)


@lru_cache(maxsize=64)
def _constants(tiling: Tiling, dtype: torch.dtype) -> tuple[Tensor, ...]:
    """The three transforms, and where each sample of each tile lands in the full convolution."""
    with torch.inference_mode(False):  # cached tensors must be fit for a later backward pass
        starts = tiling.hop * torch.arange(tiling.tiles)
        positions = (starts[:, None] + torch.arange(len(tiling.kept))).flatten()
        return *(torch.tensor(m, dtype=dtype).contiguous() for m in tiling.matrices()), positions


def _pad_for_patches(x: Tensor, shape: Geometry) -> Tensor:
    return _pad(x, shape.lead, (shape.outputs - 1) * shape.stride + len(shape.live_taps))


def _pad(x: Tensor, before: int, size: int) -> Tensor:
    """Put zeros before signals, then pad or cut their end to ``size``."""
    return _zeros_around(x, (0, 0, before, size - before - x.shape[1]))


def _zeros_around(x: Tensor, widths: tuple[int, ...]) -> Tensor:
    """``functional.pad``, which would copy even when it adds nothing."""
    return functional.pad(x, widths) if any(widths) else x
