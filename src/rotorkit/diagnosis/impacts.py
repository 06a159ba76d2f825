"""Trains of impacts: combs in the envelope spectra, at a bearing's orders or at any other."""

from dataclasses import dataclass, replace

import numpy as np

from rotorkit.diagnosis.combs import EXACT, LINE, Comb, Lines, summit
from rotorkit.diagnosis.electrical import at_mains, lessen_electrical
from rotorkit.diagnosis.envelope import EnvelopeSpectra
from rotorkit.physics.bearings import BearingOrders

DEFECTS = OUTER, INNER, BALL, CAGE = tuple(
    f"bearing_{p}" for p in ("outer", "inner", "ball", "cage")
)
UNEXPLAINED = "bearing"

#: The score that noise reaches, and the one to act on. A pit that moves through the load zone must
#: show sidebands too. Low orders, and a search over all orders, meet more by chance.
_SCALES = {OUTER: (6, 15), INNER: (9, 28), BALL: (9, 28), CAGE: (9, 22), UNEXPLAINED: (9, 22)}
#: The standard deviation of each order, from slip and makers' differences.
_SLIP = {OUTER: 0.01, INNER: 0.01, BALL: 0.018, CAGE: 0.01}
_REACH = 2.5  # standard deviations
_KEEPS_LINES = 0.7  # the strength from which a defect explains its lines
_SIDEBAND_WEIGHT = 1.5
_BALL_SIDEBANDS = 8
_LONG_SERIES = 7
SHALLOWEST = 0.06  # modulation depth to act on, however clear
USUAL_DEPTH = 0.15  # the deepest clear comb seen on sound bearings
_MOST_GAIN = 1.4
_FLAT_BAND = 0.75  # the weight of a band in which nothing rings, where trains are often electrical
_BURST_KURTOSIS, _BURST_DEPTH = 15, 0.25
_STRIKES_A_TURN = np.arange(1, 7)
_SHAFT_REACH = 0.05
_APART = (1, 5)  # errors of the speed, between a defect's order and a whole one
_UNEXPLAINED_ORDERS = (1.6, 12.0)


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
    """The train that keeps time with the shaft: a rub, a loose part or an inner race's load zone.

    With ``search`` it is sought within 5% of 1X, by its first two lines alone. The higher ones
    lie among a race's lines and sidebands, which would pull it to where it hides that race.
    """
    lines, reach = Lines(spectra), _SHAFT_REACH if search else EXACT
    orders = lines.grid(1 - reach, 1 + reach)
    if not search:
        orders = np.outer(_STRIKES_A_TURN, orders).ravel()
    own = lines.harmonics(orders)
    own = np.minimum(own, own[0])
    scores = 2 * own[:2].sum(axis=0) if search else own.sum(axis=0)
    at, band = np.unravel_index(np.argmax(scores), scores.shape)
    tied = orders[scores[:, band] == scores[at, band]]  # several share the same points
    return _described(
        lines, Comb(float(tied[tied < tied[0] + 0.5].mean()), int(band), scores[at, band]), OUTER
    )


def find_impacts(
    spectra: EnvelopeSpectra, shaft_hz: float, bearing: BearingOrders | None, speed_error: float
) -> dict[str, Impacts]:
    """The best train for each defect of ``bearing``, and under ``UNEXPLAINED`` the best other.

    ``speed_error`` is the share by which the shaft's speed may be wrong. The clearest defect keeps
    its lines, so that its sidebands do not pass for a second one.
    """
    lines, defects = Lines(spectra), defect_orders(bearing) if bearing else {}
    spreads = {fault: float(np.hypot(_SLIP[fault], speed_error)) for fault in defects}
    ranges = {
        fault: (order * (1 - _REACH * spreads[fault]), order * (1 + _REACH * spreads[fault]))
        for fault, (order, _) in defects.items()
    }
    lines.lessen(1)
    lessen_electrical(
        lines, shaft_hz, [ranges[fault] for fault in defects if fault in (OUTER, INNER)]
    )

    def near(fault: str) -> Comb:
        (order, spacing), orders = defects[fault], lines.grid(*ranges[fault])
        scores = lines.scores(orders, leading=2)
        if spacing:
            scores += _SIDEBAND_WEIGHT * lines.sidebands(orders, spacing).sum(axis=0)
        scores *= np.where(spectra.rings, 1, _FLAT_BAND).astype(np.float32)
        scores -= ((orders[:, None] / order - 1) / spreads[fault]) ** 2 / 2
        # A comb at a whole order is the shaft's as surely as the speed parts that from the defect.
        apart = abs(1 - round(order) / order) / max(speed_error, EXACT)
        weights = np.where(lines.near_whole(orders), np.interp(apart, _APART, [1, 0]), 1)
        weights[at_mains(lines, orders, shaft_hz)] /= 2
        return summit(orders, scores, weights)._replace(spacing=spacing)

    found: dict[str, Impacts] = {}
    while len(found) < len(defects):
        combs = {fault: near(fault) for fault in defects if fault not in found}
        each = {fault: _described(lines, comb, fault) for fault, comb in combs.items()}
        if not (best := _clearest(combs, each)):
            found |= each
            break
        found[best] = each[best]
        lines.erase(combs[best].order, combs[best].spacing or 1)
    if bearing:
        found[BALL] = _ball(spectra, found[BALL], found[CAGE])
    other = _described(lines, _any_other(lines, shaft_hz, speed_error), UNEXPLAINED)
    return {fault: found[fault] for fault in defects} | {UNEXPLAINED: other}


def _clearest(combs: dict[str, Comb], each: dict[str, Impacts]) -> str | None:
    """The defect that best explains the lines, if any is more than a trace."""
    least = 1 if any(impacts.strength >= 1 for impacts in each.values()) else _KEEPS_LINES
    clear = [fault for fault in each if each[fault].strength >= least]
    # A long series of the cage's harmonics can mimic a ball's sidebands.
    if BALL in clear and CAGE in clear and each[CAGE].harmonics >= _LONG_SERIES:
        turns = combs[BALL].order / combs[CAGE].order
        if abs(turns - round(turns)) < 2 * EXACT * turns:
            clear.remove(BALL)
    # A ball's order often lies at a race's, and then only its sidebands speak for it.
    return max(clear, key=lambda f: combs[f].score - _BALL_SIDEBANDS * (f == BALL), default=None)


def _any_other(lines: Lines, shaft_hz: float, speed_error: float) -> Comb:
    """The best comb that is neither the shaft's nor the mains', in a band that rings."""
    bands = np.flatnonzero(lines.spectra.rings)
    orders = lines.with_a_line(*_UNEXPLAINED_ORDERS, bands)
    if not len(orders):
        return Comb(_UNEXPLAINED_ORDERS[0], 0, 0)
    weights = np.where(at_mains(lines, orders, shaft_hz), 0.5, 1)
    weights[lines.near_whole(orders, float(np.clip(2 * speed_error, EXACT, _SLIP[OUTER])))] = 0
    scores = lines.scores(orders, leading=1, bands=bands)
    # A train's sidebands can line up into a comb with more lines, but not with taller first ones.
    tallest = lines.level[lines.rows(np.outer([1, 2, 3], orders))].sum(axis=0)
    comb = summit(orders, scores + 2 * tallest[:, bands], weights)
    at = np.searchsorted(orders, comb.order)
    return Comb(comb.order, int(bands[comb.band]), scores[at].max() * weights[at])


def _ball(spectra: EnvelopeSpectra, ball: Impacts, cage: Impacts) -> Impacts:
    """A ball's pit wanders off the track, and may leave no comb but bursts at the cage's rate."""
    bursts = min(spectra.kurtosis / _BURST_KURTOSIS, cage.depth / _BURST_DEPTH)
    return (
        replace(cage, strength=bursts)
        if cage.harmonics and cage.strength < 1 and bursts >= max(1, ball.strength)
        else ball
    )


def _described(lines: Lines, comb: Comb, fault: str) -> Impacts:
    spectra, (chance, enough) = lines.spectra, _SCALES[fault]
    own = lines.harmonics(comb.order)[:, 0, comb.band]
    rows = lines.rows(comb.order * np.arange(1, len(own) + 1))
    noise = np.exp(spectra.noise[np.minimum(rows, len(spectra.noise) - 1), comb.band])
    depth = float(np.sqrt(np.expm1(own) @ noise))
    beside = lines.sidebands(comb.order, comb.spacing or 1)[:, 0, comb.band]
    # Sound bearings show clear combs too, but no deep ones. So a deep one need be less clear.
    strength = (
        (comb.score - chance) / (enough - chance) * np.clip(depth / USUAL_DEPTH, 1, _MOST_GAIN)
    )
    return Impacts(
        order=float(comb.order),
        strength=float(np.clip(strength, 0, depth / SHALLOWEST)),
        depth=depth,
        harmonics=int(np.count_nonzero(own > LINE)),
        sidebands=int(np.count_nonzero(beside > LINE)),
        band_hz=(float(spectra.bands_hz[comb.band, 0]), float(spectra.bands_hz[comb.band, 1])),
    )
