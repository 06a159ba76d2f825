"""Diagnose rotating machines from vibration, across shaft speeds.

Each command is one function here, which takes and returns containers. Names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rotorkit.version import __version__ as __version__

if TYPE_CHECKING:
    from rotorkit.errors import RotorkitError as RotorkitError
    from rotorkit.io.store import load as load
    from rotorkit.io.writer import save as save
    from rotorkit.steps.acquire import acquire as acquire
    from rotorkit.steps.adapt import adapt as adapt
    from rotorkit.steps.augment import augment as augment
    from rotorkit.steps.embed import embed as embed
    from rotorkit.steps.evaluate import evaluate as evaluate
    from rotorkit.steps.export import export as export
    from rotorkit.steps.features import features as features
    from rotorkit.steps.ga_search import ga_search as ga_search
    from rotorkit.steps.importing import from_array as from_array
    from rotorkit.steps.importing import import_files as import_files
    from rotorkit.steps.importing import stream_files as stream_files
    from rotorkit.steps.info import info as info
    from rotorkit.steps.plot import plot as plot
    from rotorkit.steps.predict import predict as predict
    from rotorkit.steps.pretrain import pretrain as pretrain
    from rotorkit.steps.report import make_report as make_report
    from rotorkit.steps.scalogram import scalogram as scalogram
    from rotorkit.steps.segment import segment as segment
    from rotorkit.steps.select import select as select
    from rotorkit.steps.simulate import simulate as simulate
    from rotorkit.steps.simulate import stream_simulations as stream_simulations
    from rotorkit.steps.smote import smote as smote
    from rotorkit.steps.split import split as split

# glibc hands freed memory back to the system, and faults it in again for the next block of rows,
# until it has once seen a larger allocation freed. This one is never touched, so it costs nothing.
bytes(30 << 20)

_MODULES = {
    "acquire": "steps.acquire",
    "simulate": "steps.simulate",
    "stream_simulations": "steps.simulate",
    "import_files": "steps.importing",
    "stream_files": "steps.importing",
    "from_array": "steps.importing",
    "select": "steps.select",
    "split": "steps.split",
    "segment": "steps.segment",
    "augment": "steps.augment",
    "features": "steps.features",
    "scalogram": "steps.scalogram",
    "embed": "steps.embed",
    "smote": "steps.smote",
    "ga_search": "steps.ga_search",
    "pretrain": "steps.pretrain",
    "adapt": "steps.adapt",
    "evaluate": "steps.evaluate",
    "predict": "steps.predict",
    "info": "steps.info",
    "plot": "steps.plot",
    "make_report": "steps.report",
    "export": "steps.export",
    "load": "io.store",
    "save": "io.writer",
    "RotorkitError": "errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rotorkit' has no attribute {name!r}")
    return getattr(import_module(f"rotorkit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
