"""The options that say how to read raw files, for every command that takes them."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

_WHAT, _CHANNELS, _SPEED, _FORMAT = "What the files hold", "Channels", "Speed", "File format"

#: Each option's type, help panel and help. Names are those of ``steps.import_settings``.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "manifest": (Path, _WHAT, "CSV of `path`, then any of `label rpm rate group`, and metadata."),
    "pattern": (str, _WHAT, "Fields in file names, such as `{label}_{rpm}.csv`."),
    "layout": (str, _WHAT, "A public set: adi, cwru, jnu or mafaulda."),
    "rate": (float, _WHAT, "Sampling rate in Hz. Default: what the file says."),
    "label": (str, _WHAT, "The class of these recordings."),
    "labels": (Path, _WHAT, "File of one label a line, with `--rows recordings`."),
    "group": (str, _WHAT, "The run or mounting that they share."),
    "unit": (str, _CHANNELS, "Such as g, m/s2, mm/s, um or V; one for all, or a comma list."),
    "sensitivity": (str, _CHANNELS, "Scale volts by 100mV/g, 8V/mm...; or a comma list."),
    "names": (str, _CHANNELS, "A name for each channel of the file, as a comma list."),
    "channels": (str, _CHANNELS, "Channels to keep, by name or number from 1."),
    "xy": (str, _CHANNELS, "Two channels at right angles, X then Y, as in `ch1,ch2`."),
    "remove_offset": (bool, _CHANNELS, "Subtract each channel's mean."),
    "rpm": (float, _SPEED, "Nominal speed. The true one is measured near it."),
    "rpm_range": (tuple[float, float], _SPEED, "Find the speed between these two, in rpm."),
    "tach": (str, _SPEED, "Tachometer: a channel's name or number from 1, a file, or `none`."),
    "pulses_per_rev": (float, _SPEED, "Of the tachometer. Default: 1."),
    "no_refine": (bool, _SPEED, "Keep the stated speed, whatever the vibration says."),
    "rows": (str, _FORMAT, "What each row of a table is: samples, channels or recordings."),
    "delimiter": (str, _FORMAT, "A character, `tab` or `space`. Default: worked out."),
    "decimal": (str, _FORMAT, "`.` or `,`. Default: worked out."),
    "time_unit": (str, _FORMAT, "Of a time column: s, ms, us, ns, or `none` to disregard it."),
    "encoding": (str, _FORMAT, "Of text that is neither Unicode nor Western, such as gbk."),
    "skip_bad": (bool, _FORMAT, "Leave out files that cannot be read, and record them."),
}


def _parameter(name: str) -> inspect.Parameter:
    kind, panel, text = _OPTIONS[name]
    option = typer.Option(f"--{name.replace('_', '-')}", help=text, rich_help_panel=panel)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, option],
    )


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the import options to a command, in place of its keyword parameter ``importing``.

    ``importing`` receives those that the user gave, ready for ``stream_files(files, **importing)``.
    """
    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "importing"]
    parameters = [*own, *map(_parameter, _OPTIONS)]

    @functools.wraps(command)
    def extended(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _OPTIONS}
        given = {name: v for name, v in values.items() if v is not None and v is not False}
        if given.pop("no_refine", False):
            given["refine"] = False
        command(**arguments, importing=given)

    extended.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    extended.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return extended
