"""Log spectra that change little with speed: by order, in hertz, and of the envelope by order.

They are read from the `signature`. Orders are divided by the square of the speed, as an unbalance
force grows; the bands in hertz lose their mean, so only the shape of the resonances is left; and
the envelope's modulation depth is averaged over the carrier bands.
"""

from collections.abc import Sequence

import numpy as np

from rotorkit.dsp import signature
from rotorkit.dsp.signature import CARRIERS, HARMONICS, QUARTER_ORDERS

_ORDERS = len(HARMONICS) + len(QUARTER_ORDERS)


def names(channels: Sequence[str], band_hz: float) -> list[str]:
    """The name of each feature, as ``channel.spectrum.place``."""
    edges = signature.band_edges_hz(band_hz)
    percent = [f"{round(100 * order)}%" for order in QUARTER_ORDERS]
    each = [
        *(f"harmonic.{100 * order}%" for order in HARMONICS),
        *(f"order.{place}" for place in percent),
        *(f"band.{centre:.0f}Hz" for centre in (edges[1:] + edges[:-1]) / 2),
        *(f"envelope.{place}" for place in percent),
    ]
    return [f"{channel}.{name}" for channel in channels for name in each]


def log_spectra(
    windows: np.ndarray, rate_hz: float, rpm: np.ndarray, quantities: Sequence[str], band_hz: float
) -> np.ndarray:
    """The features `names` of ``windows`` (rows, channels, time), as (rows, features)."""
    shape = windows.shape[:2]
    found = signature.signature(windows, rate_hz, rpm, quantities, band_hz, None)
    bands_end = _ORDERS + len(signature.band_edges_hz(band_hz)) - 1
    orders, bands, depths, _ = np.split(
        found.reshape(*shape, -1), [_ORDERS, bands_end, -CARRIERS], axis=-1
    )
    spectra = [
        orders - 2 * np.log(2 * np.pi * rpm / 60)[:, None, None],
        bands - bands.mean(axis=-1, keepdims=True),
        depths.reshape(*shape, CARRIERS, -1).mean(axis=2),
    ]
    return np.concatenate(spectra, axis=-1).reshape(len(windows), -1)
