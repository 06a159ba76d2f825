"""Several machines' histories side by side, worst first."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rotorkit.data.machine_history import ALERT, DANGER, STATES, UNUSABLE, Line, MachineHistory
from rotorkit.diagnosis.finding import figure
from rotorkit.report.grid import Grid
from rotorkit.report.monitor_text import causes, exceeded_text, moment

_NO_TAKES = "no takes"


@dataclass(frozen=True, eq=False)
class Machine:
    """A history, and its last line under the present baseline."""

    history: MachineHistory
    line: Line | None

    @property
    def name(self) -> str:
        named = self.history.name or Path(self.history.path).stem
        return f"{named} [simulated]" if self.history.simulated else named

    @property
    def standing(self) -> str:
        """The state that ranks it. An alert stands while the machine is stopped or unseen."""
        if not self.line:
            return _NO_TAKES
        return next(state for state in STATES if state in (self.line.state, *self.line.alarm_for))

    @property
    def remark(self) -> str:
        """What the last take adds to ``standing``."""
        if not self.line:
            return "nothing has been measured since its baseline began"
        now = [f"now {self.line.state}"] * (self.line.state != self.standing)
        blind = ["the monitor is blind"] * (UNUSABLE in self.line.alarm_for)
        return "; ".join(filter(None, [*now, *blind, self.line.reason]))

    @property
    def exceeded(self) -> list[str]:
        return [*map(exceeded_text, self.line.exceeded)] if self.line else []

    @property
    def causes(self) -> list[tuple[str, dict]]:
        return causes(self.line) if self.line else []


def worst_first(histories: Sequence[MachineHistory]) -> list[Machine]:
    """By state, and within one by how far the worst measurement is past its limit."""
    order = [DANGER, ALERT, UNUSABLE, _NO_TAKES, *STATES]

    def rank(machine: Machine) -> tuple[int, float, str]:
        excesses = [entry["excess"] for entry in machine.line.exceeded] if machine.line else []
        return order.index(machine.standing), -max(excesses, default=0), machine.name

    return sorted((Machine(history, history.current) for history in histories), key=rank)


def fleet_grid(machines: Sequence[Machine]) -> Grid:
    """A row for each machine, with the measurement that first raised its alarm."""

    def row(machine: Machine) -> list[str]:
        line = machine.line
        if not line:
            return [machine.name, machine.standing, *[""] * 5, machine.remark]
        evidence = [*machine.exceeded[:1], machine.remark]
        return [
            machine.name,
            machine.standing,
            machine.causes[0][0] if machine.causes else "",
            moment(line.time, line.take),
            f"{line.rpm:.0f}" if line.rpm else "",
            figure(line.velocity_rms_mm_s) if line.velocity_rms_mm_s else "",
            line.zone or "",
            "; ".join(filter(None, evidence)),
        ]

    header = ["machine", "status", "likely fault", "last seen", "rpm", "mm/s RMS", "zone"]
    grid = Grid([*header, "evidence"], [*map(row, machines)], "llllrrll", "Machines, worst first")
    return grid.without_empty_columns()
