"""The genes of a network and its input. Their ranges hold every preset."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Labelled
from rotorkit.nets.architecture import (
    PRESETS,
    SPECTRAL_CNN,
    Architecture,
    ConvBlock,
    SpectralArchitecture,
)
from rotorkit.search.inputs import LENGTHS, Input
from rotorkit.search.interface import Design, Genes, SearchSpace
from rotorkit.search.options import Plan

MOST_BLOCKS = 5
MOST_DENSE = 2
USUAL_COST = 2.0  # times that of cnn1d, where the user sets no limit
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
_SPECTRAL = {
    "filters": IntDistribution(1, 16, log=True),
    "kernel": IntDistribution(3, 9, step=2),
    "units": IntDistribution(16, 256, log=True),
    **dict.fromkeys(("orders", "hertz", "envelope"), FloatDistribution(1 / 8, 4, log=True)),
    "sparsity": FloatDistribution(1e-5, 1e-2, log=True),
    "noise": FloatDistribution(1 / 4, 4, log=True),
}
_SCHEDULE = ("epochs", "batch_size", "learning_rate")
SPACE = {
    "input": CategoricalDistribution(list(LENGTHS)),
    "window": IntDistribution(0, 2),  # a place among that input's lengths
    **_SPECTRAL,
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


def network_of(design: Design) -> Architecture | SpectralArchitecture:
    kind = SpectralArchitecture if design["input"] == "spectrum" else Architecture
    return kind.from_json(design["architecture"])


def sizes(data: Labelled) -> tuple[int, ...]:
    """What a network's size and cost depend on: the shape of a row, and the number of classes."""
    return *data.inputs.x.shape[1:], len(data.classes)


def network_space(training: Mapping[Input, Labelled], plan: Plan) -> SearchSpace:
    """The networks for the ``training`` rows of each input, within the limits of ``plan``.

    Unless the plan limits the cost, each preset is allowed whatever it costs.
    """
    waveform = next((reads for reads in training if reads.kind != "spectrum"), None)
    if waveform is None:
        raise RotorkitError(
            "the recordings are shorter than `cnn1d`'s windows; `segment` them first"
        )
    first = training[waveform]

    def capped(network: Any) -> Any:
        return replace(network, epochs=min(network.epochs, plan.epochs or network.epochs))

    def cost(network: Any, data: Labelled, size: tuple[int, ...] = ()) -> float:
        return network.epochs * len(data) * network.cost(*(size or sizes(data)))

    usual, (channels, samples, classes) = capped(PRESETS["cnn1d"]), sizes(first)
    size = channels, max(samples, usual.shortest_input), classes
    most = (plan.max_cost or USUAL_COST) * cost(usual, first, size)
    exempt = [] if plan.max_cost else [*map(capped, [*PRESETS.values(), SPECTRAL_CNN])]

    def design(genes: Genes) -> Design | None:
        if not (choices := [reads for reads in training if reads.kind == genes["input"]]):
            return None
        reads = choices[min(genes["window"], len(choices) - 1)]
        data = training[reads]
        if reads.kind == "spectrum":
            network = SpectralArchitecture(
                **{name: genes[name] for name in (*_SPECTRAL, *_SCHEDULE)}
            )
        elif not (network := express(genes)).fits(data.inputs.x.shape[-1]):  # type: ignore[assignment]
            return None
        network = capped(network)
        if network.parameter_count(*sizes(data)) > plan.max_parameters:
            return None
        if cost(network, data) > most and network not in exempt:
            return None
        return {"input": reads.kind, "window": reads.window, "architecture": network.to_json()}

    plain = {"input": waveform.kind, "window": 0}
    starts = (
        plain | genes_of(PRESETS["cnn1d"]),
        {"input": "spectrum", "window": 1} | SPECTRAL_CNN.to_json(),
        plain | genes_of(PRESETS["go-cnn1d"]),
    )
    return SearchSpace(
        SPACE,
        design,
        lambda chosen: cost(network_of(chosen), training[Input.found_by(chosen)]),
        starts=() if plan.from_scratch else starts,
        floor=1 / classes + _ABOVE_CHANCE,
    )
