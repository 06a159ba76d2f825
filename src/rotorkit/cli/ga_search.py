"""``rotorkit ga-search``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Device, Input, Output, Seed, check_output, read_rows, write
from rotorkit.search.options import Plan
from rotorkit.steps.ga_search import ga_search

_STOP, _LIMIT, _RUN = "When to stop", "Limits on a network", "Where to run"


def command(
    context: typer.Context,
    file: Input = STDIO,
    population: Annotated[
        int, typer.Option(help="Candidates in each generation.")
    ] = Plan.population,
    generations: Annotated[int, typer.Option(help="The most generations.")] = Plan.generations,
    newcomers: Annotated[
        float, typer.Option(help="Share of a generation drawn at random; 1 is a random search.")
    ] = Plan.newcomers,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Leave `cnn1d` out of the first generation.")
    ] = Plan.from_scratch,
    target: Annotated[
        float | None,
        typer.Option(help="Stop at this fitness; 0 never does.", rich_help_panel=_STOP),
    ] = Plan.target,
    patience: Annotated[
        int, typer.Option(help="Generations without progress.", rich_help_panel=_STOP)
    ] = Plan.patience,
    minutes: Annotated[
        float | None, typer.Option(help="Start no candidate after this.", rich_help_panel=_STOP)
    ] = None,
    max_cost: Annotated[
        float, typer.Option(help="Training time, over that of `cnn1d`.", rich_help_panel=_LIMIT)
    ] = Plan.max_cost,
    max_parameters: Annotated[
        int, typer.Option(help="Number of weights.", rich_help_panel=_LIMIT)
    ] = Plan.max_parameters,
    epochs: Annotated[
        int | None, typer.Option(help="The most epochs.", rich_help_panel=_LIMIT)
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(help="Processes. Default: one per core.", rich_help_panel=_RUN)
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler's address.", rich_help_panel=_RUN)
    ] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(
            help="File to resume from, and keep. Default: beside the output, until it is written.",
            rich_help_panel=_RUN,
        ),
    ] = None,
    device: Device = "auto",
    seed: Seed = Plan.seed,
    output: Output = None,
) -> None:
    """Search for a 1D network with a genetic algorithm.

    Fitness is balanced accuracy on a held-out speed, or on held-out recordings when there is one
    speed. Train the best with `pretrain --search`. After a kill, run the same command to resume.

    Example: `rotorkit ga-search source.h5 --minutes 20 -o search.h5`
    """
    check_output(output, [file, checkpoint])
    options = {name: v for name, v in context.params.items() if name not in ("file", "output")}
    if temporary := checkpoint is None and output not in (None, STDIO):
        options["checkpoint"] = Path(f"{output}.checkpoint")
    write(ga_search(read_rows(file), **options), output)
    if temporary:
        options["checkpoint"].unlink(missing_ok=True)
