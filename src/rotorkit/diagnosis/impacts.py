"""Trains of impacts: combs of lines in the envelope spectra, at a bearing's orders or any other.

A comb's score is the sum of the logarithms of its lines over the noise, in the best carrier band.
A pit that moves through the load zone must show sidebands, so those count as much as harmonics.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from rotorkit.diagnosis.envelope import PADDING, EnvelopeSpectra
from rotorkit.physics.bearings import BearingOrders

DEFECTS = ("bearing_outer", "bearing_inner", "bearing_ball", "bearing_cage")
UNEXPLAINED = "bearing"
HARMONICS = 8

#: The score that noise reaches, and the one to act on: for a plain comb, and one with sidebands.
_PLAIN, _WITH_SIDEBANDS = (6.0, 15.0), (8.0, 23.0)
_ANYWHERE = (9.0, 22.0)  # a search over every order meets more by chance
_SHALLOWEST = 0.04  # modulation depth to act on, however clear
_FLAT_BAND = 0.75  # the weight of a band in which nothing rings, where trains are often electrical
_BURSTS = (
    15,
    0.25,
)  # the kurtosis, and the depth at the cage's rate, of a ball that strikes at times
_LINE = 2.0  # noise passes this level in one bin of 1,600
_SLIP = 0.01  # standard deviation of a defect's order: slip, and makers' differences
_REACH = 2.5  # standard deviations
_SHAFT_REACH = 0.05
_APART = (1, 5)  # errors of the speed, between a defect's order and a whole one
_EXACT = 0.002  # a comb this near a whole order, or the mains, is theirs
_MAINS_HZ = np.array([50, 60, 100, 120, 300, 360])
_UNEXPLAINED_ORDERS = (1.6, 12.0)
_NUMBERS = np.arange(1, HARMONICS + 1)[:, None]


@dataclass(frozen=True)
class Impacts:
    """The best train of impacts near one order, on one channel."""

    order: float
    """Where it is, in multiples of the shaft speed."""
    strength: float
    """How clear it is, on one scale for every defect and machine: 1 is enough to act on."""
    depth: float
    """The share by which it modulates its band. This does not grow with a recording's length."""
    harmonics: int
    """How many of its first eight lines stand out."""
    sidebands: int
    """How many stand beside the first two, a turn of the shaft (for a ball, the cage) away."""
    band_hz: tuple[float, float]


def top_order(bearing: BearingOrders | None) -> float:
    """How far the envelope spectra must reach: five lines of the inner race, eight of the outer."""
    return 5.4 * max(bearing.bpfi if bearing else 0, 6)


def defect_orders(bearing: BearingOrders) -> dict[str, tuple[float, float]]:
    """Each defect's order, and the spacing of its sidebands if it has any."""
    combs = (bearing.bpfo, 0), (bearing.bpfi, 1), (2 * bearing.bsf, bearing.ftf), (bearing.ftf, 0)
    return dict(zip(DEFECTS, combs, strict=True))


def shaft_comb(spectra: EnvelopeSpectra, *, search: bool = False) -> Impacts:
    """The train once a turn, as from a rub, a loose part or an inner race's load zone.

    With ``search`` it is sought within 5%, by its first two lines alone. The higher ones lie among
    a race's lines and sidebands, which would pull it to where it hides that race.
    """
    lines = _padded(np.maximum(spectra.level, 0))
    reach = _SHAFT_REACH if search else _EXACT
    orders = _grid(spectra, 1 - reach, 1 + reach)
    own = lines[_rows(spectra, _NUMBERS * orders)]
    scores = np.minimum(own, own[0]).sum(axis=0)
    if search:
        scores = (own[0] + np.minimum(own[1], own[0])) * 2
    at, band = np.unravel_index(np.argmax(scores), scores.shape)
    order = orders[scores[:, band] == scores[at, band]].mean()  # several share the same points
    return _described(spectra, lines, order, 0, int(band), scores[at, band], _PLAIN)


def find_impacts(
    spectra: EnvelopeSpectra, shaft_hz: float, bearing: BearingOrders | None, speed_error: float
) -> dict[str, Impacts]:
    """The best train for each defect of ``bearing``, and under ``UNEXPLAINED`` the best other.

    ``speed_error`` is the share by which the shaft's speed may be wrong.
    The clearest defect keeps its lines, so that its sidebands do not pass for a second one.
    """
    lines = _without_shaft(spectra)
    spread = float(np.hypot(_SLIP, speed_error))
    combs = defect_orders(bearing) if bearing else {}

    def near(order: float, spacing: float) -> Impacts:
        orders = _grid(spectra, order * (1 - _REACH * spread), order * (1 + _REACH * spread))
        scores = _scores(spectra, lines, orders, spacing) * np.where(spectra.rings, 1, _FLAT_BAND)
        scores -= ((orders[:, None] / order - 1) / spread) ** 2 / 2
        # A comb at a whole order is the shaft's as surely as the speed parts that from the defect.
        apart = abs(1 - round(order) / order) / max(speed_error, _EXACT)
        kept = float(np.interp(apart, _APART, [1, 0]))
        at, band, score = _summit(spectra, scores, orders, shaft_hz, _EXACT, kept)
        scale = _WITH_SIDEBANDS if spacing else _PLAIN if order > 1 else _ANYWHERE
        return _described(spectra, lines, at, spacing, band, score, scale)

    found = {fault: near(*comb) for fault, comb in combs.items()}
    best = max(found, key=lambda fault: found[fault].strength, default=None)
    if best and found[best].strength >= 1:
        _erase(spectra, lines, found[best].order, combs[best][1] or 1)
        found = {f: found[f] if f == best else near(*comb) for f, comb in combs.items()}
    for fault, impacts in found.items():
        if fault != best and impacts.strength >= 1:
            _erase(spectra, lines, impacts.order, combs[fault][1] or 1)

    if bearing:
        found["bearing_ball"] = _ball(spectra, found["bearing_ball"], found["bearing_cage"])

    orders = _grid(spectra, *_UNEXPLAINED_ORDERS)
    bands = np.flatnonzero(spectra.rings)
    scores = _scores(spectra, lines[:, bands], orders, 0) if len(bands) else 0 * orders[:, None]
    at, band, score = _summit(
        spectra, scores, orders, shaft_hz, np.clip(2 * speed_error, _EXACT, _SLIP), 0
    )
    band = int(bands[band]) if len(bands) else 0
    return found | {UNEXPLAINED: _described(spectra, lines, at, 0, band, score, _ANYWHERE)}


def _ball(spectra: EnvelopeSpectra, ball: Impacts, cage: Impacts) -> Impacts:
    """A ball's pit wanders off the track, and may leave no comb but bursts at the cage's rate."""
    bursts = min(spectra.kurtosis / _BURSTS[0], cage.depth / _BURSTS[1]) if cage.harmonics else 0
    return replace(cage, strength=bursts) if bursts >= max(1, ball.strength) else ball


def _grid(spectra: EnvelopeSpectra, low: float, high: float) -> np.ndarray:
    """Orders so close that the last harmonic moves by a bin from one to the next."""
    return np.linspace(low, high, int((high - low) * spectra.revolutions * HARMONICS) + 9)


def _padded(lines: np.ndarray) -> np.ndarray:
    """``lines`` with a last row of zeros, which stands for every order out of range."""
    return np.vstack([lines, np.zeros_like(lines[:1])])


def _rows(spectra: EnvelopeSpectra, orders: np.ndarray) -> np.ndarray:
    rows = np.rint(np.abs(orders) * spectra.points_per_order).astype(int)
    return np.minimum(rows, len(spectra.level))


def _without_shaft(spectra: EnvelopeSpectra) -> np.ndarray:
    """The levels above the noise, less at each whole order what the whole orders around it have.

    A line that stands alone beside 3X is thus kept, even in a recording too short to part them.
    """
    lines = _padded(np.maximum(spectra.level, 0))
    whole = _rows(spectra, np.arange(1, (len(lines) - 3) / spectra.points_per_order))
    if len(whole) < 3:
        return lines
    peaks = np.pad(lines[whole[:, None] + [-1, 0, 1]].max(axis=1), [(2, 2), (0, 0)], "reflect")
    expected = np.sort([peaks[:-4], peaks[1:-3], peaks[3:-1], peaks[4:]], axis=0)[2]
    for offset in range(1 - 2 * PADDING, 2 * PADDING):
        rows = np.clip(whole + offset, 0, len(lines) - 1)
        lobe = expected - 1.5 * (max(abs(offset) - 0.5, 0) / PADDING) ** 2
        lines[rows] = np.maximum(lines[rows] - np.maximum(lobe, 0), 0)
    return lines


def _sidebands(orders: np.ndarray, spacing: float) -> np.ndarray:
    return np.concatenate([_NUMBERS[:2] * orders + side * spacing for side in (-1, 1)])


def _scores(
    spectra: EnvelopeSpectra, lines: np.ndarray, orders: np.ndarray, spacing: float
) -> np.ndarray:
    """(orders, bands). No line counts for much more than the better of the first two."""
    rows = _rows(spectra, _NUMBERS * orders)
    scores = lines[rows[0]] + lines[rows[1]]
    cap = 1.5 * np.maximum(lines[rows[0]], lines[rows[1]])
    for row in rows[2:]:
        within = np.searchsorted(row, len(spectra.level))
        scores[:within] += np.minimum(lines[row[:within]], cap[:within])
    if spacing:
        scores += lines[_rows(spectra, _sidebands(orders, spacing))].sum(axis=0)
    return scores


def _summit(
    spectra: EnvelopeSpectra,
    scores: np.ndarray,
    orders: np.ndarray,
    shaft_hz: float,
    whole: float,
    kept: float,
) -> tuple[float, int, float]:
    """The order, band and score of the best peak.

    One within ``whole`` of a whole order counts by the share ``kept``. One at a multiple of the
    mains counts half: it is likely hum, but a defect may lie there too.
    """
    profile = scores.max(axis=1)
    blur = 0.05 / spectra.revolutions
    counted = np.where(profile >= maximum_filter1d(profile, HARMONICS + 1), profile, 0)
    counted[np.abs(orders - np.rint(orders)) < whole * orders + blur] *= kept
    mains = np.abs(orders[:, None] - _MAINS_HZ / shaft_hz).min(axis=1) < _EXACT * orders + blur
    counted[mains] /= 2
    at = int(np.argmax(counted))
    return float(orders[at]), int(np.argmax(scores[at])), float(counted[at])


def _erase(spectra: EnvelopeSpectra, lines: np.ndarray, order: float, spacing: float) -> None:
    """Clear the harmonics of ``order``, and two pairs of sidebands around each."""
    harmonics = np.arange(order, len(lines) / spectra.points_per_order + 2, order)
    family = _rows(spectra, harmonics[:, None] + spacing * np.arange(-2, 3))
    lobe = np.arange(-2 * PADDING, 2 * PADDING + 1)
    lines[np.clip(family[..., None] + lobe, 0, len(lines) - 1)] = 0


def _described(
    spectra: EnvelopeSpectra,
    lines: np.ndarray,
    order: float,
    spacing: float,
    band: int,
    score: float,
    scale: tuple[float, float],
) -> Impacts:
    rows = _rows(spectra, _NUMBERS[:, 0] * order)
    rows = rows[rows < len(spectra.level)]
    depth = float(np.sqrt(np.expm1(lines[rows, band]) @ np.exp(spectra.noise[rows, band])))
    beside = lines[_rows(spectra, _sidebands(np.array([order]), spacing or 1)), band]
    strength = min((score - scale[0]) / (scale[1] - scale[0]), depth / _SHALLOWEST)
    return Impacts(
        float(order),
        max(float(strength), 0.0),
        depth,
        int(np.count_nonzero(lines[rows, band] > _LINE)),
        int(np.count_nonzero(beside > _LINE)),
        (float(spectra.bands_hz[band, 0]), float(spectra.bands_hz[band, 1])),
    )
