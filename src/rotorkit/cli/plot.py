"""``rotorkit plot``"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Inputs, Output, check_output, read, read_rows
from rotorkit.cli.report import Machine, Metrics


def command(
    files: Inputs = None,
    kind: Annotated[
        str | None,
        typer.Option(
            help="Of signals: overview, waveform, spectrum, orders, envelope, orbit, waterfall, "
            "trend, scalogram. Of features: features. Of a model: classes, training, "
            "discriminator, embeddings. Of a search: search. Of results: confusion, roc, scores, "
            "sweep. Of predictions: trend. Default: the file's natural picture."
        ),
    ] = None,
    rows: Annotated[
        list[int] | None,
        typer.Option(
            "--row", help="A row to show, from 1. Repeatable. Default: the first of each label."
        ),
    ] = None,
    channels: Annotated[
        list[str] | None, typer.Option("--channel", help="A channel to show, by name. Repeatable.")
    ] = None,
    start: Annotated[float, typer.Option(help="Seconds to skip in each row.")] = 0.0,
    seconds: Annotated[float | None, typer.Option(help="Seconds to show of each row.")] = None,
    up_to: Annotated[
        float | None, typer.Option(help="The highest frequency in Hz, or order, to show.")
    ] = None,
    band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The band in Hz whose envelope is taken."),
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Logarithmic amplitudes or losses.")] = False,
    metrics: Metrics = None,
    tag: Annotated[
        str | None, typer.Option(help="The swept setting, as named in `evaluate --tag`.")
    ] = None,
    machine: Machine = None,
    source: Annotated[Path | None, typer.Option(help="Source rows, for embeddings.")] = None,
    target: Annotated[Path | None, typer.Option(help="Target rows, for embeddings.")] = None,
    title: Annotated[str | None, typer.Option(help="The figure's heading.")] = None,
    format: Annotated[
        str | None, typer.Option(help="png, svg or pdf. Default: by the suffix of -o, else png.")
    ] = None,
    output: Output = None,
) -> None:
    """Draw the natural picture of any file, or the one that `--kind` names.

    Several files of rows are joined, and several results are compared.

    Example: `rotorkit plot rig.h5 --kind orders -o orders.png`
    """
    paths = files or [STDIO]
    check_output(output, [*paths, source, target])
    items = [read(path) for path in paths]

    from rotorkit.steps.plot import plot

    plot(
        items,
        kind=kind,
        rows=rows or (),
        channels=channels or (),
        start_s=start,
        seconds=seconds,
        up_to=up_to,
        band_hz=band,
        log=log,
        metrics=metrics or (),
        tag=tag,
        machine=machine,
        source=read_rows(source) if source else None,
        target=read_rows(target) if target else None,
        title=title,
        output=sys.stdout.buffer if output in (None, STDIO) else output,
        format=format,
    )
