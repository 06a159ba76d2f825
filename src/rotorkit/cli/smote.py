"""``rotorkit smote``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Output, Seed, check_output, read_rows, write


def command(
    file: Input = STDIO,
    method: Annotated[str, typer.Option(help="smote, borderline or adasyn.")] = "smote",
    neighbours: Annotated[
        int, typer.Option(min=1, help="Nearest rows of its class that a row may be mixed with.")
    ] = 5,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Even out the classes with interpolated rows.

    Takes features, embeddings, scalograms or windows; on windows each class keeps its mean 1X and
    2X. Run it after `split`, on the training side: `evaluate` refuses the rows that it makes.

    Example: `rotorkit features train.h5 | rotorkit smote -o balanced.h5`
    """
    from rotorkit.steps.smote import smote

    check_output(output, [file])
    write(smote(read_rows(file), method=method, neighbours=neighbours, seed=seed), output)
