"""Every model, learner and adaptation method. A new one is one module and one line here."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from typing import cast

from rotorkit.data.model import Fitted
from rotorkit.errors import RotorkitError, choose
from rotorkit.learn import own_code
from rotorkit.learn.interface import Learner, Method, Scores, Unlabelled


@dataclass(frozen=True)
class ModelKind:
    """``learner`` trains it, on the rows named by ``input``. ``method`` adapts it by default."""

    learner: str
    input: str  # signature, classic, waveform or scalogram
    method: str


@dataclass(frozen=True)
class MethodKind:
    """``module`` adapts models trained by ``learners``, given the source rows if it needs them."""

    module: str
    learners: Collection[str]
    needs_source: bool = True


#: Each network's module in ``nets``, and the rows that it takes. A model has its module's name.
_NETWORKS = {"cnn1d": "waveform", "cnn2d": "scalogram", "spectral_cnn": "spectra"}
NETWORKS = (*_NETWORKS, "own_network")

#: The module behind each ``Fitted.learner``. Files name the key, so modules can move.
LEARNERS = {
    "linear": "learn.prototype.model",
    "classical": "learn.classical",
    "projection": "learn.projection",
    "easytl": "learn.easytl",
    "own_estimator": "learn.own_estimator",
    **{name: f"nets.{name}" for name in NETWORKS},
}

PAPER_CNN2D = "paper-cnn2d"
_CLASSICAL = ("lr", "knn", "cart", "svm", "cubic-svm", "rf", "ann", "nb")
MODELS = {
    "linear": ModelKind("linear", "signature", "align"),
    **{name.replace("_", "-"): ModelKind(name, rows, "adda") for name, rows in _NETWORKS.items()},
    "go-cnn1d": ModelKind("cnn1d", "waveform", "adda"),
    PAPER_CNN2D: ModelKind("cnn2d", "hertz scalogram", "adda"),
    **dict.fromkeys(_CLASSICAL, ModelKind("classical", "classic", "jda")),
}

_ON_FEATURES = ("linear", "classical", "own_estimator")
METHODS = {
    "align": MethodKind("learn.prototype.align", ("linear",), needs_source=False),
    "adabn": MethodKind("nets.adabn", NETWORKS),
    "adda": MethodKind("nets.adda", NETWORKS),
    "dann": MethodKind("nets.dann", NETWORKS),
    "deepcoral": MethodKind("nets.deepcoral", NETWORKS),
    "mmd": MethodKind("nets.mmd", NETWORKS),
    "jda": MethodKind("learn.jda", _ON_FEATURES),
    "bda": MethodKind("learn.bda", _ON_FEATURES),
    "easytl": MethodKind("learn.easytl", _ON_FEATURES),
}


def model_kind(name: str) -> ModelKind:
    """One of `MODELS`, or the user's own network or estimator, if that code is allowed."""
    if not own_code.is_own(name):
        return choose(MODELS, name, "model")
    if own_code.builds_network(own_code.allowed(name)):
        return ModelKind("own_network", "as given", "adda")
    return ModelKind("own_estimator", "classic", "jda")


def method_kind(name: str) -> MethodKind:
    """One of `METHODS`, or the user's own loss."""
    if own_code.is_own(name):
        return MethodKind("nets.own_loss", NETWORKS)
    return choose(METHODS, name, "method")


def learner(name: str) -> Learner:
    """The module that fits and scores for ``name``."""
    if name not in LEARNERS:
        raise RotorkitError(f"the model's learner {name!r} is not known here; upgrade rotorkit")
    return cast(Learner, import_module(f"rotorkit.{LEARNERS[name]}"))


def method(name: str) -> Method:
    """The module that adapts by ``name``."""
    module = import_module(f"rotorkit.{method_kind(name).module}")
    return cast(Method, module.OwnLoss(own_code.allowed(name)) if own_code.is_own(name) else module)


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """Score ``inputs`` with the learner that ``fitted`` names."""
    return learner(fitted.learner).score(fitted, inputs)
