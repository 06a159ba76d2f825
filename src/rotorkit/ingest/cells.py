"""Single cells of a text table: numbers, clock times and headings."""

import math
import re
from unicodedata import normalize

from rotorkit.data.units import find_unit

SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0, "min": 60.0}
SECONDS |= {"ms": 1e-3, "msec": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
SECONDS |= {"hours": 3600.0, "day": 86_400.0, "days": 86_400.0}
CLOCK = "clock"  # the unit of a column of times of day, held as seconds

_MISSING = re.compile(
    r"|na|n/a|null|none|--?|#(n/a|(num|div/0|value|ref|null)!|name\?)", re.IGNORECASE
)
_PLAIN = str.maketrans({"−": "-", "–": "-", "\xa0": None, "\u202f": None, "'": None, "’": None})
_GROUPED = {
    decimal: re.compile(rf"[-+]?[1-9]\d{{0,2}}((?:[{group}]\d{{3}})+)([{decimal}]\d+)?")
    for decimal, group in (".,", ",.")
}
_CLOCK = re.compile(
    r"(?:[\w./ -]*\d[ T_,]+)?(?:(\d\d?):|(?=\d\d:\d\d\.\d))(\d\d):(\d\d)(?:[.,:](\d+))?"
    r"\s*(?:[ap]m|z|utc|[-+][\d:]+)?",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"(.*?)[\s:]*[(\[]([^()\[\]]*)[)\]]")
# Not V, m or in: as a suffix these mean vertical, motor or inboard as often as a unit.
_SUFFIXED = re.compile(
    r"(.+?)(?:_| ?/ ?| in )"
    r"(g|m(?:illi|icro)[-_]?g|[mu]g|m?gal|mils?|[uµμm]m|mV|volts?|ips|(?:[cm]?m|ft|in)/s\^?[2²]|m[_p]?s\^?[2²]|mm[_/]s|[muµμn]?s|sec|hz)",
    re.IGNORECASE,
)


def number(cell: str, decimal: str = ".", *, lone_group: bool = False) -> float | None:
    """The value of a cell, NaN if it is blank or marked missing, or None if it is text.

    A single thousands mark with no decimals (``1,234``) could be a decimal mark, so it is read
    only with ``lone_group``.
    """
    if "_" not in cell and (decimal == "." or "." not in cell):
        try:
            return float(cell if decimal == "." else cell.replace(",", "."))
        except ValueError:
            pass
    plain = normalize("NFKC", cell.strip().translate(_PLAIN)).replace("∞", "inf")
    if _MISSING.fullmatch(plain):
        return math.nan
    grouped = _GROUPED[decimal].fullmatch(plain)
    if grouped and (lone_group or grouped[2] or len(grouped[1]) > 4):
        plain = plain.replace("," if decimal == "." else ".", "")
    return None if plain == cell else number(plain, decimal)


def could_be_thousands(cell: str) -> bool:
    """Whether the one mark in ``cell`` could separate thousands as well as decimals."""
    return re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell.strip()) is not None


def clock_seconds(cell: str) -> float | None:
    """Seconds since midnight in a time stamp. The date, whose order is ambiguous, is not read."""
    found = _CLOCK.fullmatch(cell.strip())
    if found is None:
        return None
    hours, minutes, seconds, fraction = found.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def is_unit(text: str) -> bool:
    """Whether ``text`` spells a unit of a signal, of time, of frequency or of speed."""
    return bool(text) and bool(find_unit(text) or text.lower() in {*SECONDS, "hz", "khz", "rpm"})


def split_heading(heading: str) -> tuple[str, str]:
    """The name and unit in ``X (g)``, ``X [m/s²]``, ``x_mil`` or ``t/ms``."""
    heading = " ".join(heading.replace("（", "(").replace("）", ")").split())
    if found := re.fullmatch(r"(?i)(t|time|zeit) ?[(\[](?:(h|hrs?|hour)|d)[)\]]", heading):
        return found[1], "hours" if found[2] else "days"
    if (found := _BRACKETED.fullmatch(heading)) and is_unit(found[2].strip()):
        return found[1], found[2].strip()
    if found := _SUFFIXED.fullmatch(heading):
        return found[1], re.sub(r"(?i)^(m|mm)[_/]?s(?=.)|^(mm)_s$", r"\1\2/s", found[2])
    return heading, ""
