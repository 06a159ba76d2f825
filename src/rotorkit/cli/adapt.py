"""``rotorkit adapt``"""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.options import (
    STDIO,
    AllowCode,
    Device,
    Epochs,
    ModelFile,
    Output,
    Seed,
    check_output,
    read,
    read_rows,
    write,
)
from rotorkit.cli.step_options import options_of
from rotorkit.feedback import note
from rotorkit.steps.adapt import adapt


@options_of(
    adapt,
    method=Annotated[
        str | None,
        typer.Option(
            help="align (the default model's), adda (networks'), adabn, dann, "
            "deepcoral, mmd, jda (classical models'), bda or easytl; "
            "or your own loss, as MODULE:NAME or FILE.py:NAME."
        ),
    ],
    balance="How networks even out classes: auto, smote or none.",
    oracle_target_labels="Balance by the target's true labels. Marks every score.",
    as_published="Run a network's method with none of rotorkit's additions or safeguards.",
    epochs=Epochs,
    learning_rate="A network's learning rate. Default: in proportion to each layer's weights.",
    batch_size="Rows of each domain in a network's batch. Default: 32.",
    loss_weight="Multiplies the alignment loss of a network's method. Default: 1.",
    device=Device,
    seed=Seed,
)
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
    source: Annotated[
        Path | None, typer.Option(help="The labelled source rows, for every method but align.")
    ] = None,
    labelled: Annotated[
        Path | None, typer.Option(help="A few target recordings whose labels may be used.")
    ] = None,
    *,
    output: Output = None,
    allow_code: AllowCode = None,
    **options: Any,
) -> None:
    """Carry a model to a new speed or load, without labels.

    Example: `rotorkit adapt model.h5 new-speed.h5 -o adapted.h5`
    """
    check_output(output, [model, target, source, labelled])
    trained, rows = read(model, "model"), read_rows(target)
    options["source"] = read_rows(source) if source else None
    options["labelled"] = read_rows(labelled) if labelled else None
    adapted = adapt(trained, rows, **options)
    write(adapted, output)
    if len(adapted.classes) == 1:
        return
    facts = adapted.facts["adaptation"]
    before, after = facts["classes_before"], facts["classes_after"]
    counts = ", ".join(f"{c} {before[c]}>{after[c]}" for c in before if before[c] or after[c])
    note(
        f"{facts['agreement']:.0%} of target windows keep their closest class "
        f"(before>after: {counts}); without labels, swapped classes cannot be ruled out"
    )
