"""``rotorkit split``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Seed, check_output, read_rows, spare_measurements
from rotorkit.errors import RotorkitError


def command(
    train: Annotated[Path, typer.Option(help="File to write the training rows to.")],
    test: Annotated[Path, typer.Option(help="File to write the test rows to.")],
    file: Input = STDIO,
    fraction: Annotated[float, typer.Option(help="Share of each class in test.")] = 0.2,
    by: Annotated[
        str,
        typer.Option(
            help="A column whose values stay whole, `time`, or `row` (leaky, and marked)."
        ),
    ] = "group",
    gap: Annotated[float, typer.Option(help="With `--by time`: seconds left out.")] = 0.0,
    seed: Seed = 0,
) -> None:
    """Divide rows into a training file and a test file that share no sample.

    Example: `rotorkit split rig.h5 --train train.h5 --test test.h5 --fraction 0.3`
    """
    from rotorkit.io.atomic import replacing_all
    from rotorkit.io.writer import write
    from rotorkit.steps.split import split

    if train.resolve() == test.resolve() or STDIO in (train, test):
        raise RotorkitError("--train and --test must name two different files")
    for output in (train, test):
        check_output(output, [file])
        spare_measurements(output)
    sides = split(read_rows(file), fraction=fraction, by=by, gap_seconds=gap, seed=seed)
    with replacing_all([train, test]) as parts:
        for side, part in zip(sides, parts, strict=True):
            write(side, part)
