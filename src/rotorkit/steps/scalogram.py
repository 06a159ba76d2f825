"""``scalogram``: recordings or windows to pictures of amplitude by frequency and time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data.channels import VIBRATION
from rotorkit.data.history import logged
from rotorkit.data.model import Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table, members
from rotorkit.dsp import scalogram as transform
from rotorkit.dsp import wavelets
from rotorkit.errors import RotorkitError, UsageError, choose, need_positive
from rotorkit.steps.checks import model_channels, need_finite, need_steady_speed, refuse
from rotorkit.steps.segment import lowest_rate, need_bandwidth, segment
from rotorkit.steps.windows import (
    DEFAULT_REVOLUTIONS,
    check_overlap,
    cut,
    revolution_samples,
    same_rate,
)

REVOLUTIONS = 8.0
#: The same for every machine: 96 rows at 10 voices, from oil whirl up to bearing resonances.
LOWEST_ORDER, HIGHEST_ORDER = 0.42, 320.0
MOST_VOICES = 96
MOST_CELLS = 2**28  # in one row: a gigabyte


def scalogram(
    rows: AnyRows,
    *,
    wavelet: str = "morse",
    voices: int = 10,
    width: int | str = 128,
    axis: str | None = None,
    lowest: float | None = None,
    highest: float | None = None,
    revs: float | None = None,
    overlap: float = 0.0,
    per_recording: int | None = None,
) -> Samples:
    """Wavelet magnitudes (rows, channels, scales, width), in the unit of each vibration channel.

    ``wavelet`` is ``morse`` or a continuous wavelet of PyWavelets, at ``voices`` scales to the
    octave. Time is averaged to ``width`` columns; ``"full"`` keeps one for each sample.

    ``axis`` is ``hz`` (the default, but for windows cut by angle) or ``order``. ``lowest`` and
    ``highest`` bound it, in its unit. The order axis is the same for every machine, and is NaN
    where a row cannot resolve it. On that axis, recordings are cut into windows of ``revs``
    revolutions, each at its own rate; on the other, into the default windows of ``segment``.
    ``overlap`` is the share of a window that the next repeats. ``per_recording`` keeps at most so
    many windows of each recording, so that fast shafts do not outnumber slow ones.
    """
    if rows.kind not in ("recordings", "windows"):
        raise RotorkitError(f"{rows.where}: holds {rows.kind}; give recordings or windows here")
    by_angle = bool(rows.recipe) and "revs" in rows.recipe[0].parameters
    axis = axis or ("order" if by_angle or revs is not None else "hz")
    choose(dict.fromkeys(("hz", "order")), axis, "axis")
    need_positive(lowest=lowest, highest=highest, revs=revs, per_recording=per_recording)
    check_overlap(overlap)
    if not 1 <= voices <= MOST_VOICES:
        raise UsageError(f"--voices is from 1 to {MOST_VOICES}, not {voices}")
    if isinstance(rows, Samples) and (revs or overlap):
        raise UsageError(f"{rows.where}: is cut into windows already; drop --revs and --overlap")
    if axis == "hz" and revs:
        raise UsageError("--revs goes with --axis order")
    wavelets.wavelet(wavelet)
    if axis == "order":
        lowest, highest = lowest or LOWEST_ORDER, highest or HIGHEST_ORDER
    settings = {"wavelet": wavelet, "voices": voices, "width": _width(width), "axis": axis}
    settings |= {"lowest": lowest, "highest": highest}
    if isinstance(rows, Recordings) and axis == "order":
        settings |= cutting(rows, revs or REVOLUTIONS, overlap)
    elif isinstance(rows, Recordings):
        rows = segment(rows, overlap=overlap, resample=lowest_rate(rows))
    done = replay(rows, Step("scalogram", settings))
    if per_recording is None:
        return done
    chosen = np.concatenate([own[:per_recording] for own in members(done.meta["take"])])
    history = logged("scalogram", rows, **settings, per_recording=per_recording)
    return replace(done.take(np.sort(chosen)), history=history)


def for_networks(rows: AnyRows) -> Samples:
    """The default input of ``cnn2d``."""
    return scalogram(rows, axis="order")


def cutting(recordings: Recordings, revs: float, overlap: float) -> dict[str, float]:
    """The settings of a step that cuts recordings itself. A replay needs their bandwidth."""
    bandwidth_hz = float(recordings.meta["bandwidth_hz"].min())
    return {"revs": revs, "overlap": overlap, "bandwidth_hz": bandwidth_hz}


def _width(width: int | str) -> int | str:
    if width == "full":
        return width
    if not str(width).isdecimal() or int(width) < 1:
        raise UsageError(f"--width is a number of columns or `full`, not {width!r}")
    return int(width)


def replay(rows: AnyRows, step: Step) -> Samples:
    settings = step.parameters
    model_channels(rows)
    rows = rows.with_channels(tuple(c for c in rows.channels if c.role == VIBRATION))
    need_finite(rows)
    need_bandwidth(rows, step)
    by_order = settings["axis"] == "order"
    if by_order:
        need_steady_speed(rows)
    meta, read = _windows(rows, settings)
    centres = (_orders if by_order else _frequencies_hz)(rows, meta, settings)
    if not len(centres):
        raise RotorkitError(
            f"{rows.where}: no scale fits these windows and limits; use longer windows, or widen "
            "--lowest and --highest"
        )
    shape = (len(meta), len(rows.channels), len(centres), _columns(rows, meta, settings["width"]))
    if np.prod(shape[1:], dtype=float) > MOST_CELLS:
        raise RotorkitError(
            f"{rows.where}: one scalogram of shape {shape[1:]} is past the limit of "
            f"{MOST_CELLS:,} values; use shorter windows, fewer --voices or a smaller --width"
        )
    samples, name = meta["samples"], settings["wavelet"]
    # Cycles per sample in one unit of the axis. Rounding to 0.1% lets rows share a filter bank.
    unit = (meta["rpm"] / 60 if by_order else 1) / meta["rate_hz"]
    if by_order:
        unit = np.exp2(np.round(np.log2(unit * samples) * 512) / 512) / samples
    else:
        unit = np.full(len(meta), unit[0])
    usable = 2 * meta["bandwidth_hz"] / meta["rate_hz"] * wavelets.wavelet(name).highest * 1.001
    alike = Table({"samples": samples, "unit": unit}).codes("samples", "unit")
    width = None if settings["width"] == "full" else shape[-1]

    def compute(positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), *shape[1:]), np.float32)
        for part in members(alike[positions]):
            at = positions[part]
            frequencies = centres * unit[at[0]]
            out[part] = transform.scalogram(read(at), frequencies, name=name, width=width)
            if by_order:  # resampling adds samples, but no frequencies
                row, scale = np.nonzero(frequencies > usable[at, None])
                out[part[row], :, scale] = np.nan
        return out

    return Samples(
        kind="scalograms",
        x=LazyRows(shape, np.float32, compute, 4 * shape[1] * int(samples.max())),
        meta=meta,
        channels=rows.channels,
        recipe=(*rows.recipe, step),
        axes={"order" if by_order else "frequency_hz": centres},
        history=logged("scalogram", rows, **settings),
        path=rows.path,
    )


def _windows(
    rows: AnyRows, settings: dict[str, Any]
) -> tuple[Table, Callable[[np.ndarray], np.ndarray]]:
    """Each window's metadata, and a reader of windows that have one length.

    A recording shorter than the window is used whole, if it holds four revolutions.
    """
    if isinstance(rows, Samples):
        return rows.meta, rows.x.__getitem__
    wanted = revolution_samples(rows.meta, settings["revs"])
    least = np.minimum(revolution_samples(rows.meta, DEFAULT_REVOLUTIONS), wanted)
    cuts = cut(rows, np.clip(rows.meta["samples"], least, wanted), settings["overlap"])
    return cuts.meta, cuts.read


def _columns(rows: AnyRows, meta: Table, width: int | str) -> int:
    if width != "full":
        return int(width)
    if np.ptp(meta["samples"]):
        raise RotorkitError(
            f"{rows.where}: windows of equal revolutions differ in length, so --width full has no "
            "one shape; cut them with `segment --revs` first"
        )
    return int(meta["samples"][0])


def _frequencies_hz(rows: AnyRows, meta: Table, settings: dict[str, Any]) -> np.ndarray:
    if not same_rate(meta["rate_hz"], meta["rate_hz"][0]).all():
        raise RotorkitError(f"{rows.where}: windows cut by angle share no rate; use --axis order")
    centres = meta["rate_hz"][0] * wavelets.centre_frequencies(
        int(meta["samples"][0]), name=settings["wavelet"], voices=settings["voices"]
    )
    lowest, highest = settings["lowest"] or 0, settings["highest"] or np.inf
    return centres[(centres >= lowest) & (centres <= highest)]


def _orders(rows: AnyRows, meta: Table, settings: dict[str, Any]) -> np.ndarray:
    """The axis. Every window must resolve the order on it that is nearest to 1X."""
    orders = wavelets.centre_orders(
        settings["lowest"], settings["highest"], voices=settings["voices"]
    )
    if len(orders):
        mother, order = wavelets.wavelet(settings["wavelet"]), np.clip(1, orders[-1], orders[0])
        cycles_per_sample = order * meta["rpm"] / 60 / meta["rate_hz"]
        windows = replace(rows, meta=meta)
        refuse(
            windows,
            cycles_per_sample * meta["samples"] < mother.fewest_cycles,
            f"has windows too short to show {order:g}X, which takes "
            f"{mother.fewest_cycles / order:.2g} revolutions; use longer windows",
        )
        refuse(
            windows,
            cycles_per_sample > mother.highest,
            f"is sampled too slowly to show {order:g}X; check its rate and speed with `info`",
        )
    return orders
