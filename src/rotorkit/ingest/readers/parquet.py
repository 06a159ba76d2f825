"""Parquet tables, through polars."""

from pathlib import Path

import polars as pl

from rotorkit.ingest.cells import split_heading
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers import interleaved
from rotorkit.ingest.readers.reading import Reading, Series


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with path.open("rb") as file:  # given a name, polars would expand its brackets
        table = pl.read_parquet(file)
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


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _series(column: pl.Series) -> Series:
    if column.dtype.is_temporal():
        elapsed = (column - column.head(1)).dt.total_nanoseconds()
        return Series(elapsed.cast(pl.Float64).to_numpy() / 1e9, column.name, "s")
    return Series(column.cast(pl.Float64).to_numpy(), *split_heading(column.name))
