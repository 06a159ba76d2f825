"""``rotorkit features``"""

from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Input, Output, check_output, read, write
from rotorkit.cli.step_options import options_of
from rotorkit.steps.features import features

SlowRoll = Annotated[
    float | None,
    typer.Option(
        "--slow-roll", metavar="RPM", help="Subtract the vectors up to this speed as runout."
    ),
]


@options_of(
    features,
    set="`signature`; `classic` for the crack paper's 108; `spectra` for spectral-cnn; "
    "`vectors` for amplitude and phase.",
    slow_roll_rpm=SlowRoll,
)
def command(file: Input = STDIO, *, output: Output = None, **options: Any) -> None:
    """Measure each window: orders, bands, envelope spectrum or statistics.

    Recordings are cut into the default windows first.

    Example: `rotorkit features rig.h5 --set classic -o features.h5`
    """
    check_output(output, [file])
    write(features(read(file, "recordings", "windows"), **options), output)
