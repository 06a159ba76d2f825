"""When readings over their limits become an alarm, and when that ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from rotorkit.diagnosis.impacts import DEFECTS
from rotorkit.errors import UsageError

HOLD = 10  # quiet takes that end an alarm
RELEASE = 0.5  # a quiet take is under this share of the way from usual to the limit
OVER, UNDER = "x", "."


class Rule(NamedTuple):
    """``needed`` of the last ``window`` takes."""

    needed: int
    window: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(\d{1,4})(?:/(\d{1,4}))?", str(text))
        rule = cls(int(found[1]), int(found[2] or found[1])) if found else cls(0, 0)
        if not 1 <= rule.needed <= rule.window:
            raise UsageError(f"`alarm=` takes N/M with N from 1 to M, such as 3/5, not {text!r}")
        return rule

    def met(self, marks: str) -> bool:
        return marks[-self.window :].count(OVER) >= self.needed

    def marked(self, marks: str, over: bool) -> str:
        return (marks + (OVER if over else UNDER))[-self.window :]


#: A knock or a change of load raises levels, but makes no train of impacts at a defect's order.
LEVEL_RULE, DEFECT_RULE = Rule(3, 5), Rule(2, 3)


@dataclass
class Run:
    """One measurement's takes since it went over its limit."""

    said: dict[str, Any]
    """The entry of a line's ``exceeded``."""
    speed: int | None
    """Only takes at this learnt speed bear on it; None stands for all."""
    marks: str = ""
    quiet: int = 0
    confirmed: bool = False


class Excess(NamedTuple):
    """How far a measurement is on its way to one limit, which lies at 1."""

    value: float
    speed: int | None
    said: dict[str, Any]

    @property
    def key(self) -> str:
        return f"{self.speed} {self.said['measurement']}: {self.said['channel']}"


@dataclass
class Latch:
    """One level of alarm. It comes on by N of M takes, and stays until its causes are quiet."""

    marks: str = ""
    runs: dict[str, Run] = field(default_factory=dict)
    since: dict[str, Any] = field(default_factory=dict)
    """The ``since`` and ``since_take`` of the alarm; empty while it is off."""

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        runs = {key: Run(**run) for key, run in stored.get("runs", {}).items()}
        return cls(stored.get("marks", ""), runs, stored.get("since", {}))

    @property
    def on(self) -> bool:
        return bool(self.since)

    def update(
        self,
        found: Sequence[Excess],
        speed: int | None,
        rule: Rule | None,
        now: dict[str, Any],
        *,
        whole: bool,
        allowance: float,
    ) -> bool:
        """Count a take at ``speed``, and return whether it is over a limit.

        Unless the take is ``whole``, what it lacks is not taken for quiet. A level that newly goes
        over its limit counts only from an excess of ``allowance``.
        """
        general, each = rule or LEVEL_RULE, {excess.key: excess for excess in found}
        held = {key for key, run in self.runs.items() if run.confirmed}
        held |= {key for key, excess in each.items() if excess.said["measurement"] in DEFECTS}
        over = [key for key, e in each.items() if e.value >= (1 if key in held else allowance)]
        self.marks = general.marked(self.marks, bool(over))
        for key in over:
            self.runs.setdefault(key, Run(now, each[key].speed))
        begins = not self.on and general.met(self.marks)
        for key, run in list(self.runs.items()):
            if key in each:
                run.said = run.said | each[key].said | {"excess": round(each[key].value, 3)}
            elif not whole or run.speed not in (None, speed):
                continue
            own = rule or (DEFECT_RULE if run.said["measurement"] in DEFECTS else LEVEL_RULE)
            run.marks = own.marked(run.marks, key in over)
            run.quiet = 0 if key in each and each[key].value >= RELEASE else run.quiet + 1
            run.confirmed |= own.met(run.marks) or (begins and key in over)
            if OVER not in run.marks and (run.quiet >= HOLD or not run.confirmed):
                del self.runs[key]
        causes = [run.said for run in self.runs.values() if run.confirmed]
        first = min(causes, key=lambda said: said["since_take"], default=None)
        self.since = (self.since or {name: first[name] for name in now}) if first else {}
        return bool(over)

    def exceeded(self, speed: int | None) -> list[dict[str, Any]]:
        """What holds the alarm, earliest first, and then what else is over its limit just now."""
        runs = [
            run
            for run in self.runs.values()
            if run.confirmed or (run.marks.endswith(OVER) and run.speed in (None, speed))
        ]
        runs.sort(key=lambda run: (not run.confirmed, run.said["since_take"], -run.said["excess"]))
        return [run.said for run in runs]
