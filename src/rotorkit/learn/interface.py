"""What every learner and adaptation method receives and returns.

A learner is a module with ``fit`` and ``score`` (and ``embed``, if it has an encoder). A method is
a module with ``adapt``. Methods get the target as ``Unlabelled``, which has no label field, so
target labels cannot steer them.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.data.rows import Rows, take_rows


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Model inputs in SI units, with what is known of each row without its label.

    ``x`` is finite, except that a feature may be missing (NaN). ``rpm`` is the best speed known.
    Rows cut from one recording share a ``recording`` number. ``axes`` are the file's.
    ``defects`` (rows, defects) is the bearing evidence of each row's whole recording.
    """

    x: Rows
    rpm: np.ndarray
    recording: np.ndarray
    axes: dict[str, np.ndarray] = field(default_factory=dict)
    defects: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.x)

    def subset(self, rows: np.ndarray) -> "Unlabelled":
        """The rows at these positions."""
        x = self.x[rows] if isinstance(self.x, np.ndarray) else take_rows(self.x, rows)
        defects = None if self.defects is None else self.defects[rows]
        return replace(
            self, x=x, rpm=self.rpm[rows], recording=self.recording[rows], defects=defects
        )


@dataclass(frozen=True, eq=False)
class Labelled:
    """Inputs and their classes: ``y`` holds positions in ``classes``, the model's labels.

    Rows of one ``family`` must stay on one side of any split.
    """

    inputs: Unlabelled
    y: np.ndarray
    classes: tuple[str, ...]
    family: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def subset(self, rows: np.ndarray) -> "Labelled":
        """The rows at these positions."""
        return replace(
            self, inputs=self.inputs.subset(rows), y=self.y[rows], family=self.family[rows]
        )


@dataclass(frozen=True)
class Training:
    """Options of ``pretrain``. ``architecture`` is the best network of a search, as JSON."""

    model: str
    seed: int = 0
    epochs: int | None = None
    device: str = "auto"
    architecture: dict[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Options of ``adapt``.

    ``source`` holds the labelled source rows, and ``labelled`` a few target rows whose labels the
    user gave. ``balance`` is ``auto``, ``smote`` or ``none``. ``oracle`` holds the target's true
    classes, only when the user asked for that by name; the model is then marked.
    """

    classes: tuple[str, ...]
    source: Labelled | None = None
    labelled: Labelled | None = None
    balance: str = "auto"
    oracle: np.ndarray | None = None
    seed: int = 0
    epochs: int | None = None
    device: str = "auto"


@dataclass(frozen=True, eq=False)
class Scores:
    """``probability`` is (rows, classes). A row's ``novelty`` is above 1 if no class fits it.

    A learner that calibrates its probabilities also gives them as they were, ``uncalibrated``.
    """

    probability: np.ndarray
    novelty: np.ndarray | None = None
    uncalibrated: np.ndarray | None = None


@dataclass(frozen=True)
class Explanation:
    """What a learner's ``Explainer`` adds to a ``Verdict``, whose fields have the same names.

    ``excused`` are orders that have risen as a fault would raise them, but so might the speed.
    """

    basis: str | None = None
    evidence: list[str] = field(default_factory=list)
    abnormal: bool | None = None
    alternatives: list[str] = field(default_factory=list)
    excused: list[float] = field(default_factory=list)


class Learner(Protocol):
    def fit(self, data: Labelled, options: Training) -> Fitted: ...

    def score(self, fitted: Fitted, inputs: Unlabelled) -> Scores:
        """Score each row on its own: the other rows must not change its result."""


class Encoder(Protocol):
    def embed(self, fitted: Fitted, inputs: Unlabelled) -> np.ndarray: ...


class Method(Protocol):
    def adapt(self, fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
        """The adapted classifier; ``settings["kept_source"]`` says why if it is the source's."""
