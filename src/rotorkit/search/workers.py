"""Where candidates are tried: in this process, or in several. One that dies costs one candidate."""

import os
import signal
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress

import loky
import psutil

from rotorkit.search.interface import Evaluate, Outcome, Task

LOST = Outcome("lost", reason="its worker died")
POLL_S = 1.0

_evaluate: Evaluate  # in a worker process


class Workers:
    """One candidate at a time, here."""

    def __init__(self, evaluate: Evaluate) -> None:
        self.evaluate = evaluate

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Yield outcomes as they come, taking a task only when a worker is free for it."""
        return ((task, self.evaluate(task)) for task in tasks)

    def close(self) -> None:
        """Stop all work."""


class Pool(Workers, ABC):
    """Workers elsewhere, each given one candidate at a time."""

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        busy: dict[Future, tuple[Task, Hashable]] = {}
        while True:
            idle = self.names() - {worker for _, worker in busy.values()}
            for worker, task in zip(idle, tasks, strict=False):
                busy[self.submit(worker, task)] = task, worker
            if not busy:
                return
            for future in wait(busy, POLL_S, FIRST_COMPLETED).done:
                yield busy.pop(future)[0], self.outcome(future)

    @abstractmethod
    def names(self) -> set[Hashable]: ...

    @abstractmethod
    def submit(self, worker: Hashable, task: Task) -> Future: ...

    @abstractmethod
    def outcome(self, future: Future) -> Outcome: ...


class Processes(Pool):
    """Up to ``jobs`` processes, started when needed. ``evaluate`` is sent to each once.

    Each has an executor of its own, because an executor loses all its work when a process dies.
    """

    def __init__(self, evaluate: Evaluate, jobs: int) -> None:
        self.evaluate, self._jobs = evaluate, jobs
        warnings.filterwarnings("ignore", "A worker (stopped|was restarted)")  # nothing is lost
        self._executors: dict[Hashable, loky.ProcessPoolExecutor] = {}

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)

    def names(self) -> set[Hashable]:
        return set(range(self._jobs))

    def submit(self, worker: Hashable, task: Task) -> Future:
        with suppress(KeyError, loky.BrokenProcessPool):  # not started yet, or dead
            return self._executors[worker].submit(_try, task)
        self._executors[worker] = loky.ProcessPoolExecutor(
            1, initializer=_start, initargs=(self.evaluate,)
        )
        return self._executors[worker].submit(_try, task)

    def outcome(self, future: Future) -> Outcome:
        return LOST if isinstance(future.exception(), loky.BrokenProcessPool) else future.result()


def _start(evaluate: Evaluate) -> None:
    """Keep ``evaluate``, leave Ctrl-C to the parent, and end with it even if it is killed.

    loky runs this again when it replaces a process whose memory has grown.
    """
    global _evaluate
    _evaluate = evaluate
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = psutil.Process(os.getppid())
    threading.Thread(target=lambda: (parent.wait(), os._exit(1)), daemon=True).start()


def _try(task: Task) -> Outcome:
    return _evaluate(task)
