"""An encoder with a classifier on top: running it, seeding it, and storing it as plain arrays."""

from collections.abc import Iterable, Mapping
from importlib import import_module

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.data.model import Fitted
from rotorkit.data.rows import Rows, blocks
from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Unlabelled
from rotorkit.nets.devices import CPU, seeded

NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


class Network(nn.Module):
    """``encoder`` maps model inputs to (rows, features), and ``head`` those to class logits."""

    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.encoder(x))


def as_input(x: np.ndarray, module: nn.Module) -> Tensor:
    """A float32 copy of ``x`` on the device of ``module``."""
    return torch.from_numpy(np.array(x, np.float32)).to(next(module.parameters()).device)


@torch.no_grad()
def outputs(module: nn.Module, x: Rows) -> Tensor:
    """Apply ``module`` in evaluation mode to all rows, a few at a time."""
    module.eval()
    parts = (part for block in blocks(x) for part in as_input(block, module).split(32))
    return torch.cat([module(part) for part in parts])


def probabilities(network: nn.Module, x: Rows) -> np.ndarray:
    """Class probabilities (rows, classes)."""
    return outputs(network, x).double().softmax(dim=1).cpu().numpy()


def embeddings(network: Network, x: Rows) -> np.ndarray:
    """The encoder's outputs (rows, features)."""
    return outputs(network.encoder, x).cpu().numpy()


def norm_layers(module: nn.Module) -> list[nn.BatchNorm1d | nn.BatchNorm2d]:
    """The batch norm layers, in order."""
    return [layer for layer in module.modules() if isinstance(layer, NORMS)]


@torch.no_grad()
def measure_norms(module: nn.Module, batches: Iterable[np.ndarray]) -> None:
    """Set every batch norm's statistics to their mean over ``batches``, without dropout."""
    module.eval()
    layers = norm_layers(module)
    momenta = [layer.momentum for layer in layers]
    for layer in layers:
        layer.reset_running_stats()
        layer.train().momentum = None
    for batch in batches:
        module(as_input(batch, module))
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.eval().momentum = momentum


def to_arrays(module: nn.Module) -> dict[str, np.ndarray]:
    """A copy of every weight and statistic."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    """The inverse of `to_arrays`. Arrays that ``module`` has no use for are ignored."""
    wanted = module.state_dict()
    for name, value in wanted.items():
        if name not in arrays or np.shape(arrays[name]) != value.shape:
            raise RotorkitError(f"the model's weights {name!r} are damaged; run pretrain again")
    module.load_state_dict({name: torch.tensor(np.asarray(arrays[name])) for name in wanted})


def restore(fitted: Fitted, device: torch.device = CPU) -> Network:
    """The stored network, in evaluation mode. Its learner's module has ``build(settings)``."""
    with seeded(0):  # building draws starting weights; leave the caller's random state alone
        network = import_module(f"rotorkit.nets.{fitted.learner}").build(fitted.settings)
    load_arrays(network, fitted.arrays)
    return network.to(device).eval()


def embed(fitted: Fitted, inputs: Unlabelled) -> np.ndarray:
    """A stored network's `embeddings`."""
    return embeddings(restore(fitted), inputs.x)
