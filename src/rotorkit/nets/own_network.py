"""The learner behind the user's own PyTorch module. Only its weights are stored."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rotorkit.data.model import Fitted
from rotorkit.data.rows import Rows, blocks, held
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.learn import own_code
from rotorkit.learn.interface import Labelled, Training
from rotorkit.nets.devices import running
from rotorkit.nets.network import Network, norm_layers, to_arrays
from rotorkit.nets.network import embed as embed
from rotorkit.nets.novelty import score as score
from rotorkit.nets.novelty import training_range
from rotorkit.nets.trainer import Schedule, train_classifier

USUAL = Schedule(epochs=30, batch_size=32)
_TRIAL_ROWS = 2


class OwnEncoder(nn.Module):
    """The user's module, on inputs that are scaled as a whole to about unit size.

    Adaptation works through batch norm, so a module that has none gets one on its input.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, module: nn.Module, shape: tuple[int, ...]) -> None:
        super().__init__()
        per_channel = (shape[0], *[1] * (len(shape) - 1))
        self.register_buffer("mean", torch.zeros(per_channel))
        self.register_buffer("scale", torch.ones(per_channel))
        norm = nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d
        self.norm = nn.Identity() if norm_layers(module) else norm(shape[0], affine=False)
        self.module = module

    def forward(self, x: Tensor) -> Tensor:
        x = x - (x.mean(dim=2, keepdim=True) if x.ndim == 3 else self.mean)
        return self.module(self.norm((x / self.scale).nan_to_num(0.0)))


def _module(code: own_code.Code, shape: tuple[int, ...], classes: int) -> nn.Module:
    if isinstance(code.target, nn.Module):
        return copy.deepcopy(code.target)
    module = code.target(shape[0], classes, **own_code.accepted(code.target, shape=shape))
    if not isinstance(module, nn.Module):
        raise UsageError(f"{code.name}: gives a {type(module).__name__}, not a PyTorch module")
    return module


def _head_of(code: own_code.Code, module: nn.Module, x: Tensor, classes: int) -> nn.Module:
    """Take out the linear layer that gives the logits, so that the rest gives an embedding."""
    calls: list[tuple[str, Tensor]] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, out, name=name: calls.append((name, out)))
        for name, layer in module.named_modules()
        if name and isinstance(layer, nn.Linear)
    ]
    logits = module.eval()(x)
    for hook in hooks:
        hook.remove()
    if not isinstance(logits, Tensor) or logits.shape != (len(x), classes):
        given = tuple(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        raise RotorkitError(
            f"{code.name}: maps a batch of shape {tuple(x.shape)} to {given}; it must give logits "
            f"of shape {(len(x), classes)}"
        )
    names = [name for name, _ in calls]
    if not calls or calls[-1][1] is not logits or names.count(names[-1]) > 1:
        return nn.Identity()
    head = module.get_submodule(names[-1])
    module.set_submodule(names[-1], nn.Identity())
    return head


@torch.no_grad()
def _behaviour(network: Network, x: Tensor) -> list[float]:
    """The logits under fixed weights, which change when the code computes something else."""
    trial, rng = copy.deepcopy(network).eval(), np.random.default_rng(0)
    for weight in trial.parameters():
        inputs = weight[0].numel() if weight.ndim else 1
        weight.copy_(torch.as_tensor(rng.standard_normal(weight.shape) / inputs**0.5))
    for name, buffer in trial.named_buffers():  # they may be random, and the file holds them
        if buffer.is_floating_point() and name in trial.state_dict():
            buffer.fill_(1 if name.endswith(("var", "scale")) else 0.1)
    return trial(x).nan_to_num(0.0).flatten().tolist()


def _built(settings: Mapping[str, Any]) -> tuple[Network, list[float]]:
    code = own_code.allowed(settings["code"], settings["digest"])
    shape, classes = tuple(settings["shape"]), settings["classes"]
    x = torch.from_numpy(np.random.default_rng(0).standard_normal((_TRIAL_ROWS, *shape), "f4"))
    with code.running(), torch.no_grad():
        module = _module(code, shape, classes).cpu()
        head = _head_of(code, module, x, classes)
        network = Network(OwnEncoder(module, shape), head)
        if not any(True for _ in network.encoder.parameters()):
            network = Network(nn.Sequential(network.encoder, head), nn.Identity())
        return network, _behaviour(network, x)


def build(settings: Mapping[str, Any]) -> Network:
    """An untrained network, if the allowed code still computes what it did in training."""
    network, now = _built(settings)
    then = np.array(settings["behaviour"])
    if np.abs(now - then).max() > 1e-3 * np.abs(then).max():
        raise RotorkitError(
            f"{settings['code']}: no longer computes what it did in training; restore its code, "
            "or run `pretrain` again"
        )
    return network


def _moments(x: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's or feature's mean and deviation. A window counts about its own mean."""
    sums = np.zeros((3, x.shape[1]))
    for block in blocks(x):
        values = block.astype(np.float64)
        values -= values.mean(axis=2, keepdims=True) if values.ndim == 3 else 0
        values = values.swapaxes(0, 1).reshape(x.shape[1], -1)
        sums += np.isfinite(values).sum(axis=1), np.nansum(values, 1), np.nansum(values**2, 1)
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    variance = square - mean**2
    return mean, np.sqrt(np.where(variance > 1e-12 * square, variance, np.inf))  # constant: unused


def fit(data: Labelled, options: Training, validation: Labelled | None = None) -> Fitted:
    """Train the module named by ``options.model`` on windows, scalograms or features."""
    code, x = own_code.unchanged(options.model, options.code), held(data.inputs.x)
    settings: dict[str, Any] = {"code": code.name, "digest": code.digest}
    settings |= {"shape": list(x.shape[1:]), "classes": len(data.classes)}
    with code.running(), running(options.device, options.seed) as (device, rng):
        network, settings["behaviour"] = _built(settings)
        entry = next(layer for layer in network.modules() if isinstance(layer, OwnEncoder))
        for buffer, values in zip((entry.mean, entry.scale), _moments(x), strict=True):
            buffer.copy_(torch.from_numpy(values).view_as(buffer))
        schedule = Schedule.of(USUAL, options)
        curves = train_classifier(
            network.to(device), x, data.y, schedule, rng, validation=validation
        )
        arrays = to_arrays(network) | training_range(network, x, data.y, rng)
    return Fitted("own_network", settings, arrays, curves)
