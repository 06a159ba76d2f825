"""Diagnose rotating machines from vibration, across shaft speeds.

Each command is one function here, which takes and returns containers. Names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rotorkit.version import __version__ as __version__

if TYPE_CHECKING:
    from rotorkit.api import *  # noqa: F403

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
