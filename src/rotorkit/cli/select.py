"""``rotorkit select``"""

from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Inputs, Output, Seed, check_output, pairs, read_rows, write
from rotorkit.cli.step_options import options_of
from rotorkit.errors import UsageError
from rotorkit.steps.select import select


def _counts(text: str | None) -> int | dict[str, int] | None:
    if text is None:
        return None
    try:
        if "=" not in text:
            return int(text)
        return {label: int(n) for label, n in pairs(text.split(","), "--per-class").items()}
    except ValueError:
        raise UsageError(f"--per-class takes N or LABEL=N,LABEL=N, not {text!r}") from None


@options_of(
    select,
    drop_labels="Empty the labels.",
    usable="Leave out rows with a fatal quality flag.",
    seed=Seed,
)
def command(
    files: Inputs = None,
    where: Annotated[
        list[str] | None,
        typer.Option(help="Keep rows that meet `COLUMN=A,B`; also `!= < <= > >=`. Repeatable."),
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", help="Fill a column: `label=healthy`. Repeatable.")
    ] = None,
    per_class: Annotated[
        str | None, typer.Option(help="Draw N rows of each class, or `healthy=85,rub=10`.")
    ] = None,
    channels: Annotated[str | None, typer.Option(help="Keep these channels: `x,y`.")] = None,
    rename: Annotated[
        list[str] | None, typer.Option(help="Rename a channel: `OLD=NEW`. Repeatable.")
    ] = None,
    *,
    output: Output = None,
    **options: Any,
) -> None:
    """Join files, keep some rows or channels, and change metadata.

    In a condition, `rpm` is the stated speed, or the measured one where none was stated.

    Example: `rotorkit select a.h5 b.h5 --where 'rpm=1750' --drop-labels -o pool.h5`
    """
    check_output(output, files or [])
    rows = select(
        *map(read_rows, files or [STDIO]),
        where=where or (),
        set=pairs(values, "--set"),
        per_class=_counts(per_class),
        channels=[name.strip() for name in channels.split(",")] if channels else None,
        rename=pairs(rename, "--rename"),
        **options,
    )
    write(rows, output)
