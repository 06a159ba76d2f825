"""Keep Ctrl-C out of code that cannot survive an exception at any line."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

#: The ways to ask a program to stop. Windows has Ctrl-Break in place of a hang-up.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOPS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Run a short block to its end, and only then act on a signal that came meanwhile."""
    arrived: list[int] = []
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # the one that handles them
                for number in STOPS:
                    if callable(handler := signal.getsignal(number)):
                        stack.callback(signal.signal, number, handler)
                        signal.signal(number, lambda came, _: arrived.append(came))
            yield
    finally:
        if arrived:
            signal.raise_signal(arrived[0])
