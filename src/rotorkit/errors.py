"""Expected failures. Each message names the input, the cause and the remedy.

Messages and notes name an option as Python does, in backticks: `unit=g`, or `rate=` with no value.
The command line shows those as its own flags.
"""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class RotorkitError(Exception):
    """A failure that the user can mend. The command line prints it and exits 1."""


class UsageError(RotorkitError):
    """Options that are wrong whatever the data. The command line exits 2."""


class LeakError(RotorkitError):
    """A score was asked for on rows that the model has seen with their labels."""


def cannot_read(path: object, error: OSError) -> RotorkitError:
    """The failure for a file that the system will not open."""
    return RotorkitError(f"{path}: cannot be read ({error.strerror}); check the path")


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    """Return ``table[name]``, or refuse with the value received and the values allowed."""
    if name not in table:
        raise UsageError(f"no {what} named {name!r}; choose from {', '.join(table)}")
    return table[name]


def positive(value: object, what: str) -> float:
    """``value`` as a number above zero, or a usage error."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        number = 0
    if not 1e-6 <= number <= 1e9:
        raise UsageError(f"{what} is {value!r}; give a positive number, from 1e-6 to 1e9")
    return number


def need_positive(**options: float | None) -> None:
    """Check those of these options that were given."""
    for name, value in options.items():
        if value is not None:
            positive(value, f"`{name}=`")
