"""``rotorkit augment``"""

from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Input, Output, Seed, check_output, read, write
from rotorkit.cli.step_options import options_of
from rotorkit.steps.augment import augment


@options_of(
    augment,
    virtual_sensors="Copies with the X/Y pair turned, in equal steps to 180 degrees.",
    seed=Seed,
)
def command(
    file: Input = STDIO,
    snr: Annotated[
        list[str] | None,
        typer.Option(help="Signal-to-noise ratios in dB, a copy each: 30, 20,30, 31:40, 10:30:5."),
    ] = None,
    pair: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="Two channels at right angles. Default: as declared."),
    ] = None,
    *,
    output: Output = None,
    **options: Any,
) -> None:
    """Add noisy copies, or virtual sensors, to recordings or windows.

    Copies keep their original's lineage, so no split separates them from it.

    Example: `rotorkit augment source.h5 --snr 31:40 -o noisy.h5`
    """
    check_output(output, [file])
    options["snr"] = ",".join(snr) if snr else ()
    options["pair"] = [name.strip() for name in pair.split(",")] if pair else None
    write(augment(read(file, "recordings", "windows"), **options), output)
