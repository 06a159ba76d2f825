"""Public data sets: what their file names mean, and what their files do not say."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rotorkit.errors import RotorkitError


@dataclass(frozen=True)
class Layout:
    """``describe(path)`` gives a file's metadata, and ``options(paths)`` the set's import options.

    A speed given as ``catalogue_rpm`` is used only for a file that holds none.
    """

    describe: Callable[[Path], dict[str, Any]]
    options: Callable[[Sequence[Path]], dict[str, Any]]
    suffix: str = ".csv"


def _stranger(path: Path, layout: str, example: str) -> RotorkitError:
    return RotorkitError(
        f"{path}: is not named as `layout={layout}` expects, like {example}; "
        "keep the original names, or use a manifest"
    )


_ADI_FAULTS = {
    **{"GoB": "", "GS": "", "BaLo": "", "WA": "", "BS": "bent_shaft", "MA": "misalignment"},
    **{"VLIL": "unbalance_1", "LImL": "unbalance_2", "HImL": "unbalance_3", "VHIL": "unbalance_4"},
    **{"LBF": "ball_light", "LIR": "inner_light", "LOR": "outer_light"},
    **{"HBF": "ball_heavy", "HIR": "inner_heavy", "HOR": "outer_heavy"},
}


def _adi(path: Path) -> dict[str, Any]:
    found = re.match(r"(\d+)_(\w+)_(\d+lb)", path.name)
    if not found or not set(found[2].split("_")) <= set(_ADI_FAULTS):
        raise _stranger(path, "adi", "1200_GoB_GS_BaLo_WA_00lb.Wfm.csv")
    label = "+".join(filter(None, map(_ADI_FAULTS.get, found[2].split("_")))) or "healthy"
    # The speeds of one fault and load appear to share a mounting.
    mounting = f"adi-{label}-{found[3]}"
    return {
        "label": label,
        "rpm": float(found[1]),
        "rate": 2e4,
        "load": found[3],
        "group": mounting,
    }


def _adi_options(paths: Sequence[Path]) -> dict[str, Any]:
    # Each channel's offset gives the class away.
    return {"names": ("X", "Y", "Z"), "sensitivity": "20mV/g", "remove_offset": True}


_JNU_LABELS = {"n": "healthy", "ib": "inner", "ob": "outer", "tb": "ball"}


def _jnu(path: Path) -> dict[str, Any]:
    if not (found := re.match(r"(n|ib|ob|tb)(\d+)", path.name)):
        raise _stranger(path, "jnu", "ib600_2.csv")
    return {"label": _JNU_LABELS[found[1]], "rpm": float(found[2]), "rate": 5e4}


_MAFAULDA_PATH = re.compile(
    r".*/(normal|imbalance|(?:horizontal|vertical)-misalignment|(?:under|over)hang/\w+)"
    r"(?:/([\d.]+(?:g|mm)))?/(\d+(?:\.\d+)?)\.\w+"
)
_MAFAULDA_SENSORS = tuple(
    f"{bearing}_{direction}"
    for bearing in ("underhang", "overhang")
    for direction in ("axial", "radial", "tangential")
)


def _mafaulda(path: Path) -> dict[str, Any]:
    if not (found := _MAFAULDA_PATH.fullmatch(path.absolute().as_posix())):
        raise _stranger(path, "mafaulda", "imbalance/6g/13.9264.csv")
    label = "healthy" if found[1] == "normal" else re.sub("[-/]", "_", found[1])
    return {"label": label, "severity": found[2] or "", "rpm": 60 * float(found[3]), "rate": 5e4}


def _mafaulda_options(paths: Sequence[Path]) -> dict[str, Any]:
    names = ("tach", *_MAFAULDA_SENSORS, "microphone")
    return {"names": names, "tach": "tach", "channels": _MAFAULDA_SENSORS}


_CWRU_RPM = (1797.0, 1772.0, 1750.0, 1730.0)  # at 0 to 3 hp
#: File numbers by rate and fault: the first of four in a row, or one for each load.
_CWRU_FILES: dict[float, dict[str, int | tuple[int, ...]]] = {
    48e3: {
        **{"healthy": 97, "IR007": 109, "IR014": 174, "IR021": (213, 214, 215, 217)},
        **{"B007": 122, "B014": 189, "B021": 226, "OR014@6": 201},
        **{"OR007@6": 135, "OR007@3": 148, "OR007@12": 161},
        **{"OR021@6": 238, "OR021@3": 250, "OR021@12": 262},
    },
    12e3: {
        **{"IR007": 105, "IR014": 169, "IR021": 209, "IR028": 3001},
        **{"B007": 118, "B014": 185, "B021": 222, "B028": 3005, "OR014@6": 197},
        **{"OR007@6": 130, "OR007@3": 144, "OR007@12": (156, 158, 159, 160)},
        **{"OR021@6": 234, "OR021@3": 246, "OR021@12": 258},
        **{"fan_IR007": 278, "fan_IR014": 274, "fan_IR021": 270},
        **{"fan_B007": 282, "fan_B014": 286, "fan_B021": 290},
        **{"fan_OR007@6": 294, "fan_OR007@3": 298, "fan_OR007@12": (302, 305, 306, 307)},
        **{"fan_OR014@6": (313,), "fan_OR014@3": (310, 309, 311, 312)},
        **{"fan_OR021@6": (315,), "fan_OR021@3": (0, 316, 317, 318)},
    },
}
_CWRU = {
    number: {"label": label, "rate": rate, "load_hp": load, "catalogue_rpm": _CWRU_RPM[load]}
    for rate, faults in _CWRU_FILES.items()
    for label, first in faults.items()
    for load, number in enumerate(range(first, first + 4) if isinstance(first, int) else first)
    if number
}
#: Runs that are stored in a file of another number.
_CWRU_FILE_OF_RUN = {173: 174} | {56 + i: 3001 + i for i in range(4)}
_CWRU_FILE_OF_RUN |= {48 + i: 3005 + i for i in range(4)}


def _cwru_signals(path: Path) -> set[tuple[int, str]]:
    """The run number and sensor of each signal in a file, from its directory alone."""
    from scipy.io import whosmat

    with suppress(Exception):  # reading the file will say what is wrong with it
        names = (re.fullmatch(r"X(\d+)_(DE|FE|BA)_time", entry[0]) for entry in whosmat(path))
        return {(int(found[1]), found[2]) for found in names if found}
    return set()


def _cwru(path: Path) -> dict[str, Any]:
    """A renamed file is known by the run number in its variables."""
    if path.stem.isdigit() and int(path.stem) in _CWRU:
        return _CWRU[int(path.stem)]
    numbers = {_CWRU_FILE_OF_RUN.get(run, run) for run, _ in _cwru_signals(path)}
    numbers = numbers & set(map(int, re.findall(r"\d+", path.stem))) or numbers
    if len(numbers) != 1 or not numbers <= set(_CWRU):
        raise _stranger(path, "cwru", "105.mat")
    return _CWRU[numbers.pop()]


def _cwru_options(paths: Sequence[Path]) -> dict[str, Any]:
    """Files differ in their sensors, so keep those that all of them have."""
    held = [{sensor for _, sensor in found} for path in paths if (found := _cwru_signals(path))]
    shared = tuple(name for name in ("DE", "FE", "BA") if all(name in one for one in held))
    return {"unit": "g", "channels": shared}


LAYOUTS = {
    "adi": Layout(_adi, _adi_options),
    "cwru": Layout(_cwru, _cwru_options, ".mat"),
    "jnu": Layout(_jnu, lambda paths: {}),
    "mafaulda": Layout(_mafaulda, _mafaulda_options),
}
