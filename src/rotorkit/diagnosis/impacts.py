"""Trains of impacts: combs of lines in the envelope spectra, at a bearing's orders or any other."""

from dataclasses import dataclass

import numpy as np

from rotorkit.diagnosis.envelope import PADDING, EnvelopeSpectra
from rotorkit.physics.bearings import BearingOrders

DEFECTS = ("bearing_outer", "bearing_inner", "bearing_ball", "bearing_cage")
UNEXPLAINED = "bearing"
HARMONICS = 5
_SLIP = 0.015
_LINE = 2.0
_UNEXPLAINED_ORDERS = (2.2, 12)
_MAINS_HZ = np.array([50, 60, 100, 120])


@dataclass(frozen=True)
class Impacts:
    """The best train of impacts near one order, on one channel."""

    order: float
    """Where it is, in multiples of the true shaft speed."""
    strength: float
    """How clear it is, on one scale for every defect and machine: 1 is enough to act on."""
    depth: float
    """The share by which it modulates its band. This does not grow with a recording's length."""
    harmonics: int
    """How many of its first five lines stand out."""
    sidebands: int
    """How many lines stand beside those, a turn of the shaft (a ball: of the cage) away."""
    band_hz: tuple[float, float]


def top_order(bearing: BearingOrders | None) -> float:
    return HARMONICS * max(bearing.bpfi if bearing else 0, 6) * 1.05 + 1


def find_impacts(
    spectra: EnvelopeSpectra, shaft_hz: float, speed_error: float, bearing: BearingOrders | None
) -> dict[str, Impacts]:
    """The best train for each defect of ``bearing``, and under ``UNEXPLAINED`` the best other."""
    lines = _without_shaft(spectra)
    found = {}
    if bearing:
        orders = (bearing.bpfo, bearing.bpfi, 2 * bearing.bsf, bearing.ftf)
        for fault, order, side in zip(DEFECTS, orders, (1, 1, bearing.ftf, 1), strict=True):
            reach = _SLIP + speed_error
            found[fault] = _best(
                spectra, lines, shaft_hz, order * (1 - reach), order * (1 + reach), side
            )
    found[UNEXPLAINED] = _best(spectra, lines, shaft_hz, *_UNEXPLAINED_ORDERS, 1)
    return found


def _without_shaft(spectra: EnvelopeSpectra) -> np.ndarray:
    level, per = spectra.level, spectra.points_per_order
    lines = np.maximum(level, 0)
    whole = np.rint(np.arange(1, int((len(level) - 2) / per) + 1) * per).astype(int)
    if len(whole) < 3:
        return lines
    at = np.pad(np.max([lines[whole + d] for d in (-1, 0, 1)], axis=0), [(2, 2), (0, 0)], "reflect")
    expected = np.sort([at[:-4], at[1:-3], at[3:-1], at[4:]], axis=0)[2]
    for d in range(-2 * PADDING + 1, 2 * PADDING):
        rows = np.clip(whole + d, 0, len(level) - 1)
        lobe = np.maximum(expected - 1.5 * (max(abs(d) - 0.5, 0) / PADDING) ** 2, 0)
        lines[rows] = np.maximum(lines[rows] - lobe, 0)
    return lines


def _best(
    spectra: EnvelopeSpectra,
    lines: np.ndarray,
    shaft_hz: float,
    low: float,
    high: float,
    side: float,
) -> Impacts:
    per = spectra.points_per_order
    orders = np.linspace(low, high, int((high - low) * per * HARMONICS / 2) + 3)
    whole = np.abs(orders - np.rint(orders)) < 0.002 * orders
    mains = (np.abs(orders[:, None] * shaft_hz / _MAINS_HZ - 1) < 0.002).any(axis=1)
    rows = np.rint(np.outer(np.arange(1, HARMONICS + 1), orders) * per).astype(int)
    lines = np.vstack([lines, np.zeros_like(lines[:1])])
    rows = np.minimum(rows, len(lines) - 1)
    cap = 1.5 * np.maximum(spectra.level[np.minimum(rows[0], len(lines) - 2)], 0)
    score = np.minimum(lines[rows], cap).sum(axis=0)
    score[whole | mains] = 0
    at, band = np.unravel_index(np.argmax(score), score.shape)
    own = lines[rows[:, at], band]
    seen = np.minimum(rows[:, at], len(lines) - 2)
    depth = np.sqrt(np.sum(np.expm1(own) * np.exp(spectra.noise[seen, band])))
    beside = np.clip(
        rows[:3, at, None] + np.rint(np.array([-side, side]) * per).astype(int), 0, len(lines) - 1
    )
    return Impacts(
        float(orders[at]),
        float(np.clip(min((score[at, band] - 6) / 6, depth / 0.06), 0, None)),
        float(depth),
        int((own > _LINE).sum()),
        int((lines[beside, band] > _LINE).sum()),
        (float(spectra.bands_hz[band, 0]), float(spectra.bands_hz[band, 1])),
    )
