"""``monitor``'s lines in words."""

from typing import Any

from rotorkit.data.machine_history import ALERT, DANGER, UNUSABLE, Line
from rotorkit.diagnosis.finding import figure
from rotorkit.monitoring.measurements import DEGREES, STRENGTH, VERDICT
from rotorkit.report.grid import printable

_MOST_LISTED = 3


def moment(time: str | float | None, take: int | None) -> str:
    """Such as ``take 12 (2025-03-31 14:05:00)``."""
    when = (
        time[:19].replace("T", " ") + " UTC" * time.endswith("Z") if isinstance(time, str) else time
    )
    return f"take {take}" if time is None else f"take {take} ({when})"


def measurement_name(measurement: str, unit: str) -> str:
    if unit != STRENGTH:
        return measurement
    return "unexplained impacts" if measurement == "bearing" else f"{measurement} impacts"


def exceeded_text(entry: dict[str, Any]) -> str:
    """Which measurement, on which channel, how large, and since when."""
    since = f"since {moment(entry['since'], entry['since_take'])}"
    if entry["measurement"] == VERDICT:
        return f"the model's verdict has been {entry['size']}, {since}"
    size, usual, limit, unit = (entry[key] for key in ("size", "usual", "limit", "unit"))
    named = f"{entry['channel']}: {measurement_name(entry['measurement'], unit)}"
    if unit == DEGREES:
        said = f"{size:.0f} deg, usually {usual:.0f}, limit {limit - usual:.0f} either way"
    elif unit == STRENGTH:
        said = f"of strength {size:.2f}, limit {limit:.2f}"
    else:
        before = f"usually {figure(usual)}, " * bool(usual)
        said = f"{f'{figure(size)} {unit}'.strip()}, {before}limit {figure(limit)}"
    return f"{named} {said}, {since}"


def causes(line: Line) -> list[tuple[str, dict[str, Any]]]:
    """Each finding once, under the names of all the faults that would look like it."""
    first: dict[str, dict[str, Any]] = {}
    for finding in line.findings:
        first.setdefault(finding["evidence"], finding)
    return [(" or ".join([f["fault"], *f["alternatives"]]), f) for f in first.values()]


def line_text(line: Line) -> str:
    """A take's state on one line, and under it what is over a limit and the likely fault."""
    said = [line.state.upper() if line.state in (ALERT, DANGER) else line.state]
    if line.since_take:
        still = "" if line.state in (ALERT, DANGER) else f", and in {line.alarm_for[0]}"
        said[0] += f"{still} since {moment(line.since, line.since_take)}" * bool(line.alarm_for)
    elif line.exceeded:
        said += ["this take is over a limit, which is no alert yet"]
    said += ["THE MONITOR IS BLIND"] * (UNUSABLE in line.alarm_for)
    if line.verdict and line.verdict["closest"]:
        said += [f"the model says {line.verdict['prediction']}"]
    said += [f"zone {line.zone}"] * bool(line.zone) + [str(line.reason)] * bool(line.reason)
    details = [*map(exceeded_text, line.exceeded[:_MOST_LISTED])]
    if (more := len(line.exceeded) - _MOST_LISTED) > 0:
        details += [f"and {more} more"]
    details += [f"likely {names}: {finding['evidence']}" for names, finding in causes(line)[:1]]
    head = f"{moment(line.time, line.take)} {line.source}: {'; '.join(said)}"
    return "\n    ".join(map(printable, [head, *details]))
