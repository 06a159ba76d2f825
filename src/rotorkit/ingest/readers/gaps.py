"""Where a time column shows that samples are missing, beyond its rounding and jitter."""

import numpy as np

from rotorkit.ingest.readers.reading import Unreadable

_FEW_GAPS = 3  # so few are cut, however short
_LONGEST_FILLED = 10  # samples
_MOST_FILLED = 1 / 3
_MANY_GAPS, _SHORTEST_PIECE = 20, 32
_IF_ONLY_STAMPS = "if only the stamps are off, give `rate=` and `time_unit=none`"


def place_samples(
    times: np.ndarray, stated_step: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position on an even grid, and the rows that begin a new recording.

    The positions skip the samples of short, repeated losses. Any other jump begins a recording.
    """
    steps, positions = np.diff(times), np.arange(len(times))
    if 0 < steps.max() < 1.1 * steps.min():
        return positions, np.empty(0, int)
    if not (steps > 0).any() or np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        raise Unreadable("its time column does not run forward; sort the rows by time")
    step, longest = _usual_step(steps)
    lag = times - times[0] - step * positions
    jumps = np.flatnonzero((steps < 0) | (steps > longest))
    if not stated_step or abs(stated_step / step - 1) > 0.002:
        jumps = _without_rounding(jumps, steps, step)
    jumps = np.array([at for at in jumps.tolist() if _lasts(lag, at, step, longest - step)], int)
    _refuse_wander(np.delete(steps, jumps))
    lost = np.round(steps[jumps] / step).astype(int) - 1
    short = (lost > 0) & (lost <= _LONGEST_FILLED)
    short &= np.count_nonzero(short) > _FEW_GAPS
    skipped = np.zeros(len(times), int)
    skipped[jumps[short] + 1] = lost[short]
    if (share := skipped.sum() / (skipped.sum() + len(times))) > _MOST_FILLED:
        raise Unreadable(
            f"its time column shows that {share:.0%} of the samples were lost, too many to fill "
            "in; record at a rate that the logger keeps up with"
        )
    if skipped.any() and stated_step and abs(stated_step / step - 1) > 0.05:
        raise Unreadable(
            f"its time column shows lost samples, and a rate {stated_step / step:.3g} times the "
            f"stated one; check the rate, or {_IF_ONLY_STAMPS}"
        )
    breaks = jumps[~short] + 1
    if len(breaks) > max(_MANY_GAPS, len(times) / _SHORTEST_PIECE):
        raise Unreadable(
            f"its time column jumps {len(breaks)} times, first at row {breaks[0] + 1}, and leaves "
            f"no stretch worth keeping; export evenly spaced samples, or {_IF_ONLY_STAMPS}"
        )
    return positions + np.cumsum(skipped), breaks


def _usual_step(steps: np.ndarray) -> tuple[float, float]:
    """The time between samples, and the longest step that jitter or rounding explains."""
    middle = np.quantile(steps, 0.5, method="lower")
    if np.count_nonzero(np.abs(2 * steps - middle) < 0.15 * middle) > len(steps) / 4:
        middle /= 2  # most steps span a lost sample
    usual = steps[np.abs(steps - middle) < 0.51 * middle]
    distinct = len(usual) > 0.6 * len(steps) or (len(usual) and usual.std() < 0.1 * middle)
    if distinct and np.count_nonzero(steps == 0) < len(steps) / 10:
        return float(usual.mean()), 1.5 * float(usual.mean())  # each sample has its own stamp
    low, middle, high = np.quantile(steps[steps > 0], [0.1, 0.5, 0.9], method="lower")
    longest = high + max(middle / 2, 3 * (high - low))
    return float(steps[(steps >= 0) & (steps <= longest)].mean()), float(longest)


def _lasts(lag: np.ndarray, at: int, step: float, slack: float) -> bool:
    """Whether the jump after row ``at`` stays. After a late stamp, the next ones catch up."""
    reach = 8 + 4 * int(min(abs(lag[at + 1] - lag[at]) / step, len(lag)))
    after, before = lag[at + 1 : at + 1 + reach], lag[max(0, at - reach) : at + 1]
    return bool(min(np.abs(after - lag[at]).min(), np.abs(before - lag[at + 1]).min()) > slack)


def _without_rounding(jumps: np.ndarray, steps: np.ndarray, step: float) -> np.ndarray:
    """800 Hz in whole milliseconds steps by 1, 1, 1, 2. Losses do not come so evenly."""
    digit = 10 ** np.floor(np.log10(1.01 * step))
    doubled = np.abs(steps[jumps] / digit - 2) < 0.05
    if np.count_nonzero(doubled) <= _FEW_GAPS:
        return jumps
    low, middle, high = np.quantile(np.diff(jumps[doubled]), [0.1, 0.5, 0.9])
    if high - low <= max(2, 0.3 * middle):
        return jumps[~doubled]
    counts = np.bincount(jumps[doubled] // int(4 * middle + 8))[:-1]
    if len(counts) > 10 and counts.var() < 0.4 * counts.mean():  # steadier than chance: both
        raise Unreadable(
            "its time stamps are too coarse to show which samples were lost; export them with "
            f"more digits, or {_IF_ONLY_STAMPS}"
        )
    return jumps


def _refuse_wander(steps: np.ndarray) -> None:
    """Jitter is no larger over many samples than over a few, but unseen losses add up."""
    if not len(steps) or (step := steps.mean()) <= 0:
        return
    few = max(8, int(2 * np.quantile(steps, 0.9999) / step))
    if len(steps) < 32 * few:
        return
    lag = np.cumsum(steps / step - 1)
    near, far = (np.std(lag[span:] - lag[:-span]) for span in (few, min(32 * few, len(lag) // 4)))
    if far > max(few / 3, 2 * near):
        raise Unreadable(
            "its time column shows no one steady rate, as when samples are lost or recordings of "
            f"several rates are joined; export each evenly spaced, or {_IF_ONLY_STAMPS}"
        )
