"""The fitness of one network in a search. Only the process that trains it imports torch."""

import math
import time
from dataclasses import dataclass, replace

import joblib

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.learn import catalogue
from rotorkit.learn.interface import Labelled, Training
from rotorkit.search.inputs import Input
from rotorkit.search.interface import Outcome, Task
from rotorkit.version import __version__

EARLY = 1 / 3  # the share of its epochs after which a candidate is held against the bar


@dataclass(frozen=True, eq=False)
class Fitness:
    """Balanced accuracy on the validation rows after the last epoch, which ``pretrain`` keeps.

    ``sides`` holds the training and validation rows of each input.
    """

    sides: dict[Input, tuple[Labelled, Labelled]]
    seed: int = 0
    device: str = Training.device

    def digest(self) -> str:
        """A hash of all that a candidate's outcome depends on, besides its own design and bar."""
        arrays = [(data.inputs.x, data.y) for both in self.sides.values() for data in both]
        return joblib.hash([__version__, self.seed, arrays], "sha1")

    def __call__(self, task: Task) -> Outcome:
        """A candidate that the GPU has no room for is trained on the CPU, and so is not lost."""
        from rotorkit.nets.devices import GpuError, one_thread

        started = time.process_time()
        try:
            with one_thread():  # so that the outcome does not depend on the number of jobs
                try:
                    outcome = self._train(task, self.device)
                except GpuError as error:
                    outcome = replace(self._train(task, "cpu"), reason=str(error).split(";")[0])
        except UsageError:  # a missing GPU is the user's to mend, not a failed candidate
            raise
        except (RotorkitError, MemoryError) as error:
            outcome = Outcome("failed", reason=repr(error))
        return replace(outcome, seconds=time.process_time() - started)

    def _train(self, task: Task, device: str) -> Outcome:
        reads, architecture = Input.found_by(task.design), task.design["architecture"]
        epochs = architecture["epochs"]
        early_epochs = math.ceil(EARLY * epochs)
        accuracy: list[float] = []

        def hopeless(epoch: int, figures: dict[str, float]) -> bool:
            accuracy.append(figures["validation_accuracy"])
            return len(accuracy) == early_epochs and max(accuracy) < task.bar

        training, validation = self.sides[reads]
        options = Training(reads.model, self.seed, device=device, architecture=architecture)
        network = catalogue.learner(catalogue.MODELS[reads.model].learner)
        curves = network.fit(training, options, validation, hopeless).curves  # type: ignore[call-arg]
        loss = float(curves["validation_loss"][-1])
        return Outcome(
            "finished" if len(accuracy) == epochs else "cut",
            fitness=accuracy[-1],
            loss=loss if math.isfinite(loss) else None,
            early=max(accuracy[:early_epochs]),
        )
