"""The options of a search, with their defaults. ``ga_search`` explains them."""

from dataclasses import dataclass

from rotorkit.errors import UsageError

MOST_CANDIDATES = 100_000


@dataclass(frozen=True)
class Plan:
    """How to breed, when to stop, and the limits on a network: all that decides the result."""

    population: int = 10
    generations: int = 8
    newcomers: float = 0.2
    from_scratch: bool = False
    target: float | None = None
    patience: int = 3
    minutes: float | None = None
    max_cost: float | None = None
    max_parameters: int = 5_000_000
    epochs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checks = (
            ("population", self.population >= 2, "2 or more"),
            ("generations", self.generations >= 1, "1 or more"),
            ("newcomers", 0 <= self.newcomers <= 1, "a share from 0 to 1"),
            ("target", 0 <= (self.target or 0) <= 1, "a fitness up to 1, or 0 for no target"),
            ("patience", self.patience >= 1, "1 or more"),
            ("minutes", self.minutes is None or self.minutes > 0, "a time above 0"),
            ("max_cost", self.max_cost is None or self.max_cost > 0, "more than 0"),
            ("max_parameters", self.max_parameters > 0, "more than 0"),
            ("epochs", self.epochs is None or self.epochs > 0, "more than 0"),
        )
        for name, valid, allowed in checks:
            if not valid:
                raise UsageError(f"`{name}=` is {getattr(self, name)}; give {allowed}")
        if self.population * self.generations > MOST_CANDIDATES:
            raise UsageError(
                f"`population=` times `generations=` is over {MOST_CANDIDATES:,}; lower one of them"
            )
