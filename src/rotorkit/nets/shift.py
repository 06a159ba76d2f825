"""The first-order effect of a new speed on a network: a gain and an offset at each first filter.

Re-measuring every batch norm on the target (AdaBN) stretches a pool of one class until it looks
like all of them. These moments are taken within each row, so correcting them only moves the pool.
"""

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.data.rows import Rows
from rotorkit.nets.network import Network, as_input, norm_layers, outputs

#: The result of `row_moments`, and a weight for each row.
Weighted = tuple[np.ndarray, np.ndarray]

QUIETEST = 1e-6  # of a filter's usual variance; keeps the logarithm of a silent one finite


def entry_norm(encoder: nn.Module) -> nn.BatchNorm1d | nn.BatchNorm2d:
    """The batch norm that amplitude reaches first.

    An encoder that takes the level out of its input marks where it returns by ``affine=False``.
    """
    layers = norm_layers(encoder)
    return next((layer for layer in layers if not layer.affine), layers[0])


def row_moments(encoder: nn.Module, x: Rows) -> np.ndarray:
    """Each row's mean and log standard deviation at the entry norm, as (rows, 2, filters).

    A filter with one value in a row is a log level already: it is the mean, and nothing deviates.
    """
    found: list[Tensor] = []
    sizes: list[int] = []

    def measure(layer: nn.Module, arguments: tuple[Tensor]) -> None:
        cells = arguments[0].movedim(1, -1)
        cells = cells.reshape(sizes[-1], -1, cells.shape[-1])
        mean = cells.mean(dim=1, keepdim=True)
        floor = QUIETEST * layer.get_buffer("running_var") + 1e-20
        variance = (cells - mean).square_().mean(dim=1) + floor
        found.append(torch.stack([mean[:, 0], variance.log() / 2], dim=1))

    with (
        encoder.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0]))),
        entry_norm(encoder).register_forward_pre_hook(measure),
    ):
        outputs(encoder, x)
    return torch.cat(found).cpu().numpy()


def correct_shift(network: Network, source: Weighted, target: Weighted) -> None:
    """Change the entry norm so that the target's mean moments pass as the source's did."""
    (source_mean, source_log), (target_mean, target_log) = (
        as_input(np.average(moments, axis=0, weights=weights), network)
        for moments, weights in (source, target)
    )
    norm, gain = entry_norm(network.encoder), (target_log - source_log).exp()
    norm.get_buffer("running_mean").sub_(source_mean).mul_(gain).add_(target_mean)
    norm.get_buffer("running_var").mul_(gain**2)
