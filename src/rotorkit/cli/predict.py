"""``rotorkit predict``"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli import options
from rotorkit.cli.import_options import with_import_options
from rotorkit.cli.options import STDIO, Json, ModelFile
from rotorkit.cli.raw_input import raw_stream, spooled
from rotorkit.data.history import to_json
from rotorkit.data.verdicts import UNKNOWN_LABEL, Verdict, verdicts_in
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.io.store import has_signature
from rotorkit.report.grid import printable
from rotorkit.steps.predict import predict

DIFFERS, UNDECIDED = 10, 11


def _sources(files: list[Path], importing: dict[str, Any], output: Path | None) -> Iterator[Any]:
    """Rows from each of rotorkit's own files, and from each run of raw ones, in the order given."""

    def is_raw(file: Path) -> bool:
        """A pipe cannot be read twice, so it counts as raw when import options are given."""
        if file != STDIO and file.is_file():
            return not has_signature(file)
        return file.is_dir() or bool(importing)

    has_manifest = "manifest" in importing
    files = files or ([] if has_manifest else [STDIO])
    runs = [(raw, list(run)) for raw, run in groupby(files, is_raw)] or [(True, [])]
    if importing and not any(raw for raw, _ in runs):
        option = min(importing).replace("_", "-")
        raise UsageError(f"import options such as {option} are for raw files; use `select`")
    for raw, run in runs:
        if not raw:
            yield from map(options.read_rows, run)
            continue
        with spooled(run, has_manifest) as paths:
            stream = raw_stream(paths, importing)
            if output:
                options.check_output(output, stream.inputs)
            name = str(run[0]) if len(run) == 1 and run != [STDIO] else ""
            yield from (replace(batch, path=name) for batch in stream.batches())


def _line(verdict: Verdict) -> str:
    if verdict.closest is None:
        return printable(f"{verdict.source}: no verdict: {verdict.reason}")
    said = f"{verdict.closest} ({verdict.probability:.0%})"
    if verdict.prediction != verdict.closest:
        said = f"unknown, closest to {verdict.closest}"
    speed = f" at {verdict.rpm:.0f} rpm" if verdict.rpm else ""
    return "\n    ".join(map(printable, [f"{verdict.source}: {said}{speed}", *verdict.evidence]))


@with_import_options
def command(
    model: ModelFile,
    files: options.Inputs = None,
    expect: Annotated[
        str | None,
        typer.Option(help="Exit 10 if any verdict is another label, else 11 if any is unknown."),
    ] = None,
    as_json: Json = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save the verdicts, for `report`.")
    ] = None,
    *,
    importing: dict[str, Any],
) -> None:
    """Give a verdict on each recording, with its evidence.

    Files may be rotorkit's own, or raw ones with the options of `import`.

    Example: `rotorkit predict model.h5 take.csv --rpm 1750 --expect healthy`
    """
    if output:
        options.check_output(output, [model, *(files or [])])
    trained = options.read(model, "model")
    if expect is not None and expect not in trained.classes:
        raise RotorkitError(f"{model}: has no class {expect!r}, only {', '.join(trained.classes)}")
    predictions = predict(trained, _sources(files or [], importing, output))
    if output:
        options.write(predictions, output)
    verdicts = verdicts_in(predictions)
    if output != STDIO:
        print("\n".join(to_json(vars(v)) if as_json else _line(v) for v in verdicts))
    said = {verdict.prediction for verdict in verdicts}
    if expect is not None and said != {expect}:
        raise typer.Exit(DIFFERS if said - {expect, UNKNOWN_LABEL} else UNDECIDED)
