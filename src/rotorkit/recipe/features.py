"""Named measurements of each window. A new set is one line in ``SETS``."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from rotorkit.data.channels import Channels, xy_pair
from rotorkit.data.checks import need_finite, need_steady_speed, refuse
from rotorkit.data.samples import Samples
from rotorkit.dsp import classic, log_spectra, signature
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.errors import choose
from rotorkit.recipe.bearing_evidence import with_defects
from rotorkit.recipe.cutting import map_windows, revolution_samples
from rotorkit.recipe.resonance_evidence import with_amplification
from rotorkit.recipe.step import RecipeStep
from rotorkit.recipe.whole_recordings import RowsT


@dataclass(frozen=True)
class FeatureSet:
    """``compute(windows, rate_hz, rpm, channels, band_hz)`` gives the features ``names``."""

    names: Callable[[Channels, float], list[str]]
    compute: Callable[[np.ndarray, float, np.ndarray, Channels, float], np.ndarray]
    fewest_revolutions: float
    dtype: DTypeLike
    overlap: float = 0.0  # of its default windows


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


def _spectra(
    windows: np.ndarray, rate_hz: float, rpm: np.ndarray, channels: Channels, band_hz: float
) -> np.ndarray:
    return log_spectra.log_spectra(windows, rate_hz, rpm, motion_quantities(channels), band_hz)


SETS = {
    "signature": FeatureSet(
        lambda channels, band_hz: signature.names(
            [c.name for c in channels], band_hz, xy_pair(channels)
        ),
        _signature,
        signature.FEWEST_REVOLUTIONS,
        np.float32,
    ),
    "spectra": FeatureSet(
        lambda channels, band_hz: log_spectra.names([c.name for c in channels], band_hz),
        _spectra,
        signature.FEWEST_REVOLUTIONS,
        np.float32,
        overlap=0.75,
    ),
    "classic": FeatureSet(
        lambda channels, _: [f"{c.name}.{name}" for c in channels for name in classic.NAMES],
        _classic,
        classic.FEWEST_REVOLUTIONS,
        np.float64,
    ),
}


@dataclass(frozen=True)
class Features(RecipeStep):
    """Windows to the features (rows, features) of one ``set``, read up to ``band_hz``."""

    name = "features"
    reads_orders = True

    set: str
    band_hz: float | None = None
    highpass_order: float | None = None

    @classmethod
    def of(cls, name: str, bandwidth_hz: float) -> "Features":
        """The set ``name``, for windows that hold frequencies up to ``bandwidth_hz``."""
        if name == "classic":
            return cls(name, highpass_order=classic.HIGHPASS_ORDER)
        return cls(name, band_hz=float(f"{0.8 * bandwidth_hz:.3g}"))

    @property
    def feature_set(self) -> FeatureSet:
        return choose(SETS, self.set, "feature set")

    def with_evidence(self, rows: RowsT) -> RowsT:
        """``rows``, with the columns that this set takes from whole recordings."""
        return with_amplification(with_defects(rows)) if self.set == "signature" else rows

    def apply(self, windows: Samples) -> Samples:
        self._need_orders(windows)
        windows = self.with_evidence(windows)
        meta, channels = windows.meta, windows.channels
        feature_set, band_hz = self.feature_set, self.band_hz or 0.0
        names = feature_set.names(channels, band_hz)

        def measure(block: np.ndarray, at: np.ndarray) -> np.ndarray:
            rate_hz = float(meta["rate_hz"][at[0]])
            return feature_set.compute(block, rate_hz, meta["rpm"][at], channels, band_hz)

        x = map_windows(measure, windows, (len(names),), meta["rate_hz"], feature_set.dtype)
        return self.made(windows, kind="features", x=x, axes={"feature": np.array(names, object)})

    def _need_orders(self, windows: Samples) -> None:
        need_steady_speed(windows)
        need_finite(windows)
        meta, fewest = windows.meta, self.feature_set.fewest_revolutions
        needed = revolution_samples(meta, fewest)
        revolutions = (meta["samples"] / meta["rate_hz"] * meta["rpm"] / 60).min()
        refuse(
            windows,
            meta["samples"] < needed,
            f"has windows of {revolutions:.2g} revolutions, and the {self.set} orders need "
            f"{fewest:g} to be resolved; segment with `samples={needed.max()}` or more",
        )
        refuse(
            windows,
            meta["rpm"] / 60 > 0.8 * meta["bandwidth_hz"],
            "turns faster than its sampling rate can show; check the speed (rpm) and the rate (Hz)",
        )
