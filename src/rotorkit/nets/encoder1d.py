"""The convolutional encoder of waveforms."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rotorkit.nets.architecture import Architecture, ConvBlock
from rotorkit.nets.convolution import Convolution

LEVEL_FLOOR = 1e-2  # keeps the logarithm of a silent filter finite


class Block(nn.Module):
    """Convolution, batch norm, ReLU and max pooling, on (rows, time, channels)."""

    def __init__(self, channels: int, block: ConvBlock) -> None:
        super().__init__()
        self.convolution = Convolution(channels, block.filters, block.kernel, block.stride)
        self.norm = nn.BatchNorm1d(block.filters)
        self.pool = block.pool

    def forward(self, x: Tensor) -> Tensor:
        rows = len(x)
        x = self.norm(self.convolution(x).flatten(0, 1))
        if self.pool == 1:
            return x.relu_().unflatten(0, (rows, -1))
        # As a channels-last image, pooling is vectorised. It commutes with ReLU, so it goes first.
        image = x.unflatten(0, (rows, 1, -1)).permute(0, 3, 1, 2)
        return functional.max_pool2d(image, (1, self.pool)).relu()[:, :, 0].transpose(1, 2)


class WaveformEncoder(nn.Module):
    """(rows, channels, time) to (rows, features).

    Each window loses its offset and is divided by ``scale``, one number per channel that is
    measured on the training set. Windows are not scaled one by one: amplitude carries severity.
    """

    scale: Tensor

    def __init__(self, architecture: Architecture, channels: int) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(channels))
        widths = [channels, *(block.filters for block in architecture.blocks)]
        self.blocks = nn.Sequential(*map(Block, widths, architecture.blocks))
        self.readout = architecture.readout

    def forward(self, x: Tensor) -> Tensor:
        x = (x - x.mean(dim=2, keepdim=True)) / self.scale[:, None]
        x = x.transpose(1, 2).contiguous()
        if self.readout == "flatten":
            return self.blocks(x).flatten(1)
        means = []
        for block in self.blocks:
            x = block(x)
            means.append(x.mean(dim=1))
        return (torch.cat(means, dim=1) + LEVEL_FLOOR).log()
