"""``rotorkit pretrain``"""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.options import (
    STDIO,
    Device,
    Epochs,
    Input,
    Output,
    Seed,
    check_output,
    read,
    write,
)
from rotorkit.cli.step_options import options_of
from rotorkit.errors import UsageError
from rotorkit.io.store import ROW_KINDS
from rotorkit.learn.catalogue import MODELS
from rotorkit.steps.pretrain import pretrain


@options_of(
    pretrain,
    model=Annotated[
        str | None,
        typer.Option(
            help=f"One of {', '.join(MODELS)}; or your own, as MODULE:NAME or FILE.py:NAME. "
            "Default: linear."
        ),
    ],
    epochs=Epochs,
    learning_rate="A network's peak learning rate. Default: its own.",
    batch_size="Rows in a network's batch. Default: its own.",
    balance="`auto` draws a network's classes equally often; `none` takes them as they come.",
    folds=Annotated[
        int | None, typer.Option(min=2, help="Also cross-validate, keeping groups whole.")
    ],
    device=Device,
    seed=Seed,
)
def command(
    file: Input = STDIO,
    *,
    search: Annotated[
        Path | None,
        typer.Option(allow_dash=True, help="Train the best network of this `ga-search` result."),
    ] = None,
    output: Output = None,
    **options: Any,
) -> None:
    """Train a model on labelled rows.

    Trained on healthy recordings alone, the default model is an anomaly detector.

    Example: `rotorkit pretrain rig.h5 --folds 5 -o model.h5`
    """
    check_output(output, [file, search])
    rows = read(file, *ROW_KINDS, "search")
    if rows.kind == "search":
        raise UsageError(
            f"{rows.where}: is a search, which holds no rows to train on; type `rotorkit ga-search "
            "ROWS.h5 | rotorkit pretrain ROWS.h5 --search -`"
        )
    searched = read(search, "search") if search else None
    write(pretrain(rows, search=searched, **options), output)
