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


def entry_norms(encoder: nn.Module) -> list[nn.BatchNorm1d | nn.BatchNorm2d]:
    """The batch norms that the input reaches first: one, and the ``level_norm`` if there is one."""
    layers = norm_layers(encoder)
    return [layers[0], *(n for n in layers[1:] if n is getattr(encoder, "level_norm", None))]


def row_moments(encoder: nn.Module, x: Rows) -> np.ndarray:
    """Each row's mean and log standard deviation at the entry norms, as (rows, 2, filters)."""
    found: dict[nn.Module, list[Tensor]] = {layer: [] for layer in entry_norms(encoder)}
    sizes: list[int] = []

    def measure(layer: nn.Module, arguments: tuple[Tensor]) -> None:
        cells = arguments[0].movedim(1, -1)
        cells = cells.reshape(sizes[-1], -1, cells.shape[-1])
        mean = cells.mean(dim=1, keepdim=True)
        variance = (cells - mean).square_().mean(dim=1)
        found[layer].append(torch.stack([mean[:, 0], (variance + 1e-12).log() / 2], dim=1))

    hooks = [layer.register_forward_pre_hook(measure) for layer in found]
    hooks.append(encoder.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0]))))
    outputs(encoder, x)
    for hook in hooks:
        hook.remove()
    return torch.cat([torch.cat(parts) for parts in found.values()], dim=2).cpu().numpy()


def correct_shift(network: Network, source: Weighted, target: Weighted) -> None:
    """Change the entry norms so that the target's mean moments pass as the source's did."""
    (source_mean, source_log), (target_mean, target_log) = (
        as_input(np.average(moments, axis=0, weights=weights), network)
        for moments, weights in (source, target)
    )
    gain, start = (target_log - source_log).exp(), 0
    for norm in entry_norms(network.encoder):
        own = slice(start, start := start + norm.num_features)
        assert norm.running_mean is not None and norm.running_var is not None
        norm.running_mean = target_mean[own] + (norm.running_mean - source_mean[own]) * gain[own]
        norm.running_var = norm.running_var * gain[own] ** 2
