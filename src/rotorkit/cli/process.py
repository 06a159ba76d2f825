"""What the program sets for its whole process, and a library must leave alone."""

import errno
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rotorkit.io.interrupts import STOPS


@contextmanager
def prepared() -> Iterator[None]:
    """Set up signals, text output and threads, and leave quickly and quietly."""
    for number in STOPS:  # clean up as on Ctrl-C, unless told to ignore it, as by nohup
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    # Under `python -u` the stream is raw, and a raw write may store only a part without an error.
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        sys.stdout = open(  # noqa: SIM115 - open for as long as the process
            sys.stdout.fileno(), "w", 1, sys.stdout.encoding, sys.stdout.errors, closefd=False
        )
    # Windows would write redirected text in a code page that lacks most of the world's letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Blocks run on threads of our own, so BLAS threads would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # reported already, and Python would try again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        gc.freeze()  # a last collection over every module would add a tenth to most commands


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


def _stop(*_: object) -> None:
    sys.unraisablehook = _stop_again
    raise KeyboardInterrupt


def _stop_again(unraisable: Any) -> None:
    """Python drops a Ctrl-C that lands in a finaliser, and h5py runs many.

    Other errors in finalisers now come from objects that were cut short, and are not shown.
    """
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        again = threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM])
        again.daemon = True
        again.start()
