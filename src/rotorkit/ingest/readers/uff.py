"""Universal File Format, data sets 58 and 58b, through pyuff."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from rotorkit.ingest.cells import SECONDS
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import A_SPECTRUM, Reading, Series, Unreadable
from rotorkit.ingest.readers.timing import rate_from_step

_FUNCTION_SET, _UNITS_SET = 58, 164
#: The SI unit of each kind of ordinate, and the powers of length and force in it.
_ORDINATES = {8: ("m", 1, 0), 11: ("m/s", 1, 0), 12: ("m/s2", 1, 0)}
_ORDINATES |= {13: ("N", 0, 1), 15: ("Pa", -2, 1)}
_MESH_SETS = {15, 82, 2411, 2412, 2414}
_GENERAL, _TIME_RESPONSE = 0, 1
_TIME_AXIS = 17
_DIRECTIONS = {1: "X", 2: "Y", 3: "Z"}


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with path.open("rb") as stream:  # pyuff passes over an unfinished data set in silence
        stream.seek(max(0, path.stat().st_size - 1024))
        if not stream.read().rstrip(b" \r\n\0\x1a").endswith(b"   -1"):
            raise Unreadable("is truncated: its last data set has no end mark; copy it again")
    file = pyuff.UFF(str(path))
    types = [int(kind) for kind in file.get_set_types()]
    functions = [file.read_sets(i) for i, kind in enumerate(types) if kind == _FUNCTION_SET]
    signals = [function for function in functions if _is_over_time(function)]
    if functions and not signals:
        raise Unreadable(A_SPECTRUM)
    if not functions and _MESH_SETS.intersection(types):
        raise Unreadable("holds a mesh, not a signal; export time histories as data set 58")
    if not functions:
        raise Unreadable("holds no complete data set 58; copy or export it again")
    notes = ["its spectra were left out"] if len(signals) < len(functions) else []
    series = [_series(function, named=len(signals) > 1) for function in signals]
    if _UNITS_SET in types:
        system = file.read_sets(types.index(_UNITS_SET))
        series = [_in_si(*pair, system) for pair in zip(series, signals, strict=True)]
    if any(function["rsp_dir"] < 0 for function in signals):
        notes.append("channels measured along a negative axis were changed in sign")
    if not signals[0]["abscissa_spacing"]:
        series.insert(0, Series(np.asarray(signals[0]["x"]) * _seconds(signals[0]), "time", "s"))
    return [Reading(series, "UFF 58b" if signals[0]["binary"] else "UFF 58", notes=notes)]


def _is_over_time(function: dict[str, Any]) -> bool:
    timed = (
        function["abscissa_spec_data_type"] == _TIME_AXIS or _text(function, "abscissa") in SECONDS
    )
    general = function["func_type"] == _GENERAL and timed
    return (general or function["func_type"] == _TIME_RESPONSE) and np.isrealobj(function["data"])


def _text(function: dict[str, Any], axis: str) -> str:
    """An axis's unit. pyuff reads UTF-8, so a Western ``²`` arrives as a replacement mark."""
    unit = function[f"{axis}_axis_units_lab"].strip().replace("s\ufffd", "s2")
    return "" if unit == "NONE" else unit.replace("\ufffdm", "um")


def _seconds(function: dict[str, Any]) -> float:
    return SECONDS.get(_text(function, "abscissa").replace("\ufffd", "u").lower(), 1)


def _in_si(series: Series, function: dict[str, Any], system: dict[str, Any]) -> Series:
    """A channel that names no unit is in the file's system, whose factors divide it into SI."""
    if series.unit or function["ordinate_spec_data_type"] not in _ORDINATES:
        return series
    unit, length, force = _ORDINATES[function["ordinate_spec_data_type"]]
    factor = system["length"] ** length * system["force"] ** force
    return replace(series, values=series.values / factor, unit=unit)


def _series(function: dict[str, Any], *, named: bool) -> Series:
    values = np.asarray(function["data"])
    if len(values) < function["num_pts"]:
        raise Unreadable(
            f"is truncated: it holds {len(values)} of {function['num_pts']} samples; copy it again"
        )
    point = function["rsp_ent_name"].strip().replace("NONE", "") or str(function["rsp_node"] or "")
    name = f"{point} {_DIRECTIONS.get(abs(function['rsp_dir']), '')}" if point else function["id1"]
    step = function["abscissa_inc"] if function["abscissa_spacing"] else 0
    return Series(
        values[: function["num_pts"]] * (-1 if function["rsp_dir"] < 0 else 1),
        name.strip() if named and name != "NONE" else "",
        _text(function, "ordinate"),
        rate_from_step(step, _seconds(function)),
    )
