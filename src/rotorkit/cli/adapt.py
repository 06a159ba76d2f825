"""``rotorkit adapt``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli import options
from rotorkit.cli.options import STDIO, Device, Epochs, ModelFile, Output, Seed
from rotorkit.feedback import note


def command(
    model: ModelFile,
    target: Annotated[
        Path,
        typer.Argument(
            metavar="TARGET",
            allow_dash=True,
            show_default=False,
            help="Rows from the new speed; labels are ignored. Default: standard input.",
        ),
    ] = STDIO,
    method: Annotated[
        str | None,
        typer.Option(
            help="align (the default model's), adda (networks'), dann, deepcoral, mmd, jda "
            "(classical models'), bda or easytl."
        ),
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="The labelled source rows, for every method but align.")
    ] = None,
    labelled: Annotated[
        Path | None, typer.Option(help="A few target recordings whose labels may be used.")
    ] = None,
    balance: Annotated[
        str, typer.Option(help="How networks even out classes: auto, smote or none.")
    ] = "auto",
    oracle_target_labels: Annotated[
        bool,
        typer.Option(
            "--oracle-target-labels", help="Balance by the target's true labels. Marks every score."
        ),
    ] = False,
    epochs: Epochs = None,
    device: Device = "auto",
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Carry a model to a new speed or load, without labels.

    Example: `rotorkit adapt model.h5 new-speed.h5 -o adapted.h5`
    """
    from rotorkit.steps.adapt import adapt

    options.check_output(output, [model, target, source, labelled])
    adapted = adapt(
        options.read(model, "model"),
        options.read_rows(target),
        method=method,
        source=options.read_rows(source) if source else None,
        labelled=options.read_rows(labelled) if labelled else None,
        balance=balance,
        oracle_target_labels=oracle_target_labels,
        epochs=epochs,
        device=device,
        seed=seed,
    )
    options.write(adapted, output)
    facts = adapted.facts["adaptation"]
    before, after = facts["classes_before"], facts["classes_after"]
    counts = ", ".join(f"{c} {before[c]}>{after[c]}" for c in before if before[c] or after[c])
    note(
        f"{facts['agreement']:.0%} of target windows keep their class (before>after: {counts}); "
        "without labels, swapped classes cannot be ruled out"
    )
