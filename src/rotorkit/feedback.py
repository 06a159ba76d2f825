"""Notes and progress. Both go to standard error, so that standard output carries only data."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

logger = logging.getLogger("rotorkit")


def note(message: str) -> None:
    """Tell the user something that does not stop the work, through the ``rotorkit`` logger."""
    logger.warning(message)


@contextmanager
def quiet() -> Iterator[None]:
    """Drop the notes made inside the block."""
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield ``items``, with a progress bar and the time left when standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    yield from progress.track(
        items, escape(description), total=total, console=Console(stderr=True), transient=True
    )
