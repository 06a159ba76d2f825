"""``ga-search``: a genetic search for the 1D network that validates best on source rows."""

import hashlib
import os
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import logged, plain, to_json
from rotorkit.data.model import Document
from rotorkit.data.rows import most_in_memory
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.learn.interface import Labelled
from rotorkit.learn.thinning import thin
from rotorkit.nets.architecture import Architecture
from rotorkit.search.checkpoint import Checkpoint
from rotorkit.search.cluster import Cluster
from rotorkit.search.evolution import Evolution, Plan, evolve
from rotorkit.search.fitness import Fitness
from rotorkit.search.space import Limits, network_problem
from rotorkit.search.split import search_split
from rotorkit.search.workers import Processes, Serial, Workers
from rotorkit.steps import inputs
from rotorkit.version import __version__

_STOPS = {
    "generations": "after the last generation",
    "target": "at the target fitness",
    "converged": "for want of progress",
    "time": "at the time limit",
    "exhausted": "as no more networks fit the limits",
}


def ga_search(
    rows: AnyRows,
    *,
    population: int = 10,
    generations: int = 8,
    newcomers: float = 0.2,
    target: float | None = 1.0,
    patience: int = 3,
    minutes: float | None = None,
    max_cost: float = 2.0,
    max_parameters: int = 5_000_000,
    epochs: int | None = None,
    from_scratch: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Document:
    """Search the layers, dropout, epochs and batch size of a 1D network, for ``pretrain``.

    Fitness is balanced accuracy on a held-out speed, or on held-out recordings when there is one
    speed. ``newcomers`` is the share of each generation drawn at random; 1 gives a random search.
    The first generation holds ``cnn1d``, unless ``from_scratch``. The search stops at the
    ``target`` fitness, after ``patience`` generations without progress, or after ``minutes``.

    No network is trained that has over ``max_parameters``, or would take over ``max_cost`` times
    as long as ``cnn1d``; none trains for more than ``epochs``. Candidates run in ``jobs``
    processes, or on the Dask cluster at ``scheduler``. A search that is run again with the same
    ``checkpoint`` file goes on from where it stopped.
    """
    plan = Plan(population, generations, newcomers, target, patience, minutes, seed)
    limits = Limits(max_cost, max_parameters, epochs)
    if jobs < 1:
        raise UsageError(f"--jobs is {jobs}; give 1 or more")
    inputs.need_labels(rows)
    windows = inputs.in_canonical_order(inputs.prepare(rows, "waveform"))
    classes = tuple(sorted(set(windows.meta["label"])))
    if len(classes) < 2:
        raise RotorkitError(f"{rows.where}: holds only {classes[0]!r}; a search needs two classes")
    training, validation, how = search_split(windows, np.random.default_rng(seed))
    fitness = Fitness(
        _thinned(training, classes, "training"),
        _thinned(validation, classes, "validation"),
        seed,
        device,
    )
    note(f"training on {len(fitness.training):,} windows; fitness is on {how}")
    size = (windows.x.shape[1], windows.x.shape[2], len(classes))
    problem = network_problem(*size, limits, from_scratch=from_scratch)
    saved = Checkpoint(None if checkpoint is None else Path(checkpoint), _digest(fitness))
    with closing(_workers(fitness, jobs, scheduler)) as workers:
        evolution = evolve(problem, plan, workers, saved)
    content = _content(evolution, size, rows.where)
    content.update(validation=how, samples=size[1])
    note(f"stopped {_STOPS[evolution.stopped]}; the best fitness is {content['fitness']:.3f}")
    candidates = content["candidates"]
    return Document(
        kind="search",
        content=plain(content),
        arrays={
            "generation": np.array([candidate["generation"] for candidate in candidates]),
            "fitness": np.array([candidate["fitness"] for candidate in candidates], float),
        },
        seen=lineage.seen(windows.meta, labelled=True),
        history=logged(
            "ga-search", windows, **asdict(plan), **asdict(limits), from_scratch=from_scratch
        ),
    )


def _thinned(rows: Samples, classes: tuple[str, ...], side: str) -> Labelled:
    """As many of the rows as every worker can hold in memory."""
    most = most_in_memory(rows.x)
    chosen = thin(np.arange(len(rows)), rows.meta.codes("label"), most, f"{side} windows")
    return inputs.labelled(rows.take(np.sort(chosen)).in_memory(), classes)


def _digest(fitness: Fitness) -> str:
    """A hash of all that a candidate's outcome depends on, besides its own design and bar."""
    digest = hashlib.sha256(to_json([__version__, fitness.seed]).encode())
    for data in (fitness.training, fitness.validation):
        for array in (data.inputs.x, data.y):
            digest.update(to_json(array.shape).encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _workers(fitness: Fitness, jobs: int, scheduler: str | None) -> Workers:
    if scheduler is not None:
        return Cluster(fitness, scheduler)
    return Serial(fitness) if jobs == 1 else Processes(fitness, jobs)


def _content(evolution: Evolution, size: tuple[int, int, int], where: str) -> dict[str, Any]:
    if not evolution.candidates:
        raise RotorkitError(
            f"{where}: no network within the limits fits windows of {size[1]} samples; raise "
            "--max-cost or --max-parameters, or segment with a larger --samples"
        )
    best = evolution.best
    if best.outcome.fitness is None:
        raise RotorkitError(
            f"{where}: no candidate could be trained ({best.outcome.reason}); "
            "try `pretrain --model cnn1d` on these rows to see why"
        )
    if best.outcome.state == "cut":
        note("no candidate did better than chance; check the labels, or try longer windows")
    candidates = [
        {"generation": candidate.generation, "origin": candidate.origin}
        | asdict(candidate.outcome)
        | {"parameters": Architecture.from_json(candidate.design).parameter_count(*size)}
        | {"architecture": candidate.design}
        for candidate in evolution.candidates
    ]
    return {
        "best": best.design,
        "fitness": best.outcome.fitness,
        "stopped": evolution.stopped,
        "rejected": evolution.rejected,
        "candidates": candidates,
    }
