"""The signature rearranged into views: groups of numbers that change with speed in the same way.

A distance weighs each view as a few independent measurements, however many numbers it holds, so
the one number of the 1X amplitude is not drowned by hundreds of bands.
"""

from functools import lru_cache

import numpy as np

from rotorkit.dsp.signature import QUARTER_ORDERS

SMOOTHING_BANDS = 5
SUBORDERS, ORDERS = QUARTER_ORDERS[:2], QUARTER_ORDERS[4:]


@lru_cache(maxsize=16)
def columns(names: tuple[str, ...], part: str) -> np.ndarray:
    """Positions of the features ``channel.part.place``, as (channels, places)."""
    by_channel: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        channel, *rest = name.rsplit(".", 2)
        if rest[:1] == [part]:
            by_channel.setdefault(channel, []).append(position)
    return np.array(list(by_channel.values()), int)


def is_signature(names: tuple[str, ...]) -> bool:
    return all(columns(names, part).size for part in ("harmonic", "band", "envelope"))


def _all_channels(log_amplitude: np.ndarray) -> np.ndarray:
    """The logarithm of the root sum of squares over channels (axis 1)."""
    return 0.5 * np.log(np.exp(2 * log_amplitude).sum(axis=1))


@lru_cache(maxsize=4)
def _smoothing(bands: int) -> np.ndarray:
    """The matrix (bands, bands) of a Gaussian mean over neighbouring bands."""
    places = np.arange(bands)
    kernel = np.exp(-0.5 * ((places[:, None] - places) / SMOOTHING_BANDS) ** 2)
    return kernel / kernel.sum(axis=0)


def signature_views(x: np.ndarray, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Each view of signatures ``x`` (rows, features), as (rows, numbers)."""
    parts = ("harmonic", "order", "band", "envelope", "kurtosis", "backward")
    harmonic, order, band, envelope, kurtosis, backward = (
        x[:, columns(names, part)].astype(float) for part in parts
    )
    harmonics, orders, spectrum = _all_channels(harmonic), _all_channels(order), band.mean(axis=1)
    smooth, level = spectrum @ _smoothing(spectrum.shape[1]), spectrum.mean(axis=1, keepdims=True)
    several = band.shape[1] > 1
    views = {
        "1X": harmonics[:, :1],
        "2X": harmonics[:, 1:2],
        "suborders": orders[:, : len(SUBORDERS)],
        "orders": orders[:, -len(ORDERS) :],
        "direction": np.c_[harmonic[..., 0] - harmonics[:, :1], backward.reshape(len(x), -1)],
        "level": level,
        "shape": (smooth - level)[:, ::SMOOTHING_BANDS],
        "peaks": spectrum - smooth,
        "balance": band - spectrum[:, None],
        "envelope": envelope,
        "kurtosis": kurtosis,
    }
    return {
        name: values.reshape(len(x), -1)
        for name, values in views.items()
        if several or name not in ("direction", "balance")
    }
