"""Train the encoder behind `rotorkit embed builtin`, on simulations only.

    python shell/simulation-study/make_encoder.py src/rotorkit/nets/builtin.h5

The network is trained for the use it gets: telling a machine's states apart from one example of
each. An episode shows it several states of one random rig, three times: a window, a later window
of the same run, and a window from another mounting, often at another speed. After standardising,
as a classifier would, the pictures of one state must be each other's nearest neighbours.
"""

import argparse
import logging
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import rotorkit
from rotorkit.data.history import logged
from rotorkit.data.model import Model
from rotorkit.feedback import track
from rotorkit.nets.cnn2d import stored_front
from rotorkit.nets.devices import seeded
from rotorkit.nets.encoder2d import Front
from rotorkit.nets.network import measure_norms
from rotorkit.nets.trainer import adam, descend, run_epochs
from rotorkit.physics.presets import random_rig

EVERYWHERE = "healthy unbalance misalignment angular-misalignment rub looseness crack"
FAULTS = {
    "probes": f"{EVERYWHERE} whirl breathing-crack",
    "accelerometers": f"{EVERYWHERE} bearing",
}
RIGS_PER_STEP, STATES = 3, 6
LEARNING_RATE = 3e-3
SHARPNESS = 3  # a neighbour's weight falls as this power of its squared distance
SAME_RUN_WEIGHT = 0.2
SHIFT = 10  # scales by which resonances may move: an octave of speed


def simulate_rig(number: int, rng: np.random.Generator) -> np.ndarray:
    """Scalograms (states, 2 mountings, 2 windows, 2 channels, scales, time) of one random rig."""
    rig, sensor = random_rig(rng), list(FAULTS)[number % 2]
    rpm = rig.run.rpm[0]
    other_rpm = rpm * (rng.uniform(0.85, 1.15) if number % 4 > 1 else 1.0001)
    recordings = rotorkit.simulate(
        *FAULTS[sensor].split(),
        f"unbalance:{rig.severities['unbalance'][0] / 2:.4g}",
        rig=rig,
        rpm=[rpm, other_rpm],
        takes=1,
        sensor=sensor,
        seconds=20 * 60 / rpm,
        rate_hz=round(800 * rpm / 60, -2),
        seed=int(rng.integers(2**31, 2**32)),
    )
    # The overlap starts the second window at another shaft angle.
    x = np.asarray(rotorkit.scalogram(recordings, axis="order", overlap=0.04, per_recording=2).x)
    return x.reshape(-1, 2, 2, *x.shape[1:])


def smooth_noise(knots: int, length: int) -> Tensor:
    return functional.interpolate(torch.randn(1, 1, knots), length, mode="linear")[0, 0]


def episode(rig: np.ndarray, states: int, rng: np.random.Generator) -> Tensor:
    """Pictures (3, states, scales, time), through a random transfer path and bandwidth."""
    chosen, mounting = rng.permutation(len(rig))[:states], rng.integers(2, size=states)
    window, channel = rng.integers(2, size=2)
    views = [(mounting, window), (mounting, 1 - window), (1 - mounting, window)]
    x = torch.from_numpy(np.array([rig[chosen, m, w, channel] for m, w in views]))
    scales = x.shape[2]
    resonances = 0.6 * smooth_noise(14, scales + 2 * SHIFT)
    starts = (SHIFT, SHIFT, rng.integers(2 * SHIFT + 1) if rng.random() < 0.5 else SHIFT)
    tilt = torch.linspace(*rng.normal(size=2), scales)
    log_gain = tilt + torch.stack([resonances[start : start + scales] for start in starts])
    log_gain[:, : rng.integers(40) if rng.random() < 0.4 else 0] = torch.nan
    return x * log_gain.exp()[:, None, :, None]


def batch(rigs: list[np.ndarray], count: int, states: int, rng: np.random.Generator) -> Tensor:
    episodes = [
        episode(rigs[number], states, rng) for number in rng.integers(len(rigs), size=count)
    ]
    return torch.stack(episodes).flatten(0, 2)[:, None]


def losses(embedded: Tensor) -> dict[str, Tensor]:
    """How badly each picture picks out its own state, and its own run."""
    z = embedded.reshape(RIGS_PER_STEP, 3 * STATES, -1)
    z = (z - z.mean(dim=1, keepdim=True)) / (z.var(dim=1, keepdim=True) + 1e-5).sqrt()
    logits = -SHARPNESS * ((z[:, :, None] - z[:, None]).square().mean(dim=-1) + 1e-3).log()
    by_state = logits[:, : 2 * STATES, 2 * STATES :].flatten(0, 1)
    by_run = logits[:, :STATES, STATES:].flatten(0, 1)
    state = torch.arange(STATES).repeat(RIGS_PER_STEP)
    return {
        "state_loss": functional.cross_entropy(by_state, state.repeat(2)),
        "run_loss": functional.cross_entropy(by_run, state),
    }


def train(rig_count: int, steps: int, seed: int) -> Model:
    with seeded(seed) as rng:
        rigs = [simulate_rig(number, rng) for number in track(range(rig_count), "Simulating")]
        front = Front()
        optimiser = adam(front.parameters(), LEARNING_RATE)

        def step(progress: float) -> dict[str, Tensor]:
            rate = min(0.1 + 9 * progress, 1) * (1 + math.cos(math.pi * progress)) / 2
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
            found = losses(front(batch(rigs, RIGS_PER_STEP, STATES, rng)))
            descend(optimiser, found["state_loss"] + SAME_RUN_WEIGHT * found["run_loss"])
            return found

        curves = run_epochs(step, 10, math.ceil(steps / 10), description="Training")
        measure_norms(front, (batch(rigs, 16, 1, rng).numpy() for _ in range(32)))
    print({name: values.round(3).tolist() for name, values in curves.items()})
    example = rotorkit.scalogram(rotorkit.simulate("healthy", takes=1), axis="order", overlap=0.5)
    return Model(
        name="builtin",
        classes=(),
        channels=example.channels,
        recipe=example.recipe,
        fitted=stored_front(front),
        history=logged("make_encoder", rigs=rig_count, steps=steps, seed=seed),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the built-in encoder.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--rigs", type=int, default=200)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.getLogger("rotorkit").setLevel(logging.ERROR)  # a rub that never touches stays in
    rotorkit.save(train(arguments.rigs, arguments.steps, arguments.seed), arguments.output)
