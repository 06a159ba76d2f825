"""The amplitude and phase of each order, as features."""

from dataclasses import dataclass

import numpy as np

from rotorkit.data.channels import VIBRATION, Channels, xy_pair
from rotorkit.data.checks import need_finite, need_signals, need_speed, refuse, sweeping
from rotorkit.data.probes import mounted
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import lazy
from rotorkit.data.runs import NO_MARK, NO_PULSES, find_runs, keyed, pulsed, slow_rolls, turning
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table
from rotorkit.dsp.response import HIGHEST_ORDER, Response
from rotorkit.dsp.vectors import WINDOW_TURNS, Track, Turning, phase_lag_deg
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.recipe.cutting import TooShortError, windows_at
from rotorkit.recipe.step import RecipeStep

_ORDERS = np.arange(1, HIGHEST_ORDER + 1)
_STEADY_SECONDS = 0.5


@dataclass(frozen=True)
class Vectors(RecipeStep):
    """Recordings or windows to the features (rows, features) of the set ``vectors``.

    Phase is ``absolute``, against the keyphasor, or else relative to the first channel.
    """

    name = "vectors"

    absolute: bool
    slow_roll_rpm: float | None = None

    @classmethod
    def of(cls, rows: AnyRows, slow_roll_rpm: float | None) -> "Vectors":
        need_signals(rows)
        absolute = bool(keyed(rows).all()) or slow_roll_rpm is not None
        if not absolute:
            note(
                "there is no absolute phase without a once-a-turn mark in every recording; "
                "giving the phase between channels"
            )
        return cls(absolute, slow_roll_rpm)

    def apply(self, rows: AnyRows) -> Samples:
        need_finite(rows)
        refuse(rows, self.absolute & ~keyed(rows), NO_MARK)
        refuse(rows, sweeping(rows.meta) & ~pulsed(rows), NO_PULSES)
        need_speed(rows)
        channels = tuple(channel for channel in rows.channels if channel.role == VIBRATION)
        if not channels:
            raise RotorkitError(f"{rows.where}: has no vibration channel, only a tachometer")
        tracks = [self._track(rows, row) for row in range(len(rows))]
        row = np.repeat(np.arange(len(rows)), [len(track) for track in tracks])
        if not len(row):
            raise TooShortError(
                f"{rows.where}: vectors need {WINDOW_TURNS} revolutions, and no row holds that many"
            )
        if short := sum(not len(track) for track in tracks):
            note(f"left out {short} of {len(rows)} rows, which hold under {WINDOW_TURNS} turns")
        vectors, rpm, start_s, stop_s = (
            np.concatenate([getattr(track, name) for track in tracks])
            for name in ("vectors", "rpm", "start_s", "stop_s")
        )
        if self.slow_roll_rpm:
            vectors -= _runout(rows, self.slow_roll_rpm)[row]
        columns = self._columns(vectors, channels, rows.meta, row)
        x = np.stack(list(columns.values()), axis=1)
        if isinstance(rows, Recordings):
            start, stop = np.rint(np.array([start_s, stop_s]) * rows.meta["rate_hz"][row])
            windows = windows_at(rows, row, start.astype(int), (stop - start).astype(int), lazy(x))
        else:
            windows = rows.take(row)
        return self.made(
            windows,
            kind="features",
            x=x,
            meta=windows.meta.assign(rpm=rpm),
            channels=channels,
            axes={"feature": np.array(list(columns), object)},
        )

    def _track(self, rows: AnyRows, row: int) -> Track:
        """A window is measured whole, a sweep every other turn, and the rest every half second."""
        turned = _turning(rows, row)
        whole = int(turned.turns)
        if isinstance(rows, Samples):
            return turned.track(_ORDERS, max(whole, WINDOW_TURNS - 1), whole + 1)
        if sweeping(rows.meta.take(slice(row, row + 1)))[0]:
            return turned.track(_ORDERS, WINDOW_TURNS, WINDOW_TURNS // 2)
        turns = (whole - 2) // max(1, round(turned.seconds[-1] / _STEADY_SECONDS - 0.25))
        turns = max(WINDOW_TURNS, turns - turns % 2)
        return turned.track(_ORDERS, turns, turns)

    def _columns(
        self, vectors: np.ndarray, channels: Channels, meta: Table, row: np.ndarray
    ) -> dict[str, np.ndarray]:
        parts = {(channel.name, ""): vectors[:, i] for i, channel in enumerate(channels)}
        if pair := xy_pair(channels):
            gains = np.array([c.si_factor / channels[pair[0]].si_factor for c in channels])
            whirl = np.empty((2, len(row), len(_ORDERS)), complex)
            for own in np.split(np.arange(len(row)), np.flatnonzero(np.diff(row)) + 1):
                probes = mounted(*pair, meta.row(row[own[0]]))
                whirl[:, own] = probes.whirl_parts((vectors[own] * gains[:, None]).swapaxes(0, 1))
            parts |= {("xy", ".forward"): whirl[0], ("xy", ".backward"): whirl[1]}
        columns = {}
        for (sensor, part), values in parts.items():
            for i, order in enumerate(_ORDERS):
                name = f"{sensor}.{order}X{part}"
                columns[f"{name}.amplitude"] = np.abs(values[:, i])
                if self.absolute:
                    columns[f"{name}.phase_deg"] = phase_lag_deg(values[:, i])
                elif not part and sensor != channels[0].name:
                    lag = phase_lag_deg(values[:, i] * vectors[:, 0, i].conj())
                    columns[f"{name}.relative_phase_deg"] = lag
        return columns


def _turning(rows: AnyRows, row: int) -> Turning:
    signal = rows.signal(row) if isinstance(rows, Recordings) else np.asarray(rows.x[row])
    return turning(signal, rows.channels, rows.meta.row(row))


def _runout(rows: AnyRows, up_to_rpm: float) -> np.ndarray:
    """The slow-roll vectors (rows, channels, orders) of each row's run."""
    runs = find_runs(rows, fewest_speeds=1)
    responses = [Response.of([_turning(rows, row) for row in run]) for run in runs]
    runout = np.zeros((len(rows), *responses[0].vectors.shape[1:]), complex)
    for run, vectors in zip(runs, slow_rolls(responses, up_to_rpm), strict=True):
        runout[run] = vectors
    return runout
