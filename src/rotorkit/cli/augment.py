"""``rotorkit augment``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Output, Seed, check_output, read, write


def command(
    file: Input = STDIO,
    snr: Annotated[
        list[str] | None,
        typer.Option(help="Signal-to-noise ratios in dB, a copy each: 30, 20,30, 31:40, 10:30:5."),
    ] = None,
    virtual_sensors: Annotated[
        int, typer.Option(help="Copies with the X/Y pair turned, in equal steps to 180 degrees.")
    ] = 0,
    pair: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="Two channels at right angles. Default: as declared."),
    ] = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Add noisy copies, or virtual sensors, to recordings or windows.

    Copies keep their original's lineage, so no split separates them from it.

    Example: `rotorkit augment source.h5 --snr 31:40 -o noisy.h5`
    """
    from rotorkit.steps.augment import augment

    check_output(output, [file])
    copies = augment(
        read(file, "recordings", "windows"),
        snr=",".join(snr) if snr else (),
        virtual_sensors=virtual_sensors,
        pair=[name.strip() for name in pair.split(",")] if pair else None,
        seed=seed,
    )
    write(copies, output)
