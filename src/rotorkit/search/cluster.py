"""Candidates on a Dask cluster, one for each worker at a time."""

import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from rotorkit.errors import RotorkitError
from rotorkit.search.problem import Evaluate, Outcome, Task
from rotorkit.search.workers import LOST

CONNECT_S = 10.0
NO_WORKERS_S = 120.0
_POLL_S = 1.0


class Cluster:
    """The workers of the scheduler at ``address``. They may come and go during a search.

    Dask gives a lost worker's candidate to another, and gives up on one that keeps killing them.
    """

    def __init__(self, evaluate: Evaluate, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise RotorkitError("--scheduler needs Dask; install 'rotorkit[dask]'") from error
        self._address = address
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RotorkitError(
                f"{address}: no Dask scheduler answers ({error}); start one with `dask scheduler` "
                "and give its address, as in tcp://HOST:8786"
            ) from error
        with warnings.catch_warnings():
            # The scheduler keeps a task's arguments, whereas scattered data dies with its workers.
            warnings.filterwarnings("ignore", "Sending large graph")
            self._evaluate = self._client.submit(_keep, evaluate, pure=False)

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Outcome]]:
        from distributed import wait

        busy: dict[Any, tuple[Task, str]] = {}
        more = True
        while more or busy:
            workers = self._workers()
            idle = sorted(workers - {worker for _, worker in busy.values()})
            for worker in idle[: max(0, len(workers) - len(busy))]:
                if (task := next(tasks, None)) is None:
                    more = False
                    break
                place = {"workers": [worker], "allow_other_workers": True, "pure": False}
                busy[self._client.submit(_try, self._evaluate, task, **place)] = task, worker
            if busy:
                with self._client.as_current(), suppress(TimeoutError, CancelledError):
                    wait(list(busy), _POLL_S, return_when="FIRST_COMPLETED")
            for future in [future for future in busy if future.done()]:
                yield busy.pop(future)[0], self._outcome(future)

    def close(self) -> None:
        self._client.close()

    def _workers(self) -> set[str]:
        """The addresses of the workers, waiting a while if there are none."""
        deadline = time.monotonic() + NO_WORKERS_S
        while time.monotonic() < deadline:
            try:
                if workers := set(self._client.nthreads()):
                    return workers
            except (OSError, AttributeError, RuntimeError) as error:  # the client has shut down
                raise self._failure("the scheduler is gone") from error
            time.sleep(_POLL_S / 10)
        raise self._failure(f"the cluster has had no workers for {NO_WORKERS_S:g} s")

    def _outcome(self, future: Any) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return LOST
        except (CancelledError, OSError) as error:
            raise self._failure("the scheduler is gone") from error
        except Exception as error:
            cause = f"a worker failed with {error!r}; each needs this version of rotorkit"
            raise self._failure(cause) from error

    def _failure(self, cause: str) -> RotorkitError:
        return RotorkitError(f"{self._address}: {cause}; mend the cluster and run this again")


def _keep(evaluate: Evaluate) -> Evaluate:
    return evaluate


def _try(evaluate: Evaluate, task: Task) -> Outcome:
    return evaluate(task)
