"""Trains of pulses from the mains or an inverter, which must not pass for a bearing's impacts."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from rotorkit.diagnosis.combs import EXACT, LINE, Lines, summit
from rotorkit.diagnosis.envelope import band_power

MAINS_HZ = np.array([50, 60, 100, 120, 300, 360])

_CLEAR_SCORE = 10
_MOST_TRAINS = 3
_LOWEST_ORDER, _HIGHEST_ORDER = 0.3, 12
_BANDS = 8
_EVEN = 2.5  # how much more of a train the strongest band may hold than the quiet ones
_NOISE_BINS = 20


def at_mains(lines: Lines, orders: np.ndarray, shaft_hz: float) -> np.ndarray:
    return lines.near(orders[:, None], MAINS_HZ / shaft_hz).sum(axis=1) > 0


def lessen_electrical(lines: Lines, shaft_hz: float, spared: Sequence[tuple[float, float]]) -> None:
    """Take off the combs that are at the mains, or that ring nothing.

    One whose order is within a range in ``spared`` stays, since it may as well be that defect.
    """

    def is_spared(order: float) -> bool:
        return any(low <= order <= high for low, high in spared)

    for order in MAINS_HZ[2:4] / shaft_hz:
        orders = lines.grid(order * (1 - EXACT), order * (1 + EXACT))
        comb = summit(orders, lines.scores(orders, leading=2))
        if comb.score > _CLEAR_SCORE and not is_spared(order):
            lines.lessen(comb.order)

    spectra, modulation = lines.spectra, None
    if spectra.carrier is None:
        return
    widest = np.ptp(spectra.bands_hz, axis=1).argmax()
    bands = np.r_[widest, np.argsort(spectra.loudness)[:3]]
    orders = lines.with_a_line(_LOWEST_ORDER, _HIGHEST_ORDER, bands)
    free = ~lines.near_whole(orders)
    for _ in range(_MOST_TRAINS if len(orders) else 0):
        comb = summit(orders, lines.scores(orders, leading=1, bands=bands), free)
        if comb.score < _CLEAR_SCORE or is_spared(comb.order):
            return
        if modulation is None:
            step = len(spectra.carrier) // (2 * _BANDS)
            envelopes = band_power(spectra.carrier, step, slice(None, None, 2))
            reach = int(1.1 * _HIGHEST_ORDER * spectra.all_revolutions) + _NOISE_BINS
            modulation = np.abs(fft.rfft(envelopes)[:, :reach])
        if not _is_even(modulation, comb.order * spectra.all_revolutions):
            return
        below = comb.order / np.array([3, 2, 1])  # this may be a harmonic of the train
        shown = lines.level[lines.rows(below), bands[comb.band]] > LINE
        lines.lessen(below[np.argmax(shown)] if shown.any() else comb.order)
        free &= ~lines.near(orders, comb.order * np.rint(orders / comb.order))


def _is_even(modulation: np.ndarray, cycles: float) -> bool:
    """Whether the line at ``cycles`` is alike in every band of ``modulation`` (bands, bins).

    A pulse in the cable has a flat spectrum. An impact has the housing's, with its resonances.
    """
    at, reach = round(cycles), 1 + int(EXACT * cycles)
    if not reach < at < modulation.shape[-1] - reach:
        return False
    noise = np.median(modulation[:, max(1, at - _NOISE_BINS) : at + _NOISE_BINS], axis=1)
    around = modulation[:, at - reach : at + reach + 1]
    size = around[:, np.argmax((around / noise[:, None]).sum(axis=0))]
    quiet = np.argsort(noise)[: len(noise) // 2]
    shown = np.median(size[quiet] / noise[quiet]) > 2.5
    return bool(shown and (size - 2.5 * noise).max() < _EVEN * np.median(size[quiet]))
