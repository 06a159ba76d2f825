"""``embed``: the activations of a frozen network, as features."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rotorkit.data.history import logged
from rotorkit.data.model import Model, Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import map_rows
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.io.store import load
from rotorkit.steps import scalogram
from rotorkit.steps.checks import model_channels, need_finite
from rotorkit.steps.replay import describe
from rotorkit.steps.replay import replay as replay_recipe
from rotorkit.steps.windows import check_overlap

BUILTIN = "builtin"
BUILTIN_FILE = Path(__file__).parents[1] / "nets" / "builtin.h5"
IMAGENET = ("googlenet", "vgg16", "resnet18", "alexnet", "squeezenet")

_CUTTING = ("revs", "overlap", "bandwidth_hz")


def embed(
    model: Model | str | os.PathLike[str],
    rows: AnyRows,
    *,
    overlap: float | None = None,
    weights: str | os.PathLike[str] | None = None,
) -> Samples:
    """Features (rows, features) from the last pooling layer of a network, which stays frozen.

    ``model`` is a network from ``pretrain`` or its path, ``builtin`` (pretrained on simulations),
    or an ImageNet network by name, with its ``weights`` from a file or else from a hub. Encoders
    of scalograms read each channel alone, so they take any channels, units, rate and speed.
    ``overlap`` is the share of a window that the next repeats, when recordings are cut on the
    order axis. A classifier trained on the result carries the encoder in its recipe.
    """
    check_overlap(overlap or 0)
    if isinstance(model, str) and model in IMAGENET:
        from rotorkit.nets.imagenet import trunk

        file = str(Path(weights).resolve()) if weights else ""
        pictures = _inputs(load(BUILTIN_FILE), rows, overlap)
        settings = {"encoder": model, "digest": trunk(model, file).digest, "weights": file}
        return replay(pictures, Step("embed", settings))
    if weights:
        raise UsageError(f"--weights goes with an ImageNet network: {', '.join(IMAGENET)}")
    network = _network(model)
    settings = {"encoder": network.name, "digest": _digest(network)}
    return replay(_inputs(network, rows, overlap), Step("embed", settings, network))


def _network(model: Model | str | os.PathLike[str]) -> Model:
    if isinstance(model, str) and model != BUILTIN and not Path(model).exists():
        raise RotorkitError(
            f"{model}: no such file; give a network from `pretrain`, or one of "
            f"{', '.join((BUILTIN, *IMAGENET))}"
        )
    if not isinstance(model, Model):
        model = load(BUILTIN_FILE if model == BUILTIN else model, "model")
    assert isinstance(model, Model)
    if model.fitted.learner not in ("cnn1d", "cnn2d"):
        raise RotorkitError(
            f"{model.where}: the model {model.name} is no network, so it has no activations; use "
            f"`{BUILTIN}`, or a model from `pretrain --model cnn2d`"
        )
    return replace(model, source_only=None)


def _digest(model: Model) -> str:
    digest = hashlib.sha256()
    for _, array in sorted(model.fitted.arrays.items()):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()[:16]


def _picture(step: Step) -> Step:
    """A scalogram step without the part that cuts recordings."""
    return Step(step.name, {k: v for k, v in step.parameters.items() if k not in _CUTTING})


def _inputs(model: Model, rows: AnyRows, overlap: float | None) -> Samples:
    """Bring ``rows`` to the network's input."""
    if rows.kind == "features":
        raise RotorkitError(f"{rows.where}: holds features already; give the recordings")
    last = model.recipe[-1]
    cuts_itself = "revs" in last.parameters and last.name == "scalogram"
    if overlap is not None and not (cuts_itself and isinstance(rows, Recordings)):
        raise UsageError("--overlap applies when recordings are cut here; use `segment --overlap`")
    need_finite(rows)
    channels = model_channels(rows) if last.name == "scalogram" else model.channels
    if not cuts_itself:
        return replay_recipe(rows, model.recipe, channels)
    rows = rows.with_channels(channels)
    if isinstance(rows, Recordings):
        overlap = last.parameters["overlap"] if overlap is None else overlap
        cutting = scalogram.cutting(rows, last.parameters["revs"], overlap)
        return scalogram.replay(rows, Step(last.name, last.parameters | cutting))
    if rows.kind == "windows":
        return scalogram.replay(rows, _picture(last))
    if _picture(rows.recipe[-1]) != _picture(last):
        raise RotorkitError(
            f"{rows.where}: was made by {describe(rows.recipe)}, and the encoder needs "
            f"{describe(model.recipe)}; give the recordings instead"
        )
    return rows


def _frozen(step: Step) -> Callable[[np.ndarray], np.ndarray]:
    """The step's network, as a function of a block of rows."""
    if step.encoder and step.encoder.fitted.learner == "cnn2d":
        from rotorkit.nets.cnn2d import frozen

        return frozen(step.encoder.fitted)
    if step.encoder:
        from rotorkit.nets.network import embeddings, restore

        return partial(embeddings, restore(step.encoder.fitted))
    from rotorkit.nets import imagenet

    name, file = step.parameters["encoder"], step.parameters.get("weights", "")
    if name not in IMAGENET:
        raise RotorkitError(f"the recipe lacks its encoder {name!r}; run `embed` again")
    trunk = imagenet.trunk(name, file)
    if trunk.digest != step.parameters["digest"]:
        raise RotorkitError(
            f"{file or name}: these are not the weights that the model was trained with; restore "
            "them, or run `embed` and `pretrain` again"
        )
    return imagenet.frozen(trunk.layers)


def _names(rows: Samples, shape: tuple[int, ...]) -> list[str]:
    """Names for activations of shape (features,) or (channels, filters + 1, bands)."""
    if len(shape) == 1:
        return [f"activation_{number}" for number in range(shape[0])]
    filters = [*(f"filter_{number}" for number in range(shape[1] - 1)), "level"]
    bands = range(shape[2])
    return [f"{c.name}.band_{b}_{name}" for c in rows.channels for name in filters for b in bands]


def replay(rows: Samples, step: Step) -> Samples:
    activations = _frozen(step)
    names = _names(rows, activations(np.ones((1, *rows.x.shape[1:]), np.float32)).shape[1:])
    x = map_rows(lambda block, _: activations(block).reshape(len(block), -1), rows.x, (len(names),))
    return replace(
        rows,
        kind="features",
        x=x,
        recipe=(*rows.recipe, step),
        axes={"feature": np.array(names, object)},
        history=logged("embed", rows, **step.parameters),
    )
