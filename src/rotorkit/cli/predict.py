"""``rotorkit predict``"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli import options
from rotorkit.cli.import_options import with_import_options
from rotorkit.cli.options import STDIO, Json, ModelFile
from rotorkit.errors import RotorkitError, UsageError

DIFFERS, UNDECIDED = 10, 11


def _sources(files: list[Path], importing: dict[str, Any], output: Path | None) -> Iterator[Any]:
    """Rows from rotorkit's own files one by one, then from all the raw ones together."""
    from rotorkit.io.store import has_signature

    if not files and "manifest" not in importing:
        files = [STDIO]
    raw = [f for f in files if f.is_dir() or (f.is_file() and not has_signature(f))]
    if importing and not raw and "manifest" not in importing:
        option = min(importing).replace("_", "-")
        if all(file == STDIO or file.exists() for file in files):
            raise UsageError(f"import options such as {option} are for raw files; use `select`")
    yield from (options.read_rows(file) for file in files if file not in raw)
    if raw or "manifest" in importing:
        from rotorkit.steps.importing import stream_files

        stream = stream_files(raw, **importing)
        if output:
            options.check_output(output, stream.inputs)
        yield from stream.batches()


def _line(verdict: dict[str, Any]) -> str:
    from rotorkit.report.grid import printable

    if verdict["closest"] is None:
        return printable(f"{verdict['source']}: no verdict: {verdict['reason']}")
    said = f"{verdict['closest']} ({verdict['probability']:.0%})"
    if verdict["prediction"] != verdict["closest"]:
        said = f"unknown, closest to {verdict['closest']}"
    speed = f" at {verdict['rpm']:.0f} rpm" if verdict["rpm"] else ""
    return "\n    ".join(
        map(printable, [f"{verdict['source']}: {said}{speed}", *verdict["evidence"]])
    )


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
    from rotorkit.data.history import to_json
    from rotorkit.steps.inputs import UNKNOWN_LABEL
    from rotorkit.steps.predict import predict

    if output:
        options.check_output(output, [model, *(files or [])])
    trained = options.read(model, "model")
    if expect is not None and expect not in trained.classes:
        raise RotorkitError(f"{model}: has no class {expect!r}, only {', '.join(trained.classes)}")
    predictions = predict(trained, _sources(files or [], importing, output))
    if output:
        options.write(predictions, output)
    verdicts = predictions.content["verdicts"]
    if output != STDIO:
        print("\n".join(map(to_json if as_json else _line, verdicts)))
    said = {verdict["prediction"] for verdict in verdicts}
    if expect is not None and said != {expect}:
        raise typer.Exit(DIFFERS if said - {expect, UNKNOWN_LABEL} else UNDECIDED)
