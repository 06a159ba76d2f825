"""``features``: recordings or windows to named measurements."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from rotorkit.data.channels import Channels, xy_pair
from rotorkit.data.history import logged
from rotorkit.data.model import Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import members
from rotorkit.dsp import classic, signature
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.errors import RotorkitError, choose
from rotorkit.steps import segment
from rotorkit.steps.checks import model_channels, need_finite, need_steady_speed, refuse
from rotorkit.steps.windows import DEFAULT_REVOLUTIONS, cut, revolution_samples

_SPEED_SLACK = 0.98  # a clip of just enough revolutions still counts when it runs a little slow


@dataclass(frozen=True)
class FeatureSet:
    """``compute(windows, rate_hz, rpm, channels, band_hz)`` gives the features ``names``."""

    names: Callable[[Channels, float], list[str]]
    compute: Callable[[np.ndarray, float, np.ndarray, Channels, float], np.ndarray]
    fewest_revolutions: float
    dtype: DTypeLike


def motion_quantities(channels: Channels) -> list[str]:
    """What each channel measures. Volts and unknown units are treated as acceleration."""
    return [c.quantity if c.quantity in QUANTITIES else QUANTITIES[0] for c in channels]


def _classic(
    windows: np.ndarray, rate_hz: float, rpm: np.ndarray, channels: Channels, band_hz: float
) -> np.ndarray:
    parts = [
        classic.classic_features(windows[:, i : i + 1], rate_hz, rpm, quantity)[:, 0]
        for i, quantity in enumerate(motion_quantities(channels))
    ]
    return np.concatenate(parts, axis=1)


def _signature(
    windows: np.ndarray, rate_hz: float, rpm: np.ndarray, channels: Channels, band_hz: float
) -> np.ndarray:
    quantities = motion_quantities(channels)
    return signature.signature(windows, rate_hz, rpm, quantities, band_hz, xy_pair(channels))


SETS = {
    "signature": FeatureSet(
        lambda channels, band_hz: signature.names(
            [c.name for c in channels], band_hz, xy_pair(channels)
        ),
        _signature,
        signature.FEWEST_REVOLUTIONS,
        np.float32,
    ),
    "classic": FeatureSet(
        lambda channels, _: [f"{c.name}.{name}" for c in channels for name in classic.NAMES],
        _classic,
        classic.FEWEST_REVOLUTIONS,
        np.float64,
    ),
}


def features(rows: AnyRows, *, set: str = "signature") -> Samples:
    """Measure each window: an array (rows, features), with the names in ``axes["feature"]``.

    ``set`` is ``signature``, the default model's input, or ``classic``, the crack paper's 108 per
    channel. Recordings are cut into the default windows first. Vibration channels are taken in
    order of name, and in SI units.
    """
    choose(SETS, set, "feature set")
    if rows.kind not in ("recordings", "windows"):
        raise RotorkitError(f"{rows.where}: holds {rows.kind}; features need recordings or windows")
    rows = rows.with_channels(model_channels(rows))
    if isinstance(rows, Samples):
        return replay(rows, _step(set, float(rows.meta["bandwidth_hz"].min())))
    windows = segment.time_step(rows, rate_hz=segment.lowest_rate(rows))
    return from_recordings(rows, windows, _step(set, windows.parameters["bandwidth_hz"]))


def _step(name: str, bandwidth_hz: float) -> Step:
    if name == "classic":
        return Step("features", {"set": name, "highpass_order": classic.HIGHPASS_ORDER})
    return Step("features", {"set": name, "band_hz": float(f"{0.8 * bandwidth_hz:.3g}")})


def from_recordings(recordings: Recordings, windows: Step, step: Step) -> Samples:
    """Segment and measure in one go, where a window's length may follow its recording.

    It grows to hold 4 revolutions of a slower shaft, and a shorter recording is used whole if it
    holds that many.
    """
    need_steady_speed(recordings)
    recordings = segment.at_recipe_rate(recordings, windows)
    meta, wanted = recordings.meta, windows.parameters["samples"]
    needed = revolution_samples(meta, SETS[step.parameters["set"]].fewest_revolutions)
    enough = revolution_samples(meta, DEFAULT_REVOLUTIONS)
    length = np.where(wanted < needed, enough, wanted)
    whole = (meta["samples"] < length) & (meta["samples"] >= _SPEED_SLACK * enough)
    cuts = cut(recordings, np.where(whole, meta["samples"], length), windows.parameters["overlap"])
    unread = Samples(
        kind="windows",
        x=np.empty((len(cuts.meta), 0, 0)),
        meta=cuts.meta,
        channels=recordings.channels,
        recipe=(windows,),
        history=logged("segment", recordings, **windows.parameters),
        path=recordings.path,
    )
    return _measure(unread, cuts.read, step)


def replay(windows: Samples, step: Step) -> Samples:
    return _measure(windows, windows.x.__getitem__, step)


def _measure(windows: Samples, read: Callable[[np.ndarray], np.ndarray], step: Step) -> Samples:
    meta, channels, name = windows.meta, windows.channels, step.parameters["set"]
    feature_set, band_hz = SETS[name], step.parameters.get("band_hz", 0.0)
    need_steady_speed(windows)
    need_finite(windows)
    needed = revolution_samples(meta, feature_set.fewest_revolutions)
    revolutions = (meta["samples"] / meta["rate_hz"] * meta["rpm"] / 60).min()
    refuse(
        windows,
        meta["samples"] < needed,
        f"has windows of {revolutions:.2g} revolutions, and the {name} orders need "
        f"{feature_set.fewest_revolutions:g} to be resolved; segment with --samples {needed.max()} "
        "or more",
    )
    refuse(
        windows,
        meta["rpm"] / 60 > 0.8 * meta["bandwidth_hz"],
        "turns faster than its sampling rate can show; check the speed (rpm) and the rate (Hz)",
    )
    names, shapes = feature_set.names(channels, band_hz), meta.codes("samples", "rate_hz")

    def compute(positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), len(names)), feature_set.dtype)
        for alike in members(shapes[positions]):
            at = positions[alike]
            rate_hz, rpm = float(meta["rate_hz"][at[0]]), meta["rpm"][at]
            out[alike] = feature_set.compute(read(at), rate_hz, rpm, channels, band_hz)
        return out

    work_bytes = 4 * len(channels) * int(meta["samples"].max())
    return replace(
        windows,
        kind="features",
        x=LazyRows((len(meta), len(names)), feature_set.dtype, compute, work_bytes),
        recipe=(*windows.recipe, step),
        axes={"feature": np.array(names, object)},
        history=logged("features", windows, **step.parameters),
    )
