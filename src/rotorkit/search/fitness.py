"""The fitness of one network in a search. Only the process that trains it imports torch."""

import math
import threading
import time
from dataclasses import dataclass

from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Labelled, Training
from rotorkit.search.problem import Outcome, Task

EARLY = 1 / 3  # the share of its epochs after which a candidate is held against the bar

_ONE_AT_A_TIME = threading.Lock()  # torch's seed and thread count belong to the whole process


@dataclass(frozen=True, eq=False)
class Fitness:
    """Balanced accuracy on ``validation`` after the last epoch, as ``pretrain`` keeps the last."""

    training: Labelled
    validation: Labelled
    seed: int = 0
    device: str = "auto"

    def __call__(self, task: Task) -> Outcome:
        """Train on one thread, so that the outcome does not depend on the number of jobs."""
        import torch

        with _ONE_AT_A_TIME:
            threads = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                return self._train(task)
            finally:
                torch.set_num_threads(threads)

    def _train(self, task: Task) -> Outcome:
        from rotorkit.nets import cnn1d
        from rotorkit.nets.network import pick_device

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
            curves = cnn1d.fit(
                self.training,
                options,
                validation=self.validation,
                on_epoch=hopeless,
                progress=False,
            ).curves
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
