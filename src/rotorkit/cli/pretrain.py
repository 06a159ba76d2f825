"""``rotorkit pretrain``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli import options
from rotorkit.cli.options import STDIO, Device, Epochs, Input, Output, Seed


def command(
    file: Input = STDIO,
    model: Annotated[
        str | None,
        typer.Option(
            help="linear (default), cnn1d, go-cnn1d, cnn2d, lr, knn, cart, svm, cubic-svm, rf, "
            "ann or nb."
        ),
    ] = None,
    search: Annotated[
        Path | None, typer.Option(help="Train the best network of this `ga-search` result.")
    ] = None,
    epochs: Epochs = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Also cross-validate, keeping groups whole.")
    ] = None,
    device: Device = "auto",
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Train a model on labelled rows.

    Trained on healthy recordings alone, the default model is an anomaly detector.

    Example: `rotorkit pretrain rig.h5 --folds 5 -o model.h5`
    """
    from rotorkit.steps.pretrain import pretrain

    options.check_output(output, [file, search])
    trained = pretrain(
        options.read_rows(file),
        model=model,
        search=options.read(search, "search") if search else None,
        epochs=epochs,
        folds=folds,
        device=device,
        seed=seed,
    )
    options.write(trained, output)
