"""Expand ``*``, ``?`` and ``~`` in the names of inputs, which Windows' shells leave to programs.

Only paths are expanded. Other values, such as a ``--pattern`` or a label, stay as they were typed.
"""

import glob
import os
import re
from pathlib import Path
from typing import Any

from rotorkit.errors import RotorkitError, UsageError


def expand_wildcards(command: Any) -> None:
    """Give them to the arguments of ``command``, and to its options that may be repeated."""
    for parameter in command.params:
        if parameter.multiple or parameter.param_type_name == "argument":
            parameter.callback = parameter.callback or _expanded


def _expanded(context: Any, parameter: Any, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [found for one in value for found in matches(one)]
    first, *others = matches(value)
    if others:
        raise UsageError(f"{value}: matches {1 + len(others)} files; name one of them")
    return first


def matches(value: Any) -> list[Any]:
    if not isinstance(value, Path) or os.path.lexists(value):
        return [value]
    name = os.path.expanduser(value)  # noqa: PTH111 - an unknown user is no error
    if not re.search(r"[*?]", name):
        return [Path(name)]
    if found := glob.glob(name.replace("[", "[[]"), recursive=True):  # noqa: PTH207
        return sorted(map(Path, found))
    raise RotorkitError(f"{value}: matches no file; check the path")
