"""The ``rotorkit`` program: the table of commands, and the one error handler."""

import logging
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from rotorkit.cli import process
from rotorkit.cli.messages import FlagFormatter
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import logger
from rotorkit.version import __version__

#: Commands by stage. Each is the function ``command`` of the module with its name.
STAGES = {
    "Get recordings": ("acquire", "simulate", "import"),
    "Prepare rows": (
        "select",
        "split",
        "segment",
        "augment",
        "features",
        "scalogram",
        "embed",
        "smote",
    ),
    "Train and diagnose": ("ga-search", "pretrain", "adapt", "evaluate", "predict"),
    "Look and publish": ("info", "plot", "report", "export"),
}
COMMANDS = {name: stage for stage, names in STAGES.items() for name in names}
_MODULES = {"import": "import_", "ga-search": "ga_search"}
_INTERRUPTED = 130


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rotorkit {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Diagnose rotating machines from vibration, across shaft speeds.

    Commands read and write HDF5, through files or pipes.

    Example: rotorkit simulate healthy crack --rpm 1500 | rotorkit pretrain -o model.h5
    """


def build(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """The program with these commands. Help is Markdown, so brackets in it stay as written."""
    app = typer.Typer(
        name="rotorkit",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_program)
    for name in names:
        module = import_module(f"rotorkit.cli.{_MODULES.get(name, name)}")
        app.command(name, rich_help_panel=COMMANDS[name])(module.command)
    return app


def _invoke(app: typer.Typer, arguments: Sequence[str]) -> int:
    code = 0
    try:
        app(list(arguments), prog_name="rotorkit")
    except SystemExit as done:
        code = int(done.code or 0)
    if code == _INTERRUPTED:
        raise KeyboardInterrupt
    sys.stdout.flush()  # so that a full disk fails the command
    return code


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code."""
    chosen = [name for name in arguments[:1] if name in COMMANDS]  # load no other command
    prefix = " ".join(["rotorkit", *chosen])
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(FlagFormatter(f"{prefix}: %(message)s"))
    logger.addHandler(handler)
    try:
        return _invoke(build(chosen or COMMANDS), arguments)
    except KeyboardInterrupt:
        logger.error("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:  # the reader has had enough, as `head` does
        return 1
    except RotorkitError as error:
        logger.error("error: %s", error)
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        logger.error("error: %s: %s", error.filename or "input or output", error.strerror or error)
        return 1
    except MemoryError:
        logger.error("error: out of memory; select fewer rows or channels, or shorter windows")
        return 1
    finally:
        logger.removeHandler(handler)


def main() -> None:
    with process.prepared():
        sys.exit(run(sys.argv[1:]))
