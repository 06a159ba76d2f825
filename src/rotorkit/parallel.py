"""An ordered map on threads that holds only a few results at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import RLock, current_thread
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_THREAD_NAME = "rotorkit"
_MOST_THREADS = 8  # beyond this the interpreter lock and memory bandwidth take the gain
_limits: list[Any] = []  # one for each map in progress
_limits_lock = RLock()


def cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS threads spin while they wait, and so take the cores from ours."""
    with _limits_lock:
        _limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _limits_lock:  # whichever map ends last restores what the first one found
            _limits.pop().restore_original_limits()


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like ``map``, on all cores. A map nested in another runs on its caller's thread."""
    workers = min(cores(), _MOST_THREADS)
    if workers == 1 or current_thread().name.startswith(_THREAD_NAME):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, _THREAD_NAME)
    pending: deque[Future[R]] = deque()
    with _one_blas_thread():
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
