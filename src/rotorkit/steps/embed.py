"""``embed``: the activations of a frozen network, as features."""

import os

from rotorkit.data.model import Model
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.recipe.bring import to_encoder
from rotorkit.recipe.cutting import check_overlap
from rotorkit.recipe.embed import Embed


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
    step = Embed.of(model, weights)
    return step.apply(to_encoder(rows, step.input_model, overlap))
