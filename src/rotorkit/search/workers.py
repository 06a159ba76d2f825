"""Where candidates are tried: in this process, or in several. One that dies costs one candidate."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, Protocol

from rotorkit.errors import RotorkitError
from rotorkit.search.problem import Evaluate, Outcome, Task

LOST = Outcome("lost", reason="its worker died")


class Workers(Protocol):
    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Yield outcomes as they come, taking a task only when a worker is free for it."""

    def close(self) -> None:
        """Stop all work."""


class Serial:
    """One candidate at a time, here."""

    def __init__(self, evaluate: Evaluate) -> None:
        self._evaluate = evaluate

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        return ((task, self._evaluate(task)) for task in tasks)

    def close(self) -> None:
        """Nothing is left running."""


class Processes:
    """Up to ``jobs`` processes, started when needed. ``evaluate`` is sent to each once.

    The standard pools cannot serve: when one of their processes dies, all its work is lost.
    """

    def __init__(self, evaluate: Evaluate, jobs: int) -> None:
        self._evaluate, self._jobs = evaluate, jobs
        self._processes: dict[Any, Any] = {}  # by the pipe to each

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        busy: dict[Any, Task] = {}
        while True:
            while len(busy) < self._jobs and (task := next(tasks, None)):
                pipe = next((p for p in self._processes if p not in busy), None) or self._start()
                with suppress(OSError):  # a dead worker shows below
                    pipe.send(task)
                busy[pipe] = task
            if not busy:
                return
            for pipe in wait(list(busy)):
                yield busy.pop(pipe), self._receive(pipe)

    def close(self) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    def _start(self) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self._processes[ours] = context.Process(target=_serve, args=(theirs,), daemon=True)
        with _deaf_to_interrupts():
            self._processes[ours].start()
        theirs.close()
        try:
            ours.recv()
            ours.send(self._evaluate)
        except (EOFError, OSError) as error:
            raise RotorkitError(
                "a worker process could not start; use one job, or in a script put the call "
                'under `if __name__ == "__main__":`'
            ) from error
        return ours

    def _receive(self, pipe: Any) -> Outcome:
        try:
            reply = pipe.recv()
        except (EOFError, OSError):
            self._stop(pipe)
            return LOST
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _stop(self, pipe: Any) -> None:
        process = self._processes.pop(pipe)
        if process.is_alive():
            process.kill()
            process.join()
        pipe.close()


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Ignore Ctrl-C, as will a process started meanwhile. Its parent stops it quietly."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _serve(pipe: Any) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with _deaf_to_interrupts(), suppress(EOFError, OSError):
        pipe.send("started")
        evaluate = pipe.recv()
        while True:
            task = pipe.recv()
            try:
                reply = evaluate(task)
            except Exception as error:
                reply = error
            pipe.send(reply)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
