"""``rotorkit segment``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Output, check_output, read, write


def command(
    file: Input = STDIO,
    samples: Annotated[int | None, typer.Option(help="Window length in samples.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Window length in seconds.")] = None,
    revs: Annotated[
        float | None, typer.Option(help="Window length in revolutions; resamples by shaft angle.")
    ] = None,
    samples_per_rev: Annotated[
        int | None, typer.Option(help="With --revs. Default: what the rate allows, up to 512.")
    ] = None,
    overlap: Annotated[float, typer.Option(help="Share of a window that the next repeats.")] = 0.0,
    resample: Annotated[
        float | None, typer.Option(help="Filter and resample to this rate in Hz first.")
    ] = None,
    output: Output = None,
) -> None:
    """Cut recordings into windows of one length.

    By default a window lasts 0.5 s, or 4 revolutions at the slowest speed if that is longer.

    Example: `rotorkit segment rig.h5 --samples 2000 --overlap 0.5 -o windows.h5`
    """
    from rotorkit.steps.segment import segment

    check_output(output, [file])
    windows = segment(
        read(file, "recordings"),
        samples=samples,
        seconds=seconds,
        revs=revs,
        samples_per_rev=samples_per_rev,
        overlap=overlap,
        resample=resample,
    )
    write(windows, output)
