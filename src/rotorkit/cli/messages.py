"""Show the options that a message names as the command line spells them."""

import logging
import re
from collections.abc import Sequence
from typing import Any

_OPTION = re.compile(r"`([a-z][a-z_]*)=([^`]*)`")


def with_flags(message: str, options: Sequence[Any] = ()) -> str:
    """``message`` with `unit=g` as ``--unit g``, and `skip_bad=True` as ``--skip-bad``.

    A name among the running command's ``options`` gets that option's flag. Any other is written
    with hyphens and without its unit, as ``--rate`` for `rate_hz=`.
    """
    flags = {one.name: one.opts[0] for one in options if one.opts[0].startswith("--")}

    def as_flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        flag = flags.get(name) or "--" + re.sub("_(hz|s)$", "", name).replace("_", "-")
        if value == "False":
            return flag if flag.startswith("--no-") else f"--no-{flag[2:]}"
        return flag if value in ("", "True") else f"{flag} {value}"

    return _OPTION.sub(as_flag, message)


class FlagFormatter(logging.Formatter):
    """Formats notes and errors for the command line."""

    options: Sequence[Any] = ()

    def format(self, record: logging.LogRecord) -> str:
        return with_flags(super().format(record), self.options)
