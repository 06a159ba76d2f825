"""Pictures of amplitude by frequency and time."""

from dataclasses import dataclass, field, replace

import numpy as np

from rotorkit.data.channels import VIBRATION
from rotorkit.data.checks import model_channels, need_finite, need_steady_speed, refuse
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.dsp import wavelets
from rotorkit.dsp.scalogram import scalogram
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.recipe.cutting import DEFAULT_REVOLUTIONS, cut, map_windows, revolution_samples
from rotorkit.recipe.rates import same_rate
from rotorkit.recipe.step import RecipeStep, need_bandwidth

REVOLUTIONS = 8.0
MOST_VOICES = 96
MOST_CELLS = 2**28  # in one row: a gigabyte


@dataclass(frozen=True)
class Scalogram(RecipeStep):
    """Wavelet magnitudes (rows, channels, scales, width).

    The defaults are the same for every machine: 96 rows of orders, from oil whirl up to bearing
    resonances. With ``revs``, the step cuts recordings itself, each at its own rate.
    """

    name = "scalogram"

    wavelet: str = "morse"
    voices: int = 10
    width: int | str = 128
    axis: str = "order"
    lowest: float | None = 0.42
    highest: float | None = 320.0
    revs: float | None = None
    overlap: float | None = field(default=None, compare=False)
    bandwidth_hz: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        choose(dict.fromkeys(("hz", "order")), self.axis, "axis")
        wavelets.wavelet(self.wavelet)
        if not 1 <= self.voices <= MOST_VOICES:
            raise UsageError(f"`voices=` is from 1 to {MOST_VOICES}, not {self.voices}")
        if self.width != "full" and not (isinstance(self.width, int) and self.width > 0):
            raise UsageError(f"`width=` is a number of columns or `full`, not {self.width!r}")

    @property
    def reads_orders(self) -> bool:
        return self.axis == "order"

    def cutting(
        self, rows: AnyRows, revs: float | None = None, overlap: float = 0.0
    ) -> "Scalogram":
        """This step for ``rows``: it cuts recordings into ``revs``, and takes windows as given."""
        if not isinstance(rows, Recordings):
            return replace(self, revs=None, overlap=None, bandwidth_hz=None)
        bandwidth_hz = float(rows.meta["bandwidth_hz"].min())
        return replace(self, revs=revs or REVOLUTIONS, overlap=overlap, bandwidth_hz=bandwidth_hz)

    def check(self, rows: AnyRows) -> None:
        need_bandwidth(rows, self.bandwidth_hz or 0)

    def apply(self, rows: AnyRows) -> Samples:
        windows, by_order = self._windows(rows), self.reads_orders
        centres = self._orders(windows) if by_order else self._frequencies_hz(windows)
        shape = self._shape(windows, len(centres))
        meta, samples = windows.meta, windows.meta["samples"]
        # Cycles per sample in one unit of the axis. Rounding to 0.1% lets rows share a filter bank.
        if by_order:
            turns = meta["rpm"] / 60 / meta["rate_hz"] * samples
            unit = np.exp2(np.round(np.log2(turns) * 512) / 512) / samples
        else:
            unit = np.full(len(meta), 1 / meta["rate_hz"][0])
        highest = wavelets.wavelet(self.wavelet).highest
        usable = 2 * meta["bandwidth_hz"] / meta["rate_hz"] * highest * 1.001
        width = None if self.width == "full" else shape[-1]

        def transform(block: np.ndarray, at: np.ndarray) -> np.ndarray:
            frequencies = centres * unit[at[0]]
            out = scalogram(block, frequencies, name=self.wavelet, width=width)
            if by_order:  # resampling adds samples, but no frequencies
                row, scale = np.nonzero(frequencies > usable[at, None])
                out[row, :, scale] = np.nan
            return out

        x = map_windows(transform, windows, shape, unit)
        axes = {"order" if by_order else "frequency_hz": centres}
        return self.made(windows, kind="scalograms", x=x, axes=axes)

    def _windows(self, rows: AnyRows) -> Samples:
        """A recording shorter than the window is used whole, if it holds four revolutions."""
        model_channels(rows)
        rows = rows.with_channels(tuple(c for c in rows.channels if c.role == VIBRATION))
        need_finite(rows)
        self.check(rows)
        if self.reads_orders:
            need_steady_speed(rows)
        if isinstance(rows, Samples):
            return rows
        length = revolution_samples(rows.meta, self.revs or REVOLUTIONS)
        shortest = revolution_samples(rows.meta, DEFAULT_REVOLUTIONS)
        return cut(rows, length, self.overlap or 0, shortest)

    def _shape(self, windows: Samples, scales: int) -> tuple[int, ...]:
        samples = windows.meta["samples"]
        if not scales:
            raise RotorkitError(
                f"{windows.where}: no scale fits these windows and limits; use longer windows, or "
                "widen `lowest=` and `highest=`"
            )
        if self.width == "full" and np.ptp(samples):
            raise RotorkitError(
                f"{windows.where}: windows of equal revolutions differ in length, so `width=full` "
                "has no one shape; cut them first, by `segment` with `revs=`"
            )
        columns = int(samples[0] if self.width == "full" else self.width)
        shape = (len(windows.channels), scales, columns)
        if np.prod(shape, dtype=float) > MOST_CELLS:
            raise RotorkitError(
                f"{windows.where}: one scalogram of shape {shape} is past the limit of "
                f"{MOST_CELLS:,} values; use shorter windows, fewer `voices=` or a smaller `width=`"
            )
        return shape

    def _frequencies_hz(self, windows: Samples) -> np.ndarray:
        rates, samples = windows.meta["rate_hz"], int(windows.meta["samples"][0])
        if not same_rate(rates, rates[0]).all():
            raise RotorkitError(
                f"{windows.where}: windows cut by angle share no rate; use `axis=order`"
            )
        cycles = wavelets.centre_frequencies(samples, name=self.wavelet, voices=self.voices)
        centres = rates[0] * cycles
        return centres[(centres >= (self.lowest or 0)) & (centres <= (self.highest or np.inf))]

    def _orders(self, windows: Samples) -> np.ndarray:
        """The axis. Every window must resolve the order on it that is nearest to 1X."""
        assert self.lowest and self.highest
        orders = wavelets.centre_orders(self.lowest, self.highest, voices=self.voices)
        if len(orders):
            mother, order = wavelets.wavelet(self.wavelet), np.clip(1, orders[-1], orders[0])
            cycles_per_sample = order * windows.meta["rpm"] / 60 / windows.meta["rate_hz"]
            refuse(
                windows,
                cycles_per_sample * windows.meta["samples"] < mother.fewest_cycles,
                f"has windows too short to show {order:g}X, which takes "
                f"{mother.fewest_cycles / order:.2g} revolutions; use longer windows",
            )
            refuse(
                windows,
                cycles_per_sample > mother.highest,
                f"is sampled too slowly to show {order:g}X; check its rate and speed with `info`",
            )
        return orders
