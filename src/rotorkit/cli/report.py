"""``rotorkit report``"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO, Output, check_output, read
from rotorkit.cli.step_options import options_of
from rotorkit.report.formats import KINDS
from rotorkit.steps.report import make_report

Metrics = Annotated[
    list[str],
    typer.Option(
        "--metric",
        help="`balanced_accuracy` (default), `strict_accuracy`, `accuracy`, `precision`, "
        "`recall`, `macro_f1`, `roc_auc`, `calibration_error`, `unknown_share` or "
        "`severity_error`. Repeatable.",
    ),
]
MACHINE = (
    "ISO 20816-3 class, for zones: `group1-rigid`, `group1-flexible` (above 300 kW), "
    "`group2-rigid` or `group2-flexible` (15 to 300 kW)."
)


@options_of(
    make_report,
    format="text, md, csv, latex or html. Default: by the suffix of -o, else text.",
    metrics=Metrics,
    against="A row's name. Adds each other row's gain over it, with a paired t-test.",
    machine=MACHINE,
    title="The HTML page's heading.",
)
def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="RESULT...",
            allow_dash=True,
            help="From -o of `evaluate`, `predict`, `diagnose` or `monitor`. "
            "Default: standard input.",
        ),
    ] = None,
    *,
    output: Output = None,
    **options: Any,
) -> None:
    """Turn results into a methods by tasks table, or verdicts, diagnoses and machines into a list.

    Rows and columns come from `evaluate --name`, `--tag` and `--task`. Results that share them, and
    were made with the same options, are averaged as seeds. The HTML page adds figures, what to
    check next and provenance, and needs no other file.

    Example: `rotorkit report results/*.h5 -o report.html`
    """
    paths, destination = files or [STDIO], None if output == STDIO else output
    if destination:
        check_output(destination, paths)
    text = make_report([read(path, *KINDS) for path in paths], output=destination, **options)
    if not destination:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
