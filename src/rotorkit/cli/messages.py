"""Show the options that a message names as the command line spells them."""

import logging
import re

_OPTION = re.compile(r"`([a-z][a-z_]*)=([^`]*)`")
#: Options whose flag is not their Python name with hyphens.
_FLAGS = {"rate_hz": "rate"}


def _flag(option: re.Match[str]) -> str:
    name, value = option.groups()
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    return flag if value in ("", "True") else f"{flag} {value}"


def with_flags(message: str) -> str:
    """``message`` with `unit=g` as ``--unit g``, and `skip_bad=True` as ``--skip-bad``."""
    return _OPTION.sub(_flag, message)


class FlagFormatter(logging.Formatter):
    """Formats notes and errors for the command line."""

    def format(self, record: logging.LogRecord) -> str:
        return with_flags(super().format(record))
