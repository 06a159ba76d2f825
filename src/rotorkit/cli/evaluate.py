"""``rotorkit evaluate``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli import options
from rotorkit.cli.options import STDIO, Json, Seed


def command(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", allow_dash=True, help="A model, or a `.csv` file of predictions."
        ),
    ],
    test: Annotated[
        Path,
        typer.Argument(
            metavar="TEST",
            allow_dash=True,
            show_default=False,
            help="Labelled rows. Default: standard input.",
        ),
    ] = STDIO,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Retrain such a model on grouped folds of TEST.")
    ] = None,
    leave_out: Annotated[
        str | None,
        typer.Option(help="Retrain without each value of this column of TEST, such as `rpm`."),
    ] = None,
    allow_leak: Annotated[
        bool,
        typer.Option(
            "--allow-leak", help="Score leaked rows, or fold by row, and mark the result as leaky."
        ),
    ] = False,
    name: Annotated[str | None, typer.Option(help="The result's row in a report.")] = None,
    task: Annotated[str | None, typer.Option(help="The result's column in a report.")] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="A swept setting to record: `sensors=12`. Repeatable.")
    ] = None,
    as_json: Json = False,
    seed: Seed = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a result file, for `report`.")
    ] = None,
) -> None:
    """Score a model on labelled rows, refusing any that leaked into its training.

    Example: `rotorkit evaluate adapted.h5 test.h5 -o result.h5`
    """
    from rotorkit.data.history import to_json
    from rotorkit.report.scores_text import scores_text
    from rotorkit.steps.evaluate import evaluate

    if output:
        options.check_output(output, [model, test])
    result = evaluate(
        model if model.suffix.lower() == ".csv" else options.read(model, "model"),
        options.read_rows(test),
        folds=folds,
        leave_out=leave_out,
        allow_leak=allow_leak,
        name=name,
        task=task,
        tags=options.pairs(tag, "--tag"),
        seed=seed,
    )
    if output:
        options.write(result, output)
    if output != STDIO:
        print(to_json(result.content) if as_json else scores_text(result.content))
