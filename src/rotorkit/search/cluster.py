"""Candidates on a Dask cluster, one for each worker at a time."""

import operator
import warnings
from collections.abc import Hashable
from concurrent.futures import CancelledError, Future

from rotorkit.errors import RotorkitError
from rotorkit.search.interface import Evaluate, Outcome, Task
from rotorkit.search.workers import LOST, Pool

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise RotorkitError("`scheduler=` needs Dask; install 'rotorkit[dask]'") from error

CONNECT_S = 10.0
NO_WORKERS_S = 120.0


class Cluster(Pool):
    """The workers of the scheduler at ``address``. They may come and go during a search.

    Dask gives a lost worker's candidate to another, and gives up on one that keeps killing them.
    """

    def __init__(self, evaluate: Evaluate, address: str) -> None:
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
            self._evaluate = self._client.submit(lambda kept: kept, evaluate, pure=False)

    def close(self) -> None:
        self._client.close()

    def names(self) -> set[Hashable]:
        """The addresses of the workers, waiting a while if there are none."""
        try:
            self._client.wait_for_workers(1, NO_WORKERS_S)
            return set(self._client.nthreads()) or self.names()
        except TimeoutError as error:
            raise self._failure(f"the cluster has had no workers for {NO_WORKERS_S:g} s") from error
        except (OSError, AttributeError, RuntimeError) as error:  # the client has shut down
            raise self._failure("the scheduler is gone") from error

    def submit(self, worker: Hashable, task: Task) -> Future:
        """Name the worker, or Dask would queue every task at the one that holds the rows."""
        executor = self._client.get_executor(workers=[worker], allow_other_workers=True, pure=False)
        return executor.submit(operator.call, self._evaluate, task)

    def outcome(self, future: Future) -> Outcome:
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
