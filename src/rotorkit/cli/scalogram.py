"""``rotorkit scalogram``"""

from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Input, Output, check_output, read, write
from rotorkit.cli.step_options import options_of
from rotorkit.recipe.scalogram import REVOLUTIONS
from rotorkit.steps.scalogram import scalogram


@options_of(
    scalogram,
    wavelet="morse, or one of PyWavelets' such as cmor1.5-1.0, morl or mexh.",
    voices="Scales to the octave.",
    width=Annotated[str, typer.Option(help="Columns that time is averaged to; `full` is exact.")],
    axis="hz, or order for multiples of shaft speed. Default: hz.",
    lowest="Lowest frequency or order.",
    highest="Highest frequency or order.",
    revs=f"Revolutions in a window, on the order axis. Default: {REVOLUTIONS:g}.",
    overlap="Share of a window that the next repeats.",
    per_recording="Keep at most so many windows of each recording.",
)
def command(file: Input = STDIO, *, output: Output = None, **options: Any) -> None:
    """Turn recordings or windows into wavelet scalograms.

    A tone reads its own amplitude. The order axis gives machines of any speed and rate the same
    picture; orders that a recording cannot resolve are NaN.

    Example: `rotorkit scalogram rig.h5 --axis order -o pictures.h5`
    """
    check_output(output, [file])
    write(scalogram(read(file, "recordings", "windows"), **options), output)
