"""Recipes, models and documents: arrays and JSON, never a pickle."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from rotorkit.data.channels import Channels
from rotorkit.data.history import Stored
from rotorkit.data.table import Table


@dataclass(frozen=True)
class Step:
    """One step of a recipe, with every setting resolved to a JSON value, so a replay is exact.

    ``encoder`` is the frozen network of an ``embed`` step. Steps are equal when their names and
    parameters are, so an encoder's digest belongs among the parameters.
    """

    name: str
    parameters: dict[str, Any]
    encoder: "Model | None" = field(default=None, compare=False)


Recipe = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Fitted:
    """What training leaves. ``learner`` names the module that can score with it.

    ``curves`` are one-dimensional and only for plotting: ``loss``, ``accuracy``,
    ``validation_loss``, ``validation_accuracy``, ``discriminator_loss`` and the like.
    """

    learner: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    curves: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(Stored):
    """A classifier, with the recipe that makes its input from recordings.

    ``seen`` lists the spans that shaped it (see ``leaks.seen``). An adapted model keeps its
    ``method`` and the ``source_only`` classifier. ``rpms`` are the speeds it has met, ``marks``
    such as ``oracle`` follow its scores everywhere, and ``facts`` hold its validation scores.
    """

    kind: ClassVar[str] = "model"

    name: str
    classes: tuple[str, ...]
    channels: Channels
    recipe: Recipe
    fitted: Fitted
    seen: Table = field(default_factory=Table)
    method: str = ""
    source_only: Fitted | None = None
    rpms: tuple[float, ...] = ()
    marks: tuple[str, ...] = ()
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The model's name and its method's, as in ``cnn1d+adda``."""
        return "+".join(filter(None, [self.name, self.method]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Document(Stored):
    """The outcome of a command that makes neither rows nor a model.

    ``kind`` is ``result``, ``predictions`` or ``search``. A search lists in ``seen`` the spans
    whose labels steered it, and a model built from it inherits them.
    """

    kind: str
    content: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    seen: Table = field(default_factory=Table)
