"""The fitness of one network in a search. Only the process that trains it imports torch."""

import math
import time
from dataclasses import dataclass

import joblib

from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Labelled, Training
from rotorkit.search.interface import Outcome, Task
from rotorkit.version import __version__

EARLY = 1 / 3  # the share of its epochs after which a candidate is held against the bar


@dataclass(frozen=True, eq=False)
class Fitness:
    """Balanced accuracy on ``validation`` after the last epoch, as ``pretrain`` keeps the last."""

    training: Labelled
    validation: Labelled
    seed: int = 0
    device: str = "auto"

    def digest(self) -> str:
        """A hash of all that a candidate's outcome depends on, besides its own design and bar."""
        sides = [(data.inputs.x, data.y) for data in (self.training, self.validation)]
        return joblib.hash([__version__, self.seed, sides], "sha1")

    def __call__(self, task: Task) -> Outcome:
        """Train on one thread, so that the outcome does not depend on the number of jobs."""
        from rotorkit.nets import cnn1d
        from rotorkit.nets.network import one_thread, pick_device

        pick_device(self.device)  # a missing GPU is the user's to mend, not a failed candidate
        epochs = task.design["epochs"]
        early_epochs = math.ceil(EARLY * epochs)
        accuracy: list[float] = []

        def hopeless(epoch: int, figures: dict[str, float]) -> bool:
            accuracy.append(figures["validation_accuracy"])
            return len(accuracy) == early_epochs and max(accuracy) < task.bar

        options = Training("cnn1d", self.seed, device=self.device, architecture=task.design)
        started = time.process_time()
        try:
            with one_thread():
                curves = cnn1d.fit(self.training, options, self.validation, hopeless).curves
        except (RotorkitError, MemoryError) as error:
            return Outcome("failed", seconds=time.process_time() - started, reason=repr(error))
        loss = float(curves["validation_loss"][-1])
        return Outcome(
            "finished" if len(accuracy) == epochs else "cut",
            fitness=accuracy[-1],
            loss=loss if math.isfinite(loss) else None,
            early=max(accuracy[:early_epochs]),
            seconds=time.process_time() - started,
        )
