"""The search itself: breed a generation, try it, and decide whether to go on."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from rotorkit.errors import UsageError
from rotorkit.feedback import note, track
from rotorkit.search.breeding import Breeder
from rotorkit.search.checkpoint import Checkpoint
from rotorkit.search.problem import Design, Outcome, Problem, Task
from rotorkit.search.workers import Workers

MOST_CANDIDATES = 100_000
_GAIN = 1e-3  # a smaller rise in the best fitness is no progress


@dataclass(frozen=True)
class Plan:
    """How to breed and when to stop.

    ``newcomers`` is the share of each generation drawn at random; 1 makes it a random search.
    ``patience`` counts generations without progress. No candidate starts after ``minutes``.
    """

    population: int = 10
    generations: int = 8
    newcomers: float = 0.2
    target: float | None = 1.0
    patience: int = 3
    minutes: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checks = (
            ("population", self.population >= 2, "2 or more"),
            ("generations", self.generations >= 1, "1 or more"),
            ("newcomers", 0 <= self.newcomers <= 1, "a share from 0 to 1"),
            ("target", self.target is None or 0 < self.target <= 1, "a fitness above 0, up to 1"),
            ("patience", self.patience >= 1, "1 or more"),
            ("minutes", self.minutes is None or self.minutes > 0, "a time above 0"),
        )
        for name, valid, allowed in checks:
            if not valid:
                raise UsageError(f"--{name} is {getattr(self, name)}; give {allowed}")
        if self.population * self.generations > MOST_CANDIDATES:
            raise UsageError(
                f"--population times --generations is over {MOST_CANDIDATES:,}; lower one of them"
            )


@dataclass(frozen=True)
class Candidate:
    generation: int
    origin: str
    design: Design
    outcome: Outcome


@dataclass(frozen=True)
class Evolution:
    """Every candidate tried, why the search ``stopped``, and how many draws it ``rejected``."""

    candidates: list[Candidate]
    stopped: str
    rejected: int

    @property
    def best(self) -> Candidate:
        return _best(self.candidates)


def evolve(problem: Problem, plan: Plan, workers: Workers, checkpoint: Checkpoint) -> Evolution:
    """Run the search. Short of the time limit, the number of workers does not change the result.

    That holds because a candidate's bar, the median early score, comes from earlier generations.
    """
    deadline = time.monotonic() + 60 * (plan.minutes or math.inf)
    breeder = Breeder(problem, plan.population, plan.newcomers, plan.seed)
    candidates: list[Candidate] = []
    bests: list[float] = []

    def in_time() -> bool:
        return time.monotonic() < deadline

    for generation in range(plan.generations):
        brood = breeder.generation()
        early = [c.outcome.early for c in candidates if c.outcome.early is not None]
        bar = max(problem.floor, statistics.median(early or [0.0]))
        tasks = [Task(offspring.design, bar) for offspring in brood]
        waiting = [task for task in tasks if checkpoint.get(task) is None]
        resumed = len(tasks) - len(waiting)
        if plan.minutes is None:  # the longest first, so that the workers finish together
            waiting.sort(key=lambda task: -problem.cost(task.design))
        results = workers.run(_while(in_time, waiting, always_first=not candidates))
        for task, outcome in track(results, f"generation {generation + 1}", len(waiting)):
            checkpoint.add(task, outcome)
        for offspring, task in zip(brood, tasks, strict=True):
            if (known := checkpoint.get(task)) is not None:
                breeder.tell(offspring, known.rank)
                candidates.append(Candidate(generation, offspring.origin, task.design, known))
        if candidates:
            bests.append(_best(candidates).outcome.rank)
            note(_summary(generation, candidates, resumed))
        if stopped := _reason_to_stop(plan, bests, len(brood), in_time()):
            break
    return Evolution(candidates, stopped or "generations", breeder.rejected)


def _while(condition: Callable[[], bool], tasks: list[Task], always_first: bool) -> Iterator[Task]:
    yield from tasks[:always_first]
    yield from takewhile(lambda _: condition(), tasks[always_first:])


def _best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.outcome.rank)


def _reason_to_stop(plan: Plan, bests: list[float], born: int, in_time: bool) -> str:
    if born < plan.population:
        return "exhausted"
    if plan.target is not None and bests[-1] >= plan.target - 1e-4:  # the rank's tie-break
        return "target"
    if not in_time:
        return "time"
    if len(bests) > plan.patience and bests[-1] < bests[-1 - plan.patience] + _GAIN:
        return "converged"
    return ""


def _summary(generation: int, candidates: list[Candidate], resumed: int) -> str:
    states = [c.outcome.state for c in candidates if c.generation == generation]
    counts = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
    fitness = _best(candidates).outcome.fitness
    best = "" if fitness is None else f"; best fitness so far {fitness:.3f}"
    earlier = f" ({resumed} from the checkpoint)" if resumed else ""
    return f"generation {generation + 1}: {counts or 'none tried'}{earlier}{best}"
