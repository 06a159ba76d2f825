"""``rotorkit select``"""

from typing import Annotated

import typer

from rotorkit.cli.options import STDIO, Inputs, Output, Seed, check_output, pairs, read_rows, write
from rotorkit.errors import UsageError


def _counts(text: str | None) -> int | dict[str, int] | None:
    if text is None:
        return None
    try:
        if "=" not in text:
            return int(text)
        return {label: int(n) for label, n in pairs(text.split(","), "--per-class").items()}
    except ValueError:
        raise UsageError(f"--per-class takes N or LABEL=N,LABEL=N, not {text!r}") from None


def command(
    files: Inputs = None,
    where: Annotated[
        list[str] | None,
        typer.Option(help="Keep rows that meet `COLUMN=A,B`; also `!= < <= > >=`. Repeatable."),
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", help="Fill a column: `label=healthy`. Repeatable.")
    ] = None,
    drop_labels: Annotated[bool, typer.Option("--drop-labels", help="Empty the labels.")] = False,
    per_class: Annotated[
        str | None, typer.Option(help="Draw N rows of each class, or `healthy=85,rub=10`.")
    ] = None,
    channels: Annotated[str | None, typer.Option(help="Keep these channels: `x,y`.")] = None,
    rename: Annotated[
        list[str] | None, typer.Option(help="Rename a channel: `OLD=NEW`. Repeatable.")
    ] = None,
    usable: Annotated[
        bool, typer.Option("--usable", help="Leave out rows with a fatal quality flag.")
    ] = False,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Join files, keep some rows or channels, and change metadata.

    In a condition, `rpm` is the stated speed, or the measured one where none was stated.

    Example: `rotorkit select a.h5 b.h5 --where 'rpm=1750' --drop-labels -o pool.h5`
    """
    from rotorkit.steps.select import select

    check_output(output, files or [])
    rows = select(
        *map(read_rows, files or [STDIO]),
        where=where or (),
        set=pairs(values, "--set"),
        drop_labels=drop_labels,
        per_class=_counts(per_class),
        channels=[name.strip() for name in channels.split(",")] if channels else None,
        rename=pairs(rename, "--rename"),
        usable=usable,
        seed=seed,
    )
    write(rows, output)
