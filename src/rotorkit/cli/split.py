"""``rotorkit split``"""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Input, Seed, check_output, read_rows, spare_measurements
from rotorkit.cli.step_options import options_of
from rotorkit.errors import RotorkitError
from rotorkit.io import writer
from rotorkit.io.atomic import replacing_all
from rotorkit.steps.split import split


@options_of(
    split,
    fraction="Share of each class in test.",
    by="A column whose values stay whole, `time`, or `row` (leaky, and marked).",
    gap_seconds=Annotated[
        float, typer.Option("--gap", "--gap-seconds", help="With `--by time`: seconds left out.")
    ],
    seed=Seed,
)
def command(
    train: Annotated[Path, typer.Option(help="File to write the training rows to.")],
    test: Annotated[Path, typer.Option(help="File to write the test rows to.")],
    file: Input = STDIO,
    **options: Any,
) -> None:
    """Divide rows into a training file and a test file that share no sample.

    Example: `rotorkit split rig.h5 --train train.h5 --test test.h5 --fraction 0.3`
    """
    if train.resolve() == test.resolve() or STDIO in (train, test):
        raise RotorkitError("--train and --test must name two different files")
    for output in (train, test):
        check_output(output, [file])
        spare_measurements(output)
    sides = split(read_rows(file), **options)
    with replacing_all([train, test]) as parts:
        for side, part in zip(sides, parts, strict=True):
            writer.write(side, part)
