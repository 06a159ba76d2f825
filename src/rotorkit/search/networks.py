"""A search for the best network, and the record that is kept of it."""

import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.nets.architecture import Architecture
from rotorkit.parallel import cores
from rotorkit.search.checkpoint import Checkpoint
from rotorkit.search.evolution import STOPS, evolve
from rotorkit.search.fitness import Fitness
from rotorkit.search.options import Plan
from rotorkit.search.space import network_space
from rotorkit.search.workers import Processes, Workers


def search_networks(
    fitness: Fitness,
    plan: Plan,
    jobs: int | None,
    scheduler: str | None,
    checkpoint: str | os.PathLike[str] | None,
    where: str,
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The content and the arrays of a search file. ``where`` names the rows in messages."""
    _, channels, samples = fitness.training.inputs.x.shape
    size = channels, samples, len(fitness.training.classes)
    saved = Checkpoint(Path(checkpoint) if checkpoint else None, fitness.digest())
    with closing(_workers(fitness, jobs, scheduler)) as workers:
        evolution = evolve(network_space(*size, plan), plan, workers, saved)
    if not evolution.candidates:
        raise RotorkitError(
            f"{where}: no network within the limits fits windows of {samples} samples; raise "
            "`max_cost=` or `max_parameters=`, or segment with a larger `samples=`"
        )
    best = evolution.best.outcome
    if best.fitness is None:
        raise RotorkitError(
            f"{where}: no candidate could be trained ({best.reason}); "
            "try `pretrain` with `model=cnn1d` on these rows to see why"
        )
    if best.state == "cut":
        note("no candidate did better than chance; check the labels, or try longer windows")
    note(f"stopped {STOPS[evolution.stopped]}; the best fitness is {best.fitness:.3f}")
    candidates = [
        {"generation": candidate.generation, "origin": candidate.origin}
        | asdict(candidate.outcome)
        | {"parameters": Architecture.from_json(candidate.design).parameter_count(*size)}
        | {"architecture": candidate.design}
        for candidate in evolution.candidates
    ]
    content = {"best": evolution.best.design, "fitness": best.fitness, "samples": samples}
    return content | vars(evolution) | {"candidates": candidates}, {
        "generation": np.array([candidate["generation"] for candidate in candidates]),
        "fitness": np.array([candidate["fitness"] for candidate in candidates], float),
    }


def _workers(fitness: Fitness, jobs: int | None, scheduler: str | None) -> Workers:
    if scheduler is not None:
        from rotorkit.search.cluster import Cluster

        return Cluster(fitness, scheduler)
    jobs = cores() if jobs is None else jobs
    if jobs < 1:
        raise UsageError(f"`jobs=` is {jobs}; give 1 or more")
    return Workers(fitness) if jobs == 1 else Processes(fitness, jobs)
