"""One mode fitted to a run: its critical speed, its damping, and the force of each order."""

from dataclasses import replace

import numpy as np
from numpy.linalg import norm

from rotorkit.dsp.response import Response, resonances

BAND = 1.3  # a resonance, with its twin in the other direction, lies within this factor
_FLANKS = ((0.4, 0.87), (1.15, 1.8))  # of a resonance: where unequal supports hardly matter
_DAMPINGS = np.geomspace(0.01, 0.3, 16)
SIGMAS = 3


def line_fit(shape: np.ndarray, vectors: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """The a, b and rest of ``vectors = a + b shape + rest``, by weighted least squares."""
    basis = np.c_[np.ones_like(shape), shape] * weight[:, None]
    a, b = np.linalg.lstsq(basis, vectors * weight[:, None])[0]
    return a, b, vectors - a - np.outer(shape, b)


def _amplified(ratio: np.ndarray, damping: float) -> np.ndarray:
    """One mode's response at these shares of its natural frequency, over its response at rest."""
    return 1 / (1 - ratio**2 + 2j * damping * ratio)


def runout_of(response: Response, times: np.ndarray) -> np.ndarray:
    """(channels, orders): the slow roll for 1X, and the median over speed for the rest."""
    runout = np.median(response.vectors.real, axis=0) + 1j * np.median(
        response.vectors.imag, axis=0
    )
    runout[:, 0] = response.slow_roll()[:, 0]
    return runout * (times == 0)[:, None]  # a sensor on the housing sees none


def critical_speed(moving: Response, expected_rpm: float | None) -> tuple[float, tuple[float, ...]]:
    """The centre of the first resonance of 1X, and the peaks that make it up, if there are any.

    Divided by the speed, the response to unbalance peaks at the natural frequency at any damping.
    """
    rpm = moving.rpm
    size, noise = (norm(each[..., 0], axis=1) / rpm for each in (moving.vectors, moving.noise))
    twice = norm(moving.vectors[..., 1], axis=1)  # its resonance leaves a bump in 1X
    found = [
        peak
        for peak in resonances(rpm, size, noise)
        if peak.amplitude * peak.rpm
        > max((size * rpm).max() / 6, twice[abs(rpm / peak.rpm - 1) < 0.1].max())
        and 1 / BAND < peak.rpm / (expected_rpm or peak.rpm) < BAND**2
    ]
    if not found:
        return np.nan, ()
    twins = [peak for peak in found if peak.rpm < BAND * found[0].rpm]
    top = max(peak.amplitude for peak in twins)
    near = (rpm > twins[0].rpm / BAND) & (rpm < twins[-1].rpm * BAND)
    centre = np.average(rpm, weights=np.maximum(size - top / 2, 0) * near * np.gradient(rpm))
    return float(centre), tuple(peak.rpm for peak in twins if peak.amplitude > 0.6 * top)


def critical_beyond(moving: Response) -> float:
    """The critical speed of a run that stays below it: by the rise of 1X, or the peak of 2X."""
    top, upper = moving.rpm[-1], moving.take(moving.rpm > moving.rpm[-1] / 2)
    once, weight = upper.vectors[..., 0], np.ones(len(upper))

    def misfit(critical_rpm: float) -> float:
        return float(norm(line_fit(_amplified(upper.rpm / critical_rpm, 0.05), once, weight)[2]))

    fitted = min(top * np.geomspace(0.9, 3, 40), key=misfit)
    size, noise = (norm(each[..., 1], axis=1) for each in (moving.vectors, moving.noise))
    halves = [p for p in resonances(moving.rpm, size, noise) if p.rpm > 0.45 * top]
    if halves and fitted > BAND * top:
        return 2 * max(halves, key=lambda peak: peak.amplitude).rpm
    return float(fitted)


def _force(
    response: Response, order: int, critical_rpm: float, damping: float
) -> tuple[np.ndarray, float]:
    """Fit runout and a force to the flanks of an order's resonance. Returns the force and misfit.

    On the resonance itself, unequal supports turn even a forward force's orbit backward.
    """
    ratio = order * response.rpm / critical_rpm
    used = np.any([(low < ratio) & (ratio < high) for low, high in _FLANKS], axis=0)
    if used.sum() < 3:
        used = np.abs(ratio - 1) > 0.1
    weight = (np.sqrt(np.gradient(response.rpm)) * np.minimum(abs(1 - ratio**2), 0.7))[used]
    shape, vectors = _amplified(ratio[used], damping), response.vectors[used, :, order - 1]
    _, force, rest = line_fit(shape, vectors, weight)
    return force, float(norm(rest * weight[:, None]))


def slow_roll_of(
    response: Response, critical_rpm: float, damping: float
) -> tuple[np.ndarray, float]:
    """1X with what unbalance adds taken off, and how far noise and a poor fit could move it."""
    ratio = response.rpm / critical_rpm
    used = ratio < max(0.45, 1.5 * ratio[0])
    if ratio[0] > 0.5 or used.sum() < 3:
        return np.full(response.vectors.shape[1], np.nan, complex), np.nan
    shape, vectors = _amplified(ratio[used], damping) - 1, response.vectors[used, :, 0]
    noise = norm(response.noise[used, :, 0], axis=1)
    at_rest, growth, rest = line_fit(shape, vectors, 1 / (1 + noise / (noise.mean() or 1)))
    misfit = np.median(norm(rest, axis=1))
    return at_rest, float(SIGMAS * misfit + 0.3 * abs(shape[0]) * norm(growth))


def forces_of(response: Response, critical_rpm: float) -> tuple[dict[int, np.ndarray], float]:
    """The forces of 1X to 3X on each channel, and the damping ratio that fits 1X best."""
    damping = min(_DAMPINGS, key=lambda each: _force(response, 1, critical_rpm, each)[1])
    return {k: _force(response, k, critical_rpm, damping)[0] for k in (1, 2, 3)}, damping


def rephased(response: Response, critical_rpm: float) -> Response:
    """For recordings with no phase in common: each order's, as one mode would have it.

    The amplitudes, and the phase between channels, stay as they were measured.
    """
    lead = np.argmax(np.abs(response.vectors).sum(axis=0), axis=0)
    own = np.take_along_axis(response.vectors, lead[None, None], axis=1)
    ratio = np.outer(response.rpm / critical_rpm, np.arange(1, own.shape[-1] + 1))[:, None]
    turn = np.angle(_amplified(ratio, 0.05)) - np.angle(own)
    return replace(response, vectors=response.vectors * np.exp(1j * turn))
