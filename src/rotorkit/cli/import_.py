"""``rotorkit import``"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.import_options import with_import_options
from rotorkit.cli.messages import with_flags
from rotorkit.cli.options import STDIO, Output, check_output, write
from rotorkit.cli.raw_input import raw_stream, spooled
from rotorkit.data.recordings import Recording
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.ingest.batch import import_each
from rotorkit.ingest.files import Outcome
from rotorkit.ingest.listing import list_files
from rotorkit.ingest.options import ImportOptions
from rotorkit.report.grid import printable
from rotorkit.report.info_text import channel_list, counted, recording_line


@with_import_options
def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", allow_dash=True, help="Files or folders."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how each file is read, and write nothing.")
    ] = False,
    output: Output = None,
    *,
    importing: dict[str, Any],
) -> None:
    """Read measurement files into recordings, with their speed and quality.

    Reads text tables, WAV, MAT, NPY, NPZ, HDF5, Parquet, TDMS, LVM and UFF 58.

    Example: `rotorkit import rig/ --pattern '{label}_{rpm}.csv' --rate 25600 --unit g -o rig.h5`
    """
    with spooled(files or [], "manifest" in importing) as paths:
        if dry_run:
            _preview(paths, importing)
            return
        check_output(output, [*paths, *(files or [STDIO])])
        stream = raw_stream(paths, importing)
        check_output(output, stream.inputs)
        rates: list[float] = []

        def tallied() -> Iterator[Recording]:
            for item in stream.items:
                rates.append(item.meta["rate_hz"])
                yield item

        write(replace(stream, items=tallied()), output)
    listed = ", ".join(f"{rate:g}" for rate in sorted(set(rates))[:6])
    note(f"{counted(len(rates), 'recording')} at {listed} Hz: {channel_list(stream.channels)}")


def _preview(files: list[Path], importing: dict[str, Any]) -> None:
    bad = 0
    for result in import_each(*list_files(files, ImportOptions(**importing))):
        if result.recordings:
            print(*map(printable, _described(result)), sep="\n  ")
        if result.error:
            note(f"cannot import {result.error}")
            bad += 1
    if bad and not importing.get("skip_bad"):
        raise RotorkitError(f"{bad} of the files cannot be imported; mend them, or give --skip-bad")


def _described(file: Outcome) -> list[str]:
    lines = [f"{file.source}: {file.how}", f"channels: {channel_list(file.channels)}"]
    lines += [recording_line(item.meta) for item in file.recordings[:5]]
    if len(file.recordings) > 5:
        lines.append(f"and {len(file.recordings) - 5} more recordings")
    return lines + [f"note: {with_flags(text)}" for text in file.remarks.values()]
