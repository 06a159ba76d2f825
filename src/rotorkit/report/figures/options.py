"""What the user asked to see."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import inf

from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import Samples
from rotorkit.diagnosis.zones import BOUNDARIES_MM_S
from rotorkit.errors import UsageError, choose, need_positive
from rotorkit.report.comparison import Metric


@dataclass(frozen=True)
class PlotOptions:
    """The options of ``plot``. Rows count from 1."""

    rows: Sequence[int] = ()
    channels: Sequence[str] = ()
    start_s: float = 0.0
    seconds: float | None = None
    up_to: float | None = None
    band_hz: tuple[float, float] | None = None
    log: bool = False
    metrics: Sequence[Metric] = ()
    tag: str | None = None
    machine: str | None = None
    source: Recordings | Samples | None = None
    target: Recordings | Samples | None = None

    def __post_init__(self) -> None:
        need_positive(seconds=self.seconds, up_to=self.up_to)
        if not 0 <= self.start_s < inf:
            raise UsageError(f"`start_s=` must be 0 or more seconds, not {self.start_s}")
        if self.band_hz and not 0 <= self.band_hz[0] < self.band_hz[1]:
            raise UsageError("`band_hz=` takes a low and then a higher frequency, in Hz")
        if self.machine:
            choose(BOUNDARIES_MM_S, self.machine, "machine class")

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name)]
