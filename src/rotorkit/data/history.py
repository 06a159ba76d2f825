"""The commands that made a file."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from rotorkit.version import __version__

History = tuple[dict[str, Any], ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Stored:
    """What every container has: its history, and the path it was loaded from, for messages."""

    history: History = ()
    path: str = ""
    closer: Callable[[], object] | None = field(default=None, repr=False)

    def close(self) -> None:
        """Close the file that these rows are read from. Rows made from them need it too."""
        if self.closer:
            self.closer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def where(self) -> str:
        return self.path or "the input"


def logged(command: str, *inputs: Stored, **parameters: Any) -> History:
    """The histories of ``inputs``, each entry once, and then an entry for this command."""
    earlier = {to_json(entry): entry for item in inputs for entry in item.history}
    entry = {
        "command": command,
        "seed": parameters.pop("seed", None),
        "parameters": parameters,
        "version": __version__,
        "inputs": [item.path for item in inputs if item.path],
    }
    return (*earlier.values(), entry)


def plain(value: Any) -> Any:
    """``value`` in JSON's own types. NaN and infinities become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def to_json(value: Any) -> str:
    """Strict JSON on one line, from Python or NumPy values."""
    return json.dumps(plain(value))
