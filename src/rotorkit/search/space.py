"""The genes of a 1D network. Their ranges hold every preset. This does not import torch."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from rotorkit.nets.architecture import PRESETS, Architecture, ConvBlock
from rotorkit.search.interface import Design, Genes, SearchSpace
from rotorkit.search.options import Plan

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


def network_space(channels: int, samples: int, classes: int, plan: Plan) -> SearchSpace:
    """The networks that take windows of this size, within the limits of ``plan``."""

    def capped(network: Architecture) -> Architecture:
        return replace(network, epochs=min(network.epochs, plan.epochs or network.epochs))

    def cost(network: Architecture, length: int = samples) -> float:
        return network.epochs * network.cost(channels, length, classes)

    usual = capped(PRESETS["cnn1d"])
    most = plan.max_cost * cost(usual, max(samples, usual.shortest_input))

    def design(genes: Genes) -> Design | None:
        network = capped(express(genes))
        allowed = (
            network.fits(samples)
            and network.parameter_count(channels, samples, classes) <= plan.max_parameters
            and cost(network) <= most
        )
        return network.to_json() if allowed else None

    return SearchSpace(
        SPACE,
        design,
        lambda chosen: cost(Architecture.from_json(chosen)),
        starts=() if plan.from_scratch else (genes_of(PRESETS["cnn1d"]),),
        floor=1 / classes + _ABOVE_CHANCE,
    )
