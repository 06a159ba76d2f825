"""The search itself: breed a generation, try it, and decide whether to go on."""

import math
import statistics
import time
from dataclasses import dataclass

from rotorkit.feedback import note, track
from rotorkit.search.breeding import Breeder
from rotorkit.search.checkpoint import Checkpoint
from rotorkit.search.interface import Design, Outcome, SearchSpace, Task
from rotorkit.search.options import Plan
from rotorkit.search.workers import Workers

_GAIN = 1e-3  # a smaller rise in the best fitness is no progress

#: Why a search may stop, in words.
STOPS = {
    "generations": "after the last generation",
    "target": "at the target fitness",
    "converged": "for want of progress",
    "time": "at the time limit",
    "exhausted": "as no more networks fit the limits",
}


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


def evolve(space: SearchSpace, plan: Plan, workers: Workers, checkpoint: Checkpoint) -> Evolution:
    """Run the search. Short of the time limit, the number of workers does not change the result.

    That holds because a candidate's bar, the median early score, comes from earlier generations.
    """
    deadline = time.monotonic() + 60 * (plan.minutes or math.inf)
    breeder = Breeder(space, plan)
    candidates: list[Candidate] = []
    bests: list[float] = []

    def in_time() -> bool:
        return time.monotonic() < deadline

    for generation in range(plan.generations):
        brood = breeder.generation()
        early = [c.outcome.early for c in candidates if c.outcome.early is not None]
        bar = max(space.floor, statistics.median(early or [0.0]))
        tasks = [Task(offspring.design, bar) for offspring in brood]
        waiting = [task for task in tasks if checkpoint.get(task) is None]
        resumed = len(tasks) - len(waiting)
        if plan.minutes is None:  # the longest first, so that the workers finish together
            waiting.sort(key=lambda task: -space.cost(task.design))
        # Even with no time left, the search's very first candidate is tried.
        results = workers.run(t for i, t in enumerate(waiting) if in_time() or i + generation == 0)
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


def _best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.outcome.rank)


def _reason_to_stop(plan: Plan, bests: list[float], born: int, in_time: bool) -> str:
    if born < plan.population:
        return "exhausted"
    if plan.target and bests[-1] >= plan.target - 1e-4:  # the rank's tie-break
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
