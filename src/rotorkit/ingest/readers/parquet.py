"""Parquet tables, through polars."""

from pathlib import Path

import polars as pl

from rotorkit.ingest.cells import split_heading
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers import interleaved
from rotorkit.ingest.readers.arrays import MOST_CHANNELS, NOT_SAMPLES, matrix_readings
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with path.open("rb") as file:  # given a name, polars would expand its brackets
        table = pl.read_parquet(file)
    if lists := [c for c in table if c.dtype in (pl.List, pl.Array)]:
        return _from_lists(lists, options)
    if options.rows in ("channels", "recordings") or (
        table.width > MOST_CHANNELS and not options.rows
    ):
        samples = [c for c in table if c.dtype.is_numeric() and c.name.lower() not in NOT_SAMPLES]
        return matrix_readings(pl.DataFrame(samples).to_numpy(), options.rows, "Parquet")
    owners = None
    if not options.split_by:
        names = (c.name for c in table if _is_text(c) or interleaved.IDENTIFIER.fullmatch(c.name))
        interleaved.refuse_interleaved({name: table[name].head(1000).to_list() for name in names})
    elif options.split_by != "none":
        position = interleaved.column_to_split_by(options.split_by, table.columns)
        owners = table.drop_in_place(table.columns[position]).cast(pl.String).fill_null("")
    read = [column for column in table if column.dtype.is_numeric() or column.dtype.is_temporal()]
    unread = [name for name in table.columns if name not in {column.name for column in read}]
    notes = [f"columns without numbers were left out: {', '.join(unread)}"] if unread else []
    reading = Reading([*map(_series, read)], "Parquet", notes=notes)
    return [reading] if owners is None else interleaved.split(reading, owners.to_list())


def _from_lists(columns: list[pl.Series], options: ImportOptions) -> list[Reading]:
    """Each row holds a whole recording, with a list of samples for each channel."""
    if len(columns[0]) > 1 and options.rows != "recordings":
        raise Unreadable(
            f"each row holds a list of samples, in {columns[0].name}; give `rows=recordings`"
        )
    rows = zip(*columns, strict=True)
    return [
        Reading(
            [_series(c.alias(column.name)) for c, column in zip(row, columns, strict=True)],
            "Parquet",
            str(number),
        )
        for number, row in enumerate(rows, 1)
    ]


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _series(column: pl.Series) -> Series:
    if column.dtype.is_temporal():
        elapsed = (column - column.head(1)).dt.total_nanoseconds()
        return Series(elapsed.cast(pl.Float64).to_numpy() / 1e9, column.name, "s")
    return Series(column.cast(pl.Float64).to_numpy(), *split_heading(column.name))
