"""``rotorkit scalogram``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Output, check_output, read, write


def command(
    file: Input = STDIO,
    wavelet: Annotated[
        str, typer.Option(help="morse, or one of PyWavelets' such as cmor1.5-1.0, morl or mexh.")
    ] = "morse",
    voices: Annotated[int, typer.Option(help="Scales to the octave.")] = 10,
    width: Annotated[
        str, typer.Option(help="Columns that time is averaged to; `full` is exact.")
    ] = "128",
    axis: Annotated[
        str | None,
        typer.Option(help="hz, or order for multiples of shaft speed. Default: hz."),
    ] = None,
    lowest: Annotated[float | None, typer.Option(help="Lowest frequency or order.")] = None,
    highest: Annotated[float | None, typer.Option(help="Highest frequency or order.")] = None,
    revs: Annotated[
        float | None, typer.Option(help="Revolutions in a window, on the order axis. Default: 8.")
    ] = None,
    overlap: Annotated[float, typer.Option(help="Share of a window that the next repeats.")] = 0.0,
    per_recording: Annotated[
        int | None, typer.Option(help="Keep at most so many windows of each recording.")
    ] = None,
    output: Output = None,
) -> None:
    """Turn recordings or windows into wavelet scalograms.

    A tone reads its own amplitude. The order axis gives machines of any speed and rate the same
    picture; orders that a recording cannot resolve are NaN.

    Example: `rotorkit scalogram rig.h5 --axis order -o pictures.h5`
    """
    from rotorkit.steps.scalogram import scalogram

    check_output(output, [file])
    pictures = scalogram(
        read(file, "recordings", "windows"),
        wavelet=wavelet,
        voices=voices,
        width=width,
        axis=axis,
        lowest=lowest,
        highest=highest,
        revs=revs,
        overlap=overlap,
        per_recording=per_recording,
    )
    write(pictures, output)
