"""How far each shaft order and band is from normal: against a baseline, or by common practice."""

from dataclasses import dataclass

import numpy as np

from rotorkit.diagnosis.baseline import Level, Normal
from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence
from rotorkit.diagnosis.finding import HOUSING, figure, line_unit
from rotorkit.diagnosis.levels import BAND_EDGES_HZ, CLEAR, ORDERS, WHOLE, integrations
from rotorkit.dsp.velocity import velocity_band_hz

#: The place of the line under 0.49X, which follows ``ORDERS`` in the arrays here.
WHIRL = len(ORDERS)
HARMONIC = np.r_[WHOLE & (ORDERS > 2), False]
FRACTION = np.r_[~WHOLE, False]

#: Impacts this sharp are abnormal, whatever their rhythm.
SHARP_KURTOSIS = 25

_LOWEST_HZ = 5  # below this, an accelerometer's drift outweighs the motion
_RELEVANT = 0.05  # of the healthy 1X: a smaller rise of any line means nothing
_HOUSING_MM_S = 4.5  # where ISO 20816-3's zone C begins for most machines
_SHAFT_UM = 9000  # and for a shaft's displacement, peak to peak, times the root of the rpm
#: Without a baseline, the share of 1X from which analysts suspect each line.
_SHARES = np.r_[np.where(ORDERS == 2, 0.5, np.where(WHOLE, 0.15, 0.2)), 0.15]
#: Such shares say little unless the orders up to this one hold this share of the overall velocity.
_ROTOR_ORDERS, _ROTOR_SHARE = 6, 0.85


@dataclass(frozen=True, eq=False)
class Lines:
    """One channel's lines at ``ORDERS`` and ``WHIRL``, in RMS velocity."""

    seen: ChannelEvidence
    rpm: float
    orders: np.ndarray
    sizes: np.ndarray
    usual: np.ndarray
    """The baseline's sizes, or without one the limits."""
    excess: np.ndarray
    """1 at the limit."""
    has_baseline: bool

    def quoted(self, at: int) -> tuple[float, float, str]:
        """One line's size and usual size as analysts quote them, and the unit."""
        scale, unit = line_unit(self.seen.channel, self.orders[at] * self.rpm / 60)
        return float(scale * self.sizes[at]), float(scale * self.usual[at]), unit

    def described(self, at: int) -> str:
        size, usual, unit = self.quoted(at)
        said = f"{self.orders[at]:.2f}X is {figure(size)} {unit}"
        if self.has_baseline:
            return f"{said}, {figure(size / usual)} times the baseline's {figure(usual)}"
        if at == 0:
            return f"{said}; the usual limit is {figure(usual)}"
        share = self.sizes[at] / self.sizes[0]
        return f"{said}, {share:.0%} of 1.00X in velocity; under {_SHARES[at]:.0%} is usual"


def lines(evidence: Evidence, normals: list[Normal | None]) -> list[Lines]:
    """The lines of each channel, and how far they are from normal."""
    pairs = list(zip(evidence.channels, normals, strict=True))
    rises = [seen.orders[0] / normal.orders.usual[0] for seen, normal in pairs if normal]
    # Every bearing is a little nonlinear, so harmonics that only keep pace with 1X add nothing.
    pace = np.where(np.arange(WHIRL + 1) > 0, np.fmax.reduce([1, *rises]), 1)
    found = []
    for seen, normal in pairs:
        alike = [(c, n) for c, n in pairs if c.channel.quantity == seen.channel.quantity]
        sizes = np.r_[seen.orders, seen.whirl]
        noise = np.r_[seen.order_noise, seen.whirl_noise]
        if normal:
            shaft = max(n.orders.usual[0] for _, n in alike if n)
            least = np.fmax(CLEAR * noise, _RELEVANT * shaft * pace)
            usual = np.r_[normal.orders.usual, np.fmax(normal.whirl.usual, seen.whirl_noise)]
            factor = np.r_[normal.orders.factor, normal.whirl.factor]
            excess = Level(usual * pace, factor).excess(sizes, least)
        else:
            usual, excess = _by_practice(evidence, seen, [c for c, _ in alike], sizes, noise)
        orders = np.r_[ORDERS, seen.whirl_order]
        if integrations(seen.channel) > 0 and not normal:
            excess[(orders < 1) & (orders * evidence.rpm / 60 < _LOWEST_HZ)] = 0
        found.append(Lines(seen, evidence.rpm, orders, sizes, usual, excess, normal is not None))
    # Many a sound machine has harmonics in one direction. With no baseline, they must be general.
    rich = [c for c in found if np.nansum(c.sizes[HARMONIC] ** 2) > np.nansum(c.sizes[:2] ** 2)]
    for channel in (c for c in rich if not c.has_baseline and 2 * len(rich) < len(found)):
        channel.excess[1:] = 0
    return found


def _by_practice(
    evidence: Evidence,
    seen: ChannelEvidence,
    alike: list[ChannelEvidence],
    sizes: np.ndarray,
    noise: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Limits and excess with no baseline: 1X by its size, and other lines by their share of it."""
    # Housings answer 1X weakly in some directions, above all axially. Probes see the shaft itself.
    largest = max(c.orders[0] for c in alike)
    is_probe = seen.channel.quantity == "displacement"
    limits = _SHARES * (max(seen.orders[0], largest / 2) if is_probe else largest)
    scale, _ = line_unit(seen.channel, evidence.rpm / 60)
    quoted = dict.fromkeys(HOUSING, _HOUSING_MM_S) | {"displacement": _SHAFT_UM / evidence.rpm**0.5}
    limits[0] = quoted.get(seen.channel.quantity, np.inf) / scale
    excess = np.nan_to_num(sizes / np.maximum(limits, 2 * CLEAR * noise + 1e-300))
    lowest = velocity_band_hz(evidence.rpm)[0] * 60 / evidence.rpm
    rotor = 0.0
    for c in alike:
        orders = np.r_[ORDERS, c.whirl_order]
        lines_alone = np.r_[c.orders, c.whirl] ** 2 - np.r_[c.order_noise, c.whirl_noise] ** 2
        counted = (orders >= min(lowest, 1)) & (orders <= _ROTOR_ORDERS)
        rotor += np.nansum(lines_alone[counted])
    if rotor < _ROTOR_SHARE**2 * sum(c.velocity**2 for c in alike):
        excess[1:] = 0
    return limits, excess * evidence.speed_found


def noisiest_band(evidence: Evidence, seen: ChannelEvidence, normal: Normal) -> tuple[int, float]:
    """The band above the shaft's orders that has risen most, and its excess."""
    above = BAND_EDGES_HZ[:-1] > ORDERS.max() * evidence.rpm / 60
    excess = np.where(above, normal.bands.excess(seen.bands), 0)
    at = int(np.argmax(excess))
    return at, float(excess[at])


def keeps_time(seen: ChannelEvidence) -> bool:
    """Whether the channel's impacts keep time with the shaft."""
    return seen.shaft_impacts.strength >= 1
