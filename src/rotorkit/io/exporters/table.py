"""CSV in UTF-8, with one heading line. Numbers keep every digit that float32 holds."""

from typing import IO, Any

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import blocks
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table, distinct
from rotorkit.data.units import UNKNOWN
from rotorkit.errors import RotorkitError
from rotorkit.io.csv_cells import csv_line
from rotorkit.io.exporters.contents import described, summary, time_first
from rotorkit.io.store import Container


def write(item: Container, stream: IO[bytes]) -> None:
    if isinstance(item, Recordings):
        _write_recordings(item, stream)
    elif isinstance(item, Samples):
        _write_samples(item, stream)
    else:
        write_table(summary(item), stream)


def write_table(table: Table, stream: IO[bytes]) -> None:
    """Write metadata, or any other small table."""
    _write_line(table.names, stream)
    for row in range(len(table)):
        _write_line(list(table.row(row).values()), stream)


def _write_samples(samples: Samples, stream: IO[bytes]) -> None:
    """A line for each row: its metadata, then its features or each channel's samples."""
    if samples.kind == "scalograms":
        raise RotorkitError(
            f"{samples.where}: scalograms are images, too wide for a table; export to .npz or "
            ".mat, or give `meta=True` for their metadata"
        )
    if samples.kind == "features":
        headings = list(samples.axes["feature"])
    else:
        headings = [f"{c.name}_{i}" for c in samples.channels for i in range(samples.x.shape[-1])]
    meta, done = described(samples.meta), 0
    _write_line(distinct([*meta.names, *headings]), stream)
    for block in blocks(samples.x):
        starts = [csv_line(meta.row(done + i).values()) for i in range(len(block))]
        _write_numbers(starts, [block.reshape(len(block), -1)], stream)
        done += len(block)


def _write_recordings(recordings: Recordings, stream: IO[bytes]) -> None:
    """A line for each instant. With several recordings, each line says whose it is."""
    meta = described(recordings.meta)
    keys = ["row_id", "label", "rpm"] if len(meta) > 1 else []
    names = [c.name if c.unit == UNKNOWN else f"{c.name} ({c.unit})" for c in recordings.channels]
    _write_line(distinct([*keys, "time (s)", *names]), stream)
    for row in range(len(meta)):
        start, done = csv_line(meta[key].item(row) for key in keys), 0
        for block in blocks(time_first(recordings, row)):
            time_s = (done + np.arange(len(block)))[:, None] / meta["rate_hz"][row]
            _write_numbers([start] * len(block) if keys else [], [time_s, block], stream)
            done += len(block)


def _write_line(cells: list[Any], stream: IO[bytes]) -> None:
    stream.write(f"{csv_line(cells)}\n".encode())


def _write_numbers(starts: list[str], arrays: list[np.ndarray], stream: IO[bytes]) -> None:
    """Lines of ``starts``, if any, then the rows of ``arrays``. A missing number is empty."""
    import polars as pl

    parts = [pl.Series(starts, dtype=pl.String)] if starts else []
    for array in arrays:
        cells = pl.Series(array.ravel()).fill_nan(None).cast(pl.String).fill_null("")
        parts.append(cells.reshape(array.shape).arr.join(","))
    lines = pl.DataFrame({str(i): part for i, part in enumerate(parts)})
    stream.write(lines.write_csv(include_header=False, quote_style="never").encode())
