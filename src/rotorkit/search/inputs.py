"""What a searched network may read: windows in time or by angle, or their log spectra."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rotorkit.data.lineage import canonical_order
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import map_rows
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError
from rotorkit.recipe.angle_windows import AngleWindows
from rotorkit.recipe.defaults import WAVEFORM_SAMPLES, default_input, default_windows
from rotorkit.recipe.features import SETS
from rotorkit.recipe.replay import cuts_by_angle

UNITS = {"time": "samples", "angle": "revolutions", "spectrum": "s"}
#: The lengths of window that are tried, in those units.
LENGTHS = {
    "time": (WAVEFORM_SAMPLES, 4000, 8000),
    "angle": (2, 4, 8),
    "spectrum": (0.25, 0.5, 1.0),
}
_OVERLAP = 0.5  # of the longer waveforms, which would otherwise be few


@dataclass(frozen=True)
class Input:
    """A ``kind`` of `LENGTHS`, and the length of its ``window``."""

    kind: str
    window: float

    @classmethod
    def found_by(cls, content: dict[str, Any]) -> "Input":
        """The input of a search's best network. The first release searched windows in time only."""
        return cls(content.get("input", "time"), content.get("window") or content["samples"])

    @property
    def model(self) -> str:
        """The model that reads this input."""
        return "spectral-cnn" if self.kind == "spectrum" else "cnn1d"

    def windows(self, rows: AnyRows, like: AnyRows | None = None) -> Samples:
        """Recordings cut as those ``like`` them would be. Other rows stay as they are."""
        if not isinstance(rows, Recordings):
            return rows
        like = like if isinstance(like, Recordings) else rows
        if self.kind == "angle":
            return AngleWindows.of(like, self.window, None, _OVERLAP).apply(rows)
        if self.kind == "time":
            overlap = _OVERLAP * (self.window > WAVEFORM_SAMPLES)
            return default_windows(like, int(self.window), overlap).apply(rows)
        samples = round(self.window * like.meta["rate_hz"].min())
        return default_windows(like, samples, SETS["spectra"].overlap).apply(rows)

    def of(self, rows: AnyRows) -> Samples:
        """The network's input, in an order that does not depend on the files'."""
        done = default_input(
            self.windows(rows), "spectra" if self.kind == "spectrum" else "waveform"
        )
        return done.take(canonical_order(done.meta))


def inputs_for(rows: AnyRows) -> list[Input]:
    """The inputs to try. Windows have been cut already, so only their spectra can be added."""
    if isinstance(rows, Recordings):
        return [Input(kind, window) for kind, lengths in LENGTHS.items() for window in lengths]
    samples = default_input(rows, "waveform").x.shape[-1]
    if cuts_by_angle(rows.recipe):
        return [Input("angle", rows.recipe[0].parameters["revs"])]
    inputs = [Input("time", samples)]
    with suppress(RotorkitError):
        default_input(rows, "spectra")
        inputs.append(Input("spectrum", samples / float(rows.meta["rate_hz"].min())))
    return inputs


def faster(windows: Samples, percent: int) -> Samples:
    """The windows as a like machine would give them at ``percent`` of the speed.

    Every frequency moves, so orders stay put while resonances shift, as on another mounting.
    Amplitudes grow with the square of the speed.
    """
    from scipy.signal import resample_poly

    length, factor = windows.x.shape[-1], percent / 100

    def scale(block: np.ndarray, _: np.ndarray) -> np.ndarray:
        if not cuts_by_angle(windows.recipe):
            block = resample_poly(block, 100, percent, axis=-1, padtype="mean")[..., :length]
            block = np.pad(block, ((0, 0), (0, 0), (0, length - block.shape[-1])), "reflect")
        return block * factor**2

    meta = windows.meta.assign(rpm=windows.meta["rpm"] * factor)
    return replace(windows, x=map_rows(scale, windows.x, windows.x.shape[1:]), meta=meta)
