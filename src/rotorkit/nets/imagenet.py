"""Networks trained on photographs, as frozen encoders of scalograms."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rotorkit.errors import RotorkitError
from rotorkit.nets.devices import seeded
from rotorkit.nets.encoder2d import FLOOR, levels
from rotorkit.nets.network import as_input

_SIDE = 224
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_WHITE = 10.0  # times a picture's RMS; black is FLOOR
_OPTIONS: dict[str, dict[str, Any]] = {"googlenet": {"aux_logits": False, "init_weights": False}}
_BUILDERS = {"squeezenet": "squeezenet1_1"}
_ON_HUGGING_FACE = {"resnet18": "resnet18.a1_in1k", "vgg16": "vgg16.tv_in1k"}
_AFTER_POOLING = ("dropout", "fc", "classifier")


@dataclass(frozen=True)
class Trunk:
    """A network up to its last pooling layer, and a digest of its weights."""

    layers: nn.Module
    digest: str


def architecture(name: str) -> nn.Module:
    """The whole network with random weights, from torchvision."""
    try:
        from torchvision.models import get_model
    except (ImportError, RuntimeError) as error:
        raise RotorkitError(
            f"{name} needs torchvision and timm, built for this PyTorch ({error}); "
            "install rotorkit with its `imagenet` extra, or use `builtin`"
        ) from error
    with seeded(0):
        return get_model(_BUILDERS.get(name, name), **_OPTIONS.get(name, {})).eval()


def up_to_pooling(network: nn.Module) -> nn.Sequential:
    """The layers before the classifier, under their own names."""
    layers = nn.Sequential()
    for name, layer in network.named_children():
        if name not in _AFTER_POOLING:
            layers.add_module(name, layer)
    return layers.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _from_hub(name: str) -> Mapping[str, Tensor]:
    try:
        if name in _ON_HUGGING_FACE:
            import timm

            return timm.create_model(_ON_HUGGING_FACE[name], pretrained=True).state_dict()
        from torchvision.models import get_model_weights

        return get_model_weights(_BUILDERS.get(name, name)).DEFAULT.get_state_dict()
    except Exception as error:  # each hub client has its own family of errors
        raise RotorkitError(
            f"the weights of {name} could not be downloaded ({error}); "
            "fetch them elsewhere and give the file with `weights=`"
        ) from error


def _from_file(path: Path) -> Mapping[str, Tensor]:
    """Read tensors only: ``weights_only`` refuses a file that would run code."""
    if not path.is_file():
        raise RotorkitError(f"{path}: no such file; put the weights there")
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        return dict(torch.load(path, "cpu", weights_only=True))
    except Exception as error:  # a damaged file can fail anywhere in either reader
        raise RotorkitError(
            f"{path}: holds no plain weights; give a state dict as .safetensors or .pth"
        ) from error


@lru_cache(maxsize=1)
def trunk(name: str, weights: str = "") -> Trunk:
    """Load ``name`` with the ``weights`` in a file or, without one, from its public hub."""
    layers = up_to_pooling(architecture(name))
    state = _from_file(Path(weights)) if weights else _from_hub(name)
    wanted = {k: v for k, v in layers.state_dict().items() if v.is_floating_point()}
    digest = hashlib.sha256()
    for key, value in wanted.items():
        if getattr(state.get(key), "shape", None) != value.shape:
            raise RotorkitError(
                f"{weights or 'the download'}: has no weights {key!r} of the shape that "
                f"torchvision's {name} needs; give the file for that network"
            )
        digest.update(value.copy_(state[key]).numpy().tobytes())
    return Trunk(layers, digest.hexdigest()[:16])


def frozen(layers: nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    """Map scalograms (rows, channels, scales, time) to (rows, channels, filters + 1, bands).

    Each channel becomes a grey picture in decibels. Activations are averaged over time, and the
    last filter is the picture's log RMS, so that amplitude is kept.
    """
    mean, deviation = (torch.tensor(values)[:, None, None] for values in (_MEAN, _DEVIATION))
    if hasattr(layers, "inception3a"):  # GoogLeNet's weights expect pixels from -1 to 1
        mean = deviation = torch.full((3, 1, 1), 0.5)

    @torch.no_grad()
    def pooled(x: np.ndarray) -> np.ndarray:
        shape, level = levels(as_input(x, layers).flatten(0, 1)[:, None])
        grey = ((shape - np.log(FLOOR)) / np.log(_WHITE / FLOOR)).clamp(max=1)
        grey = functional.interpolate(grey, (_SIDE, _SIDE), mode="bilinear", antialias=True)
        maps = torch.cat([layers((part - mean) / deviation).mean(dim=-1) for part in grey.split(4)])
        joined = torch.cat([maps, level[..., 0].expand(-1, -1, maps.shape[-1])], dim=1)
        return joined.unflatten(0, x.shape[:2]).numpy()

    return pooled
