"""``rotorkit features``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Output, check_output, read, write


def command(
    file: Input = STDIO,
    feature_set: Annotated[
        str, typer.Option("--set", help="`signature`, or `classic` for the crack paper's 108.")
    ] = "signature",
    output: Output = None,
) -> None:
    """Measure each window: orders, bands, envelope spectrum or statistics.

    Recordings are cut into the default windows first.

    Example: `rotorkit features rig.h5 --set classic -o features.h5`
    """
    from rotorkit.steps.features import features

    check_output(output, [file])
    write(features(read(file, "recordings", "windows"), set=feature_set), output)
