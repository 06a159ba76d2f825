"""The genes of a 1D network. Their ranges hold every preset. This does not import torch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from rotorkit.errors import UsageError
from rotorkit.nets.architecture import PRESETS, Architecture, ConvBlock
from rotorkit.search.problem import Design, Genes, Problem

MOST_BLOCKS = 5
MOST_DENSE = 2
_ABOVE_CHANCE = 0.01

_BLOCK = {
    "filters": IntDistribution(8, 256, log=True),
    "kernel": IntDistribution(3, 256, log=True),
    "stride": IntDistribution(1, 8, log=True),
    "pool": IntDistribution(1, 4, log=True),
}
_WHOLE = {
    "dropout": FloatDistribution(0.0, 0.8),
    "epochs": IntDistribution(10, 100, log=True),
    "batch_size": IntDistribution(8, 128, log=True),
    "learning_rate": FloatDistribution(3e-4, 3e-2, log=True),
    "readout": CategoricalDistribution(["flatten", "level"]),
}
SPACE = {
    "blocks": IntDistribution(1, MOST_BLOCKS),
    **{f"{name}{i}": gene for i in range(MOST_BLOCKS) for name, gene in _BLOCK.items()},
    "stride0": IntDistribution(1, 64, log=True),  # the first block may act as a filter bank
    "dense": IntDistribution(0, MOST_DENSE),
    **{f"units{i}": IntDistribution(16, 512, log=True) for i in range(MOST_DENSE)},
    **_WHOLE,
}


def express(genes: Mapping[str, Any]) -> Architecture:
    """The network that these genes describe. Genes of layers beyond its depth lie dormant."""
    blocks = [{name: genes[f"{name}{i}"] for name in _BLOCK} for i in range(genes["blocks"])]
    return replace(
        PRESETS["cnn1d"],
        blocks=tuple(ConvBlock(**block) for block in blocks),
        dense=tuple(genes[f"units{i}"] for i in range(genes["dense"])),
        **{name: genes[name] for name in _WHOLE},
    )


def genes_of(architecture: Architecture) -> dict[str, Any]:
    """The genes that `express` turns into ``architecture``, without the dormant ones."""
    genes = {"blocks": len(architecture.blocks), "dense": len(architecture.dense)}
    for i, block in enumerate(architecture.blocks):
        genes |= {f"{name}{i}": value for name, value in asdict(block).items()}
    genes |= {f"units{i}": units for i, units in enumerate(architecture.dense)}
    return genes | {name: getattr(architecture, name) for name in _WHOLE}


@dataclass(frozen=True)
class Limits:
    """``max_cost`` is a network's training time over ``cnn1d``'s. ``epochs`` caps those of both."""

    max_cost: float
    max_parameters: int
    epochs: int | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None and not value > 0:
                raise UsageError(f"--{name.replace('_', '-')} is {value}; give more than 0")

    def capped(self, network: Architecture) -> Architecture:
        return replace(network, epochs=min(network.epochs, self.epochs or network.epochs))


def network_problem(
    channels: int, samples: int, classes: int, limits: Limits, *, from_scratch: bool = False
) -> Problem:
    """The search for a network that takes windows of this size, within ``limits``."""

    def cost(network: Architecture, length: int = samples) -> float:
        return network.epochs * network.cost(channels, length, classes)

    usual = limits.capped(PRESETS["cnn1d"])
    most = limits.max_cost * cost(usual, max(samples, usual.shortest_input))

    def design(genes: Genes) -> Design | None:
        network = limits.capped(express(genes))
        allowed = (
            network.fits(samples)
            and network.parameter_count(channels, samples, classes) <= limits.max_parameters
            and cost(network) <= most
        )
        return network.to_json() if allowed else None

    return Problem(
        SPACE,
        design,
        lambda chosen: cost(Architecture.from_json(chosen)),
        starts=() if from_scratch else (genes_of(PRESETS["cnn1d"]),),
        floor=1 / classes + _ABOVE_CHANCE,
    )
