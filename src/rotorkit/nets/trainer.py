"""The one training loop, and supervised training through it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil, cos, pi
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.optimizer import ParamsT

from rotorkit.data.rows import Rows, held
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import track
from rotorkit.learn.interface import Labelled, Training
from rotorkit.nets.batches import balancing_weights, draw_batches
from rotorkit.nets.network import Network, as_input, measure_norms, outputs

Curves = dict[str, np.ndarray]
#: Called with the epoch, from 0, and its figures. It may add figures, or return True to stop.
EpochCallback = Callable[[int, dict[str, float]], bool | None]

FEWEST_STEPS = 8  # in an epoch, so that a handful of rows is still learnt
NORM_BATCHES = 16


@dataclass(frozen=True)
class Schedule:
    """How a network is trained.

    ``learning_rate`` is Adam's peak rate: it rises for a tenth of the steps, then falls as a
    cosine. ``balanced`` draws every class equally often, and ``smoothing`` is that of the labels.
    """

    epochs: int
    batch_size: int
    learning_rate: float = 1e-3
    balanced: bool = True
    smoothing: float = 0.0

    @classmethod
    def of(cls, usual: Any, options: Training, smoothing: float = 0.0) -> "Schedule":
        """The epochs, batch size and learning rate of ``usual``, unless the options give others."""
        own = cls(usual.epochs, usual.batch_size, usual.learning_rate, smoothing=smoothing)
        return replace(own, balanced=options.balance != "none", **options.schedule)


def adam(parameters: ParamsT, learning_rate: float, momentum: float = 0.9) -> torch.optim.Adam:
    """Adam, with its update fused into one pass over the weights."""
    return torch.optim.Adam(parameters, learning_rate, (momentum, 0.999), fused=True)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step down ``loss``."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def run_epochs(
    step: Callable[[float], Mapping[str, Tensor]],
    epochs: int,
    steps: int,
    after_epoch: EpochCallback | None = None,
    description: str | None = None,
) -> Curves:
    """Call ``step(progress)``, with progress from 0 to 1, ``steps`` times in each epoch.

    Returns each figure that ``step`` reports, averaged per epoch. There is a progress bar unless
    ``description`` is None.
    """
    if epochs < 1:
        raise UsageError(f"`epochs=` is {epochs}; give 1 or more")
    total = epochs * steps
    curves, sums = defaultdict(list), dict[str, Any]()
    for done in range(total) if description is None else track(range(total), description):
        for name, figure in step(done / total).items():  # kept tensors would fragment the heap
            sums[name] = sums.get(name, 0) + figure.detach()
        if (done + 1) % steps:
            continue
        figures = {name: float(summed) / steps for name, summed in sums.items()}
        sums.clear()
        stop = after_epoch is not None and after_epoch(done // steps, figures)
        for name, value in figures.items():
            curves[name].append(value)
        if stop:
            break
    return {name: np.array(values) for name, values in curves.items()}


def train_classifier(
    network: Network,
    x: Rows,
    y: np.ndarray,
    schedule: Schedule,
    rng: np.random.Generator,
    *,
    augment: Callable[[Tensor], Tensor] | None = None,
    penalty: Callable[[], Tensor] | None = None,
    validation: Labelled | None = None,
    on_epoch: EpochCallback | None = None,
) -> Curves:
    """Train ``network`` in place, on its own device, by cross-entropy on class numbers ``y``.

    ``augment`` alters each training batch, and ``penalty`` is added to its loss. The curves are
    ``loss`` and ``accuracy`` and, given ``validation`` rows, ``validation_loss`` and
    ``validation_accuracy`` (both means over classes). With ``on_epoch`` there is no progress bar.
    """
    weights = balancing_weights(y) if schedule.balanced else np.ones(len(y))
    batches = draw_batches(held(x), weights, schedule.batch_size, rng)
    watched = (held(validation.inputs.x), validation.y) if validation else None
    optimiser = adam(network.parameters(), schedule.learning_rate)

    def step(progress: float) -> dict[str, Tensor]:
        rows, positions = next(batches)
        inputs = as_input(rows, network)
        logits = network(augment(inputs) if augment else inputs)
        classes = torch.from_numpy(y[positions]).to(logits.device, torch.long)
        loss = functional.cross_entropy(logits, classes, label_smoothing=schedule.smoothing)
        rate = min(0.1 + 9 * progress, 1) * (1 + cos(pi * progress)) / 2
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * rate
        descend(optimiser, loss + penalty() if penalty else loss)
        return {"loss": loss, "accuracy": (logits.argmax(dim=1) == classes).float().mean()}

    def after_epoch(epoch: int, figures: dict[str, float]) -> bool | None:
        if not np.isfinite(figures["loss"]):
            raise RotorkitError(
                f"training diverged in epoch {epoch + 1}; look for extreme values with `info`, or "
                "give a smaller `learning_rate=`"
            )
        if validation or epoch + 1 == schedule.epochs:
            # Running statistics trail the weights, and small batches make them noisy.
            count = NORM_BATCHES if epoch + 1 == schedule.epochs else min(NORM_BATCHES, steps) // 4
            measure_norms(network, (rows for rows, _ in islice(batches, count)))
        if watched:
            figures |= _validate(network, *watched)
        network.train()
        return on_epoch is not None and on_epoch(epoch, figures)

    steps = max(ceil(len(y) / schedule.batch_size), FEWEST_STEPS)
    network.train()
    curves = run_epochs(step, schedule.epochs, steps, after_epoch, None if on_epoch else "Training")
    network.eval()
    return curves


def _validate(network: Network, x: Rows, y: np.ndarray) -> dict[str, float]:
    logits, classes = outputs(network, x).cpu(), torch.tensor(y, dtype=torch.long)
    losses = functional.cross_entropy(logits, classes, reduction="none")
    hits, weights = logits.argmax(dim=1) == classes, balancing_weights(y)
    return {
        "validation_loss": float(np.average(losses.numpy(), weights=weights)),
        "validation_accuracy": float(np.average(hits.numpy(), weights=weights)),
    }
