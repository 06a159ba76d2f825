"""Lost samples that coarse or unsteady time stamps hide one by one, but not in their sum.

Jitter is no larger over many stamps than over a few, while losses add up.
"""

import numpy as np

from rotorkit.ingest.readers.reading import Unreadable
from rotorkit.ingest.readers.timing import fresh_stamps

LONGEST_FILLED = 10  # samples
IF_ONLY_STAMPS = "if only the stamps are off, give `rate=` and `time_unit=none`"
_MOST_FILLED = 1 / 3
_FEWEST_STAMPS, _AMPLE_STAMPS, _LONGEST_SPAN = 24, 64, 512
_CLOCK_DRIFT = 2e-4  # by which a sensor's clock may wander against the one that stamps
_SLIGHT = 0.003  # a share of hidden losses that is flagged, not refused


class HiddenLosses(Unreadable):
    """Samples are missing, and it takes the true rate to say how many."""

    def __init__(
        self, cause: str = "its time stamps are too coarse to show which samples were lost"
    ) -> None:
        super().__init__(
            f"{cause}; give the logger's `rate=` to have lost samples filled in, and "
            "`time_unit=none` as well if only the stamps are off"
        )


def rules_out_losses(times: np.ndarray, positions: np.ndarray) -> bool:
    """Whether the stamps of one recording show that only the skipped ``positions`` are missing."""
    steps = np.diff(times) / np.diff(positions)
    if steps.max() < 1.5 * steps.mean():
        return True
    fresh = fresh_stamps(times)[1:]  # the first stamp may have begun before the file did
    if len(fresh) < 3:
        return False
    times, positions = times[fresh] - times[0], positions[fresh]
    lag = np.polynomial.Polynomial.fit(times, positions, 1)(times) - positions
    if len(fresh) >= _FEWEST_STAMPS:
        span = min(len(lag) // 4, _LONGEST_SPAN)
        near, far = (np.std(lag[n:] - lag[:-n]) for n in (max(1, span // 16), span))
        samples = span * np.diff(positions).mean()
        if far > max(0.8, _CLOCK_DRIFT * samples, 1.4 * near):
            if far**2 - near**2 > _SLIGHT * samples:
                raise HiddenLosses
            return False
    return bool(len(fresh) >= _AMPLE_STAMPS or np.ptp(lag) < 2 or not np.ptp(np.diff(positions)))


def place_by_rate(times: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Like ``gaps.place_samples``: skip a position whenever the rows fall a ``step`` behind."""
    from scipy.optimize import isotonic_regression

    rows, fresh = np.arange(len(times)), fresh_stamps(times)[1:]
    behind = isotonic_regression((times[fresh] - times[0]) / step - fresh).x
    pauses = np.diff(behind) > LONGEST_FILLED + np.diff(fresh)
    behind = np.cumsum(np.r_[0, np.where(pauses, 0, np.diff(behind))])
    lost = np.interp(rows, fresh, behind).round().astype(int)
    refuse_too_many(np.diff(lost, prepend=0))
    return rows + lost, fresh[1:][pauses]


def refuse_too_many(skipped: np.ndarray) -> None:
    """Refuse to fill in so many samples, counted before each row, that the signal is lost."""
    if (share := skipped.sum() / (skipped.sum() + len(skipped))) > _MOST_FILLED:
        raise Unreadable(
            f"its time column shows that {share:.0%} of the samples were lost, too many to fill "
            "in; record at a rate that the logger keeps up with"
        )


def refuse_wander(steps: np.ndarray) -> None:
    """Refuse ``steps`` whose mean changes so much that no step can be called usual."""
    if not len(steps) or (step := steps.mean()) <= 0:
        return
    few = max(8, int(2 * np.quantile(steps, 0.9999) / step))
    if len(steps) < 32 * few:
        return
    lag = np.cumsum(steps / step - 1)
    near, far = (np.std(lag[span:] - lag[:-span]) for span in (few, min(32 * few, len(lag) // 4)))
    if far > max(few / 3, 2 * near):
        raise HiddenLosses(
            "its time column shows no one steady rate, as when samples are lost or recordings of "
            "several rates are joined"
        )
