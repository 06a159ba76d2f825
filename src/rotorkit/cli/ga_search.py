"""``rotorkit ga-search``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Device, Input, Output, Seed, check_output, read_rows, write

_STOP, _LIMIT, _RUN = "When to stop", "Limits on a network", "Where to run"


def command(
    file: Input = STDIO,
    population: Annotated[int, typer.Option(help="Candidates in each generation.")] = 10,
    generations: Annotated[int, typer.Option(help="The most generations.")] = 8,
    newcomers: Annotated[
        float, typer.Option(help="Share of a generation drawn at random; 1 is a random search.")
    ] = 0.2,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Leave `cnn1d` out of the first generation.")
    ] = False,
    target: Annotated[
        float, typer.Option(help="Stop at this fitness; 0 never does.", rich_help_panel=_STOP)
    ] = 1.0,
    patience: Annotated[
        int, typer.Option(help="Generations without progress.", rich_help_panel=_STOP)
    ] = 3,
    minutes: Annotated[
        float | None, typer.Option(help="Start no candidate after this.", rich_help_panel=_STOP)
    ] = None,
    max_cost: Annotated[
        float, typer.Option(help="Training time, over that of `cnn1d`.", rich_help_panel=_LIMIT)
    ] = 2.0,
    max_parameters: Annotated[
        int, typer.Option(help="Number of weights.", rich_help_panel=_LIMIT)
    ] = 5_000_000,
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
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Search for a 1D network with a genetic algorithm.

    Fitness is balanced accuracy on a held-out speed, or on held-out recordings when there is one
    speed. Train the best with `pretrain --search`. After a kill, run the same command to resume.

    Example: `rotorkit ga-search source.h5 --minutes 20 -o search.h5`
    """
    from rotorkit.parallel import cores
    from rotorkit.steps.ga_search import ga_search

    check_output(output, [file, checkpoint])
    temporary = None
    if checkpoint is None and output not in (None, STDIO):
        temporary = Path(f"{output}.checkpoint")
    search = ga_search(
        read_rows(file),
        population=population,
        generations=generations,
        newcomers=newcomers,
        target=target or None,
        patience=patience,
        minutes=minutes,
        max_cost=max_cost,
        max_parameters=max_parameters,
        epochs=epochs,
        from_scratch=from_scratch,
        jobs=cores() if jobs is None else jobs,
        scheduler=scheduler,
        checkpoint=checkpoint or temporary,
        device=device,
        seed=seed,
    )
    write(search, output)
    if temporary:
        temporary.unlink(missing_ok=True)
