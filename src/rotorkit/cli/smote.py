"""``rotorkit smote``"""

from typing import Any

from rotorkit.cli.options import STDIO, Input, Output, Seed, check_output, read_rows, write
from rotorkit.cli.step_options import options_of
from rotorkit.steps.smote import smote


@options_of(
    smote,
    method="smote, borderline or adasyn.",
    neighbours="Nearest rows of its class that a row may be mixed with.",
    seed=Seed,
)
def command(file: Input = STDIO, *, output: Output = None, **options: Any) -> None:
    """Even out the classes with interpolated rows.

    Takes features, embeddings, scalograms or windows; on windows each class keeps its mean 1X and
    2X. Run it after `split`, on the training side: `evaluate` refuses the rows that it makes.

    Example: `rotorkit features train.h5 | rotorkit smote -o balanced.h5`
    """
    check_output(output, [file])
    write(smote(read_rows(file), **options), output)
