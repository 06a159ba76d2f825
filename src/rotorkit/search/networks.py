"""A search for the best network, and the record that is kept of it."""

import os
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.parallel import cores
from rotorkit.search.checkpoint import Checkpoint
from rotorkit.search.evolution import STOPS, evolve
from rotorkit.search.fitness import Fitness
from rotorkit.search.inputs import UNITS, Input
from rotorkit.search.options import Plan
from rotorkit.search.space import network_of, network_space, sizes
from rotorkit.search.workers import Processes, Workers

GPU_JOBS = 2  # each process takes its own share of the GPU's memory, about 1 GB at the least


def search_networks(
    fitness: Fitness,
    plan: Plan,
    jobs: int | None,
    scheduler: str | None,
    checkpoint: str | os.PathLike[str] | None,
    where: str,
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The content and the arrays of a search file. ``where`` names the rows in messages."""
    training = {reads: both[0] for reads, both in fitness.sides.items()}
    saved = Checkpoint(Path(checkpoint) if checkpoint else None, fitness.digest())
    with closing(_workers(fitness, jobs, scheduler)) as workers:
        evolution = evolve(network_space(training, plan), plan, workers, saved)
    if not evolution.candidates:
        raise RotorkitError(
            f"{where}: no network within the limits fits these windows; raise "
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
    if moved := [c.outcome for c in evolution.candidates if c.outcome.loss and c.outcome.reason]:
        note(f"{len(moved)} candidates ran on the CPU, as {moved[0].reason}; try fewer `jobs=`")
    design = evolution.best.design
    window = f"{design['window']:g} {UNITS[design['input']]}"
    note(
        f"stopped {STOPS[evolution.stopped]}; the best fitness is {best.fitness:.3f}, "
        f"on the input {design['input']} with windows of {window}"
    )

    def parameters(design: dict[str, Any]) -> int:
        return network_of(design).parameter_count(*sizes(training[Input.found_by(design)]))

    candidates = [
        {"generation": candidate.generation, "origin": candidate.origin}
        | asdict(candidate.outcome)
        | {"parameters": parameters(candidate.design)}
        | candidate.design
        for candidate in evolution.candidates
    ]
    content = {"best": design["architecture"], "fitness": best.fitness}
    content |= {"input": design["input"], "window": design["window"]}
    content["samples"] = training[Input.found_by(design)].inputs.x.shape[-1]
    return content | vars(evolution) | {"candidates": candidates}, {
        "generation": np.array([candidate["generation"] for candidate in candidates]),
        "fitness": np.array([candidate["fitness"] for candidate in candidates], float),
    }


def _workers(fitness: Fitness, jobs: int | None, scheduler: str | None) -> Workers:
    if scheduler is not None:
        from rotorkit.search.cluster import Cluster

        return Cluster(fitness, scheduler)
    if jobs is not None and jobs < 1:
        raise UsageError(f"`jobs=` is {jobs}; give 1 or more")
    if fitness.device != "cpu":
        from rotorkit.nets.devices import pick_device

        fitness = replace(fitness, device=str(pick_device(fitness.device)))
    jobs = jobs or (cores() if fitness.device == "cpu" else min(cores(), GPU_JOBS))
    return Workers(fitness) if jobs == 1 else Processes(fitness, jobs)
