"""MATLAB files of version 5 and 7.3, through pymatreader."""

import re
from pathlib import Path
from typing import Any

from pymatreader import read_mat

from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.arrays import matrix_series
from rotorkit.ingest.readers.reading import Reading, Unreadable
from rotorkit.ingest.readers.variables import variable_readings

_CWRU_VARIABLE = re.compile(r"X(\d+)_?(?:(DE|FE|BA)_time|(RPM))")


def read(path: Path, options: ImportOptions) -> list[Reading]:
    variables = read_mat(path)
    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":  # pymatreader gives its fields in a random order
            variables = _by_name(variables)
    runs: dict[int, dict[str, Any]] = {}
    for name, value in variables.items():
        if found := _CWRU_VARIABLE.fullmatch(name):
            runs.setdefault(int(found[1]), {})[found[2] or found[3]] = value
    runs = {number: run for number, run in runs.items() if set(run) != {"RPM"}}
    readings = [_cwru_reading(runs, path)] if runs else variable_readings(variables, options, "MAT")
    if not readings:
        raise Unreadable("holds no numeric array; save tables and other objects as plain arrays")
    return readings


def _by_name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _by_name(value[name]) for name in sorted(value)}


def _cwru_reading(runs: dict[int, dict[str, Any]], path: Path) -> Reading:
    """CWRU's variables carry a run number, and some files hold another run, or two."""
    named = [number for number in runs if number in map(int, re.findall(r"\d+", path.stem))]
    listed = ", ".join(f"X{number:03}" for number in runs)
    if len(named) != 1 and len(runs) > 1:
        raise Unreadable(
            f"holds the runs {listed} and its name matches none; "
            f"rename it after the one you mean, such as {min(runs)}.mat"
        )
    (number,) = named if len(named) == 1 else runs
    notes = []
    if len(runs) > 1:
        notes.append(f"it holds the runs {listed}; X{number:03} matches its name and was read")
    elif not named and path.stem.isdigit():
        notes.append(f"its name does not match its only run, {listed}, which was read")
    run = runs[number]
    series = [
        one
        for name in ("DE", "FE", "BA")
        if name in run
        for one in matrix_series(run[name], name, None, None)
    ]
    return Reading(series, "MAT", rpm=float(run.get("RPM", 0)) or None, notes=notes)
