"""What an analyst reads off a run-up: where each order resonates, how much, and which way round.

Sizes are peak displacements, as the root sum of squares over the channels. Runout is the same at
every speed, so only what changes with speed counts as a force on the rotor.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.linalg import norm

from rotorkit.data.channels import Channels
from rotorkit.dsp.response import HIGHEST_ORDER, Response, resonances
from rotorkit.dsp.vectors import Pair, Turning

#: How often each quantity is integrated for displacement. Other channels are read as they are.
INTEGRATIONS = {"displacement": 0, "velocity": 1, "acceleration": 2}

_BAND = 1.3  # a resonance, with its twin in the other direction, lies within this factor
_FLANKS = ((0.4, 0.87), (1.15, 1.8))  # of a resonance: where unequal supports hardly matter
_SIGMAS = 3
_ROUND = 0.35  # the largest backward share of 1X that shows two channels to be a pair
_WHIRL_TURNS = 16
_WHIRL_ORDERS = np.arange(4, 19) / 32  # films swirl at under half speed, and whip is slower still


@dataclass(frozen=True)
class Peak:
    """The most that something reaches above the noise, and where."""

    size: float
    noise: float
    """What the noise alone could reach."""
    rpm: float
    channel: int
    order: float
    share: float = 1
    """How much of the size that channel reads, which is the one that reads most."""
    backward: float = np.nan
    """The backward share of what drives it: 0 for a forward circle, 0.5 for a line."""
    met: bool = True
    """Whether the run holds the speed at which to look for it."""


@dataclass(frozen=True, eq=False)
class RunUpEvidence:
    """The measurements of one run through a range of speeds."""

    channels: Channels
    pairs: tuple[Pair, ...]
    rpm: np.ndarray
    once: np.ndarray
    """The size of 1X at each ``rpm``, without the slow roll."""
    critical_rpm: float
    passed: bool
    """Whether 1X peaks inside the run. If not, ``critical_rpm`` is inferred, or a guess."""
    split_rpm: tuple[float, ...]
    """The separate peaks that make up the critical speed."""
    peaks: dict[int, Peak]
    """Orders 1 to 3, each where it meets the critical speed."""
    forces: dict[int, np.ndarray]
    """For those orders, the vector of each channel that its force would give with no resonance."""
    slow_roll: np.ndarray
    """The 1X vector of each channel, carried down to no speed; NaN if the run cannot show it."""
    slow_roll_error: float
    harmonics: Peak
    """What no steady force explains of 2X and above, once they are past their resonance."""
    whirl: Peak
    """The tallest line at or below about half the speed."""

    @property
    def amplification(self) -> float:
        """The 1X peak over the unbalance that shows on the way up to it; NaN if not known."""
        ratio = self.rpm / self.critical_rpm
        below = (ratio > 0.55) & (ratio < 0.8)
        if not (below.any() and self.peaks[1].met):
            return np.nan
        return float(self.once.max() / np.mean(self.once[below] * (ratio[below] ** -2 - 1)))


def measure_run_up(
    recordings: Sequence[Turning],
    channels: Channels,
    *,
    pair: Pair | None = None,
    keyed: bool = True,
    like: RunUpEvidence | None = None,
) -> RunUpEvidence:
    """The evidence in one run. ``keyed`` says that phase counts from a once-a-turn mark.

    ``like`` is the same machine in health. It lends the sense of rotation, and the critical speed
    if this run shows none.
    """
    times = np.array([INTEGRATIONS.get(channel.quantity, 0) for channel in channels])
    response = Response.of(recordings).integrated(times)
    response = Response(
        response.rpm, np.nan_to_num(response.vectors), np.nan_to_num(response.noise)
    )
    moving = response.less(_runout(response, times) * (keyed or len(recordings) == 1))
    expected_rpm = like.critical_rpm if like and like.passed else None
    critical_rpm, split = _critical_speed(moving, expected_rpm)
    if not split:
        critical_rpm = expected_rpm or _from_half_speed(moving)
    forces = {order: _force(response, order, critical_rpm) for order in (1, 2, 3)}
    pairs = like.pairs if like else _pairs(forces[1], channels, pair)
    if like and pair and pair.clockwise is not None:  # it may have been mounted anew
        pairs = _pairs(forces[1], channels, pair)
    peaks = {
        order: replace(_resonance(moving, order, critical_rpm), backward=_backward(force, pairs))
        for order, force in forces.items()
    }
    slow_roll, error = _slow_roll(response, critical_rpm)
    return RunUpEvidence(
        channels=channels,
        pairs=pairs,
        rpm=response.rpm,
        once=norm(moving.vectors[..., 0], axis=1),
        critical_rpm=critical_rpm,
        passed=bool(split),
        split_rpm=split,
        peaks=peaks,
        forces=forces,
        slow_roll=slow_roll if keyed else slow_roll * np.nan,
        slow_roll_error=error,
        harmonics=_harmonics(moving, critical_rpm),
        whirl=_whirl(recordings, times, pairs),
    )


def _runout(response: Response, times: np.ndarray) -> np.ndarray:
    """(channels, orders): the slow roll for 1X, and the median over speed for the rest."""
    runout = np.median(response.vectors.real, axis=0) + 1j * np.median(
        response.vectors.imag, axis=0
    )
    runout[:, 0] = response.slow_roll()[:, 0]
    return runout * (times == 0)[:, None]  # a sensor on the housing sees none


def _critical_speed(
    moving: Response, expected_rpm: float | None
) -> tuple[float, tuple[float, ...]]:
    """The centre of the first resonance of 1X, and the peaks that make it up, if there are any.

    Divided by the speed, the response to unbalance peaks at the natural frequency at any damping.
    """
    rpm = moving.rpm
    size, noise = (norm(each[..., 0], axis=1) / rpm for each in (moving.vectors, moving.noise))
    found = [
        peak
        for peak in resonances(rpm, size, noise)
        if peak.amplitude * peak.rpm > (size * rpm).max() / 6
        and 1 / _BAND < peak.rpm / (expected_rpm or peak.rpm) < _BAND**2
    ]
    if not found:
        return np.nan, ()
    twins = [peak for peak in found if peak.rpm < _BAND * found[0].rpm]
    top = max(peak.amplitude for peak in twins)
    near = (rpm > twins[0].rpm / _BAND) & (rpm < twins[-1].rpm * _BAND)
    centre = np.average(rpm, weights=np.maximum(size - top / 2, 0) * near * np.gradient(rpm))
    return float(centre), tuple(peak.rpm for peak in twins if peak.amplitude > 0.6 * top)


def _from_half_speed(moving: Response) -> float:
    """The critical speed of a run that stays below it: twice where 2X peaks, if it does."""
    size, noise = (norm(each[..., 1], axis=1) for each in (moving.vectors, moving.noise))
    halves = [p for p in resonances(moving.rpm, size, noise) if p.rpm > 0.45 * moving.rpm[-1]]
    return 2 * max(halves, key=lambda peak: peak.amplitude).rpm if halves else 1.3 * moving.rpm[-1]


def _fit(shape: np.ndarray, vectors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The a and b of ``vectors = a + b shape``, by weighted least squares."""
    basis = np.c_[np.ones_like(shape), shape] * weight[:, None]
    return np.linalg.lstsq(basis, vectors * weight[:, None])[0]


def _force(response: Response, order: int, critical_rpm: float) -> np.ndarray:
    """Fit ``runout + force / (1 - r²)`` to an order's flanks, where r is its frequency ratio.

    On the resonance itself, unequal supports turn even a forward force's orbit backward.
    """
    ratio = order * response.rpm / critical_rpm
    used = np.any([(low < ratio) & (ratio < high) for low, high in _FLANKS], axis=0)
    if used.sum() < 3:
        used = np.abs(ratio - 1) > 0.1
    weight = np.sqrt(np.gradient(response.rpm))[used]
    return _fit(1 / (1 - ratio[used] ** 2), response.vectors[used, :, order - 1], weight)[1]


def _backward(vectors: np.ndarray, pairs: Sequence[Pair]) -> float:
    if not pairs:
        return np.nan
    forward, backward = norm([pair.whirl_parts(vectors) for pair in pairs], axis=0)
    return float(backward / ((forward + backward) or np.nan))


def _pairs(unbalance: np.ndarray, channels: Channels, declared: Pair | None) -> tuple[Pair, ...]:
    """The declared pair, and any other neighbours that see unbalance go round.

    Unbalance turns with the shaft, which tells the rotation where nobody has stated it.
    """
    pairs = [declared] if declared else []
    for x in range(len(channels) - 1):
        taken = {position for pair in pairs for position in (pair.x, pair.y)}
        pair, alike = Pair(x, x + 1), channels[x].unit == channels[x + 1].unit
        if (
            alike
            and not taken & {x, x + 1}
            and abs(_backward(unbalance, [pair]) - 0.5) > 0.5 - _ROUND
        ):
            pairs.append(pair)
    return tuple(
        replace(pair, clockwise=pair.turns_clockwise != (_backward(unbalance, [pair]) > 0.5))
        if pair.clockwise is None
        else pair
        for pair in pairs
    )


def _peak(moving: Response, order: int) -> Peak:
    vectors, local = (
        np.abs(moving.vectors[..., order - 1]),
        norm(moving.noise[..., order - 1], axis=1),
    )
    noise = _SIGMAS * np.maximum(np.median(local), local / 2)
    size = norm(vectors, axis=1) - noise
    at = int(np.argmax(size))
    place = float(moving.rpm[at]), int(np.argmax(vectors[at])), order
    share = float(vectors[at].max() / (norm(vectors[at]) or 1))
    return Peak(max(float(size[at]), 0), float(noise[at]), *place, share)


def _resonance(moving: Response, order: int, critical_rpm: float) -> Peak:
    """The peak of an order around the speed where it meets the critical, or as near as can be."""
    away = np.abs(np.log(order * moving.rpm / critical_rpm))
    near = away <= away.min() + np.log(_BAND) * (2 if order == 1 else 1)
    met = moving.rpm[0] < critical_rpm / order < moving.rpm[-1]
    return replace(_peak(moving.take(near), order), met=bool(met))


def _harmonics(moving: Response, critical_rpm: float) -> Peak:
    upper = moving.take(moving.rpm >= min(0.72 * critical_rpm, moving.rpm[-4]))
    shape = 1 / np.maximum((2 * upper.rpm / critical_rpm) ** 2 - 1, 1)
    runout, force = _fit(shape, upper.vectors.reshape(len(upper), -1), np.ones(len(upper)))
    steady = (runout + np.outer(shape, force)).reshape(upper.vectors.shape)
    each = (_peak(upper.less(steady), order) for order in range(2, HIGHEST_ORDER + 1))
    return max(each, key=lambda peak: peak.size)


def _slow_roll(response: Response, critical_rpm: float) -> tuple[np.ndarray, float]:
    """1X with what unbalance adds taken off, and how far noise and a poor fit could move it."""
    ratio = response.rpm / critical_rpm
    used = ratio < max(0.45, 1.5 * ratio[0])
    if ratio[0] > 0.5 or used.sum() < 3:
        return np.full(response.vectors.shape[1], np.nan, complex), np.nan
    shape, vectors = ratio[used] ** 2 / (1 - ratio[used] ** 2), response.vectors[used, :, 0]
    noise = norm(response.noise[used, :, 0], axis=1)
    at_rest, growth = _fit(shape, vectors, 1 / (1 + noise / (noise.mean() or 1)))
    misfit = np.median(norm(vectors - at_rest - np.outer(shape, growth), axis=1))
    return at_rest, float(_SIGMAS * misfit + 0.3 * shape[0] * norm(growth))


def _whirl(recordings: Sequence[Turning], times: np.ndarray, pairs: Sequence[Pair]) -> Peak:
    best = Peak(0, 0, np.nan, 0, np.nan)
    for recording in recordings:
        turns = min(_WHIRL_TURNS, int(recording.turns))
        if turns < _WHIRL_TURNS / 2:
            continue
        orders = _WHIRL_ORDERS[turns * _WHIRL_ORDERS >= 2]
        if not len(track := recording.track(orders, turns, turns // 2)):
            continue
        gain = (np.pi / 30 * track.rpm[:, None, None] * orders) ** -times[:, None]
        floor = np.quantile(np.abs(track.vectors), 0.3, axis=2, keepdims=True)
        vectors, noise = track.vectors * gain, 3 * _SIGMAS * norm(floor * gain, axis=1)
        clear = norm(vectors, axis=1) - noise
        at, line = np.unravel_index(np.argmax(clear), clear.shape)
        if clear[at, line] > best.size:
            own = vectors[at, :, line]
            place = float(track.rpm[at]), int(np.argmax(np.abs(own))), float(orders[line])
            share = float(np.abs(own).max() / norm(own))
            best = Peak(clear[at, line], noise[at, line], *place, share, _backward(own, pairs))
    return best
