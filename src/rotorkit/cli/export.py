"""``rotorkit export``"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, check_output, read
from rotorkit.steps.export import export


def command(
    file: Input = STDIO,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            allow_dash=True,
            show_default=False,
            help="A .csv, .npz, .mat or .wav file. Default: CSV on standard output.",
        ),
    ] = STDIO,
    meta: Annotated[bool, typer.Option("--meta", help="Only the rows' metadata, as CSV.")] = False,
) -> None:
    """Write any file as CSV, NPZ, MAT or WAV, for other programs.

    Rows carry a `row_id`. Give `evaluate` a CSV of `row_id` and `prediction` to score your own
    method on them. Several recordings become numbered WAV files, with a manifest.

    Example: `rotorkit export features.h5 -o features.csv`
    """
    if output != STDIO:
        check_output(output, [file])
    export(read(file), sys.stdout.buffer if output == STDIO else output, meta=meta)
