"""Five convolution blocks that read the scalogram of each channel on its own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

FILTERS = (8, 16, 32, 64, 184)
#: Max pooling over (scales, time) in blocks 1, 2 and 4.
POOLS = ((2, 2), (2, 4), None, (2, 8), None)
SCALES_PER_BAND = 8  # what the three poolings leave as one row
IMAGE = (96, 128)  # the size to which the paper's network brings any scalogram
FLOOR = 1e-3  # of a picture's RMS; missing and silent cells read as this


def band_count(scales: int) -> int:
    """The rows left of ``scales`` after the last pooling."""
    return -(-scales // SCALES_PER_BAND)


def levels(magnitude: Tensor) -> tuple[Tensor, Tensor]:
    """Split magnitudes (..., scales, time), NaN where missing, into a shape and a level.

    Returns ``ln(magnitude / RMS + FLOOR)`` and ``ln RMS`` (..., 1, 1). The first is the same in
    any unit, so a network can cross machines; the second keeps the amplitude.
    """
    present = magnitude[..., :1].isfinite().sum(dim=(-2, -1), keepdim=True) * magnitude.shape[-1]
    magnitude = magnitude.nan_to_num(0.0)
    peak = magnitude.amax(dim=(-2, -1), keepdim=True).clamp(min=1e-30)
    magnitude /= peak  # or the squares of nanometres, in metres, would underflow
    norm = torch.linalg.vector_norm(magnitude, dim=(-2, -1), keepdim=True).clamp(min=1)
    rms = norm / present.clamp(min=1).sqrt()
    return magnitude.div_(rms).add_(FLOOR).log_(), (rms * peak).log()


class Block(nn.Module):
    """3 × 3 convolution, batch norm, ReLU and, optionally, max pooling."""

    def __init__(self, inputs: int, outputs: int, pool: tuple[int, int] | None) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norm, self.pool = nn.BatchNorm2d(outputs), pool

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.convolution(x))
        if self.pool:  # ReLU and a maximum commute, and the pooled picture is the smaller
            x = functional.max_pool2d(x, self.pool, ceil_mode=True)
        return x.relu_()


class Front(nn.Module):
    """The first four blocks, which see only a picture's shape: the part that crosses machines."""

    def __init__(self, filters: Sequence[int] = FILTERS) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*map(Block, (1, *filters), filters[:-1], POOLS))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def maps(self, x: Tensor) -> Tensor:
        """The last pooling layer's output and, as one more filter, each band's log amplitude.

        Maps (rows, channels, scales, time) to (rows · channels, filters + 1, bands, time / 64).
        """
        shape, level = levels(x.flatten(0, 1)[:, None])
        by_scale = shape.mean(dim=-1, keepdim=True) + level
        bands = functional.avg_pool2d(by_scale, (SCALES_PER_BAND, 1), ceil_mode=True)
        activations = self.blocks(shape.mul_(0.5).add_(1.5))
        return torch.cat([activations, bands.expand(-1, -1, -1, activations.shape[-1])], dim=1)

    def forward(self, x: Tensor) -> Tensor:
        """`maps` averaged over time: (rows, channels, filters + 1, bands)."""
        return self.maps(x).mean(dim=-1).unflatten(0, x.shape[:2])


class PaperFront(Front):
    """The same blocks as the paper uses them: on an image that spans its own range, and no more."""

    def maps(self, x: Tensor) -> Tensor:
        image = functional.interpolate(x.flatten(0, 1)[:, None].nan_to_num(0.0), IMAGE, mode="area")
        return self.blocks(image / image.amax(dim=(-2, -1), keepdim=True).clamp(min=1e-30))

    def forward(self, x: Tensor) -> Tensor:
        """The whole of the last pooling layer: (rows, channels, features)."""
        return self.maps(x).flatten(1).unflatten(0, x.shape[:2])


class ScalogramEncoder(nn.Module):
    """Maps scalograms (rows, channels, scales, time) to (rows, channels · filters · bands)."""

    def __init__(self, front: Front, filters: Sequence[int] = FILTERS) -> None:
        super().__init__()
        self.front, has_levels = front, not isinstance(front, PaperFront)
        maps = filters[-2] + has_levels  # levels lie far from zero, so they need a norm
        self.norm = nn.BatchNorm2d(maps, affine=False) if has_levels else nn.Identity()
        self.last = Block(maps, filters[-1], POOLS[-1])

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.norm(self.front.maps(x))).mean(dim=-1).reshape(len(x), -1)
