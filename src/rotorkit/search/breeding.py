"""New candidates, from Optuna's genetic sampler.

With one objective, NSGA-II is the plain algorithm: the best ``population`` candidates so far
survive (elitism), parents win tournaments of two, each gene comes from either parent, and a
mutated gene is drawn afresh. Random newcomers are added here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from rotorkit.data.history import to_json
from rotorkit.search.interface import Design, Genes, SearchSpace
from rotorkit.search.options import Plan

MUTATION = 0.1  # the chance for each gene
_MOST_DRAWS = 1000  # for one candidate


@dataclass(frozen=True)
class Offspring:
    """``origin`` is ``start``, ``random`` or ``child``. ``trial`` is its number in Optuna."""

    design: Design
    origin: str
    trial: int


class _Sampler(optuna.samplers.NSGAIISampler):
    """Breeds a child, unless ``given`` holds genes: then the others are drawn at random."""

    given: Genes | None = None
    space: dict[str, Any]

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict:
        return self.space

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: dict) -> Genes:
        if self.given is None:
            return super().sample_relative(study, trial, search_space)
        self.get_trial_generation(study, trial)  # enrols it, so that it can become a parent
        return self.given


class Breeder:
    """Gives a generation at a time. The same seed and ranks give the same candidates."""

    def __init__(self, space: SearchSpace, plan: Plan) -> None:
        self._space, self._population = space, plan.population
        self._newcomers = max(round(plan.newcomers * plan.population), plan.newcomers > 0)
        self._sampler = _Sampler(
            population_size=plan.population, mutation_prob=MUTATION, seed=plan.seed
        )
        self._sampler.space = dict(space.genes)
        with _quiet():
            self._study = optuna.create_study(direction="maximize", sampler=self._sampler)
        self._known: set[str] = set()
        #: Draws that were impossible, too large or repeats, and so were never tried.
        self.rejected = 0

    def generation(self) -> list[Offspring]:
        """The next generation: shorter than the population only if no more can be found."""
        first = not self._known
        starts = self._space.starts[: self._population] if first else ()
        brood = [born for genes in starts if (born := self._draw(genes, "start", draws=1))]
        while len(brood) < self._population:
            random = first or len(brood) < self._newcomers
            born = (None if random else self._draw(None, "child")) or self._draw({}, "random")
            if born is None:
                break
            brood.append(born)
        return brood

    def tell(self, offspring: Offspring, rank: float) -> None:
        """Record how well a candidate did. Call it for a whole generation before the next."""
        with _quiet():
            self._study.tell(offspring.trial, rank)

    def _draw(self, given: Genes | None, origin: str, draws: int = _MOST_DRAWS) -> Offspring | None:
        self._sampler.given = given
        with _quiet():
            for _ in range(draws):
                trial = self._study.ask(self._sampler.space)
                design = self._space.express(trial.params)
                if design is not None and (key := to_json(design)) not in self._known:
                    self._known.add(key)
                    return Offspring(design, origin, trial.number)
                self._study.tell(trial, state=TrialState.PRUNED)
                self.rejected += 1
        return None


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
