"""``rotorkit info``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Input, Json, read
from rotorkit.data.history import to_json
from rotorkit.report.info_text import info_text
from rotorkit.steps.info import info


def command(
    file: Input = STDIO,
    everything: Annotated[
        bool, typer.Option("--all", help="List every recording, flag and step.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show what any rotorkit file holds, its quality and its history.

    For rows: a table of labels by speed, quality flags, and warnings about the design of the set.

    Example: `rotorkit info rig.h5`
    """
    summary = info(read(file))
    print(to_json(summary) if as_json else info_text(summary, everything=everything, more="--all"))
