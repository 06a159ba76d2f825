"""Recognise the samples that two signals share, through trimming, scale, offset and rounding.

What sets one recording of a machine apart from the next is its noise: the part that cannot be
predicted from the samples before. The sharpest bend in each block of samples is a landmark, and the
signs of the noise before it are its key. Like keys propose a shift between two signals. It is
accepted if, at that shift, their landmarks coincide, their keys agree, and one scale and offset
take the values of one signal to those of the other. Periodic signals fail on the keys, and signals
that share only their noise fail on the values.

The prediction is fitted to the whole signal, so keys change if a copy stands beside something else.
Such a copy is found by the shape of its landmarks, and accepted if its values fit exactly.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

#: A fingerprint is an array of these. ``bend`` is the second difference at the landmark, ``shape``
#: holds eight earlier ones as coarse ratios, and ``values`` are two samples of the signal.
LANDMARK = np.dtype(
    [("position", "<i8"), ("key", "<u8"), ("shape", "<u8"), ("bend", "<f4"), ("values", "<f4", 2)]
)
#: Fingerprints or outlines, each with the name of its signal.
Named = Sequence[tuple[str, np.ndarray]]
#: Fingerprint longer signals in pieces, so that the work for each landmark is bounded.
MOST_SAMPLES = 65_536

_LANDMARKS, _SHORTEST_BLOCK, _LONGEST_BLOCK = 64, 32, 256
_KEY_BITS, _ORDER = 64, 12  # a key has every other sample's sign, each predicted from 12 before
_REACH = 2 * _KEY_BITS + _ORDER
_FLOOR = 1e-3  # of the power: a band emptier than this holds only rounding, and is not raised
_KEY_PARTS = [np.uint64(0xFFFFFF << bit) for bit in (0, 20, 40)]
_MOST_CANDIDATES = 8  # for each part of a key, so that time stays linear
_MOST_SHIFTS = 3  # for each pair of fingerprints: periodic signals propose one for each period
_ALIKE_BITS, _AGREEING_BITS = 12, 16  # that may differ: in one key, and on average in a copy's
_FEWEST_COINCIDING, _COINCIDING_SHARE = 3, 0.3
_MISFIT = 0.12  # of the bends, which is about one standard deviation of white noise
_REPEATING_SHARE = 0.5  # of the shapes; with more, the signal is periodic and has no noise
_MIXER = 2_654_435_761  # makes one number of a pair of fingerprints and their shift
_EXACT = 1e-4  # of the bends: what float32 and a change of unit leave
_RATIO_STEPS = 100.37  # no simple ratio of whole numbers lies on the edge of a step
_AMPLE = 16  # coinciding landmarks; fewer must fit more closely, since chance may favour them


@np.errstate(invalid="ignore", over="ignore")
def fingerprints(signal: np.ndarray, start: int = 0) -> list[np.ndarray]:
    """The landmarks of each channel of ``signal`` (channels, time), in order.

    Their positions count from ``start``. A channel that repeats itself without noise has none: any
    stretch of it is like any other.
    """
    block = min(max(_SHORTEST_BLOCK, signal.shape[1] // _LANDMARKS), _LONGEST_BLOCK)
    count = (signal.shape[1] - 2 - _REACH) // block
    if count < 1:
        return [np.empty(0, LANDMARK)] * len(signal)
    bend, channel = np.diff(signal, 2), np.arange(len(signal))[:, None]
    span = np.ptp(bend, axis=1)
    bend[~((span > 0) & (span < np.inf))] = 0
    sizes = np.abs(bend[:, _REACH : _REACH + count * block]).reshape(-1, count, block)
    at = _REACH + block * np.arange(count) + sizes.argmax(axis=-1)
    sharpest = bend[channel, at][..., None]
    before = sliding_window_view(bend, _REACH, axis=1)[channel, at - _REACH]
    noise, found = before @ _whiteners(bend), np.empty(at.shape, LANDMARK)
    shape = before[..., 1 :: _REACH // 8 + 1] * np.sign(sharpest)
    ratios = shape / np.maximum(np.abs(shape).max(axis=-1, keepdims=True), np.finfo("f4").tiny)
    found["shape"] = np.rint(_RATIO_STEPS * ratios).astype("i1").view("<u8")[..., 0]
    found["key"] = np.packbits((noise > 0) == (sharpest > 0), axis=-1).view("<u8")[..., 0]
    found["position"], found["bend"] = start + at, sharpest[..., 0]
    found["values"] = signal[channel[..., None], at[..., None] - [0, _REACH - 1]]
    return [_unless_periodic(own.compress(own["bend"] != 0)) for own in found]


def _unless_periodic(landmarks: np.ndarray) -> np.ndarray:
    repeats = len(landmarks) - len({*landmarks["shape"].tolist()})
    return landmarks[:0] if repeats > _REPEATING_SHARE * len(landmarks) else landmarks


def _whiteners(signal: np.ndarray) -> np.ndarray:
    """Matrices (channels, reach, bits) for the error of linear prediction at every other sample."""
    runs = sliding_window_view(signal, _ORDER + 1, axis=1)[:, :: 1 + signal.shape[1] // 2048]
    rows, identity = runs.astype(float), np.eye(_ORDER + 1)
    gram = rows.mT @ rows
    floor = _FLOOR * gram.max(axis=(1, 2), keepdims=True)
    taps = np.linalg.solve(gram + np.where(floor, floor, 1) * identity, identity[-1])
    matrices = np.zeros((len(signal), _REACH, _KEY_BITS), np.float32)
    bit = np.arange(_KEY_BITS)[:, None]
    matrices[:, 2 * bit + np.arange(_ORDER + 1), bit] = (taps / taps[:, -1:])[:, None]
    return matrices


def shared(ours: Named, theirs: Named) -> list[tuple[str, str, int]]:
    """Each ``(a, b, shift)`` such that sample n of our signal a is n + shift of their signal b.

    A name is not compared with itself.
    """
    verdicts: dict[tuple[int, int, int], bool] = {}
    found: set[tuple[str, str, int]] = set()
    for i, j, shift in _candidates(ours, theirs):
        (a, first), (b, second) = ours[i], theirs[j]
        if (a, b, shift) in found:
            continue
        mirrored = verdicts.get((j, i, -shift)) if ours is theirs else None
        verdicts[i, j, shift] = mirrored or (mirrored is None and _is_copy(first, second, shift))
        if verdicts[i, j, shift]:
            found.add((a, b, shift))
    return sorted(found)


def _candidates(ours: Named, theirs: Named) -> set[tuple[int, int, int]]:
    """The positions in both lists, and the shift, of two signals that have a like landmark."""
    if not ours or not theirs:
        return set()
    sides = [[marks for _, marks in side] for side in (ours, theirs)]
    a, b = (np.frombuffer(b"".join(map(bytes, side)), LANDMARK) for side in sides)
    i, j = (np.repeat(np.arange(len(side)), [*map(len, side)]) for side in sides)
    pairs = [*equal_numbers(a["shape"], b["shape"])]
    for part in _KEY_PARTS:
        for equal in equal_numbers(a["key"] & part, b["key"] & part):
            differing = np.bitwise_count(a["key"][equal[0]] ^ b["key"][equal[1]])
            pairs.append(equal[:, differing <= _ALIKE_BITS])
    left, right = np.concatenate(pairs, axis=1)
    signal = np.unique([name for name, _ in (*ours, *theirs)], return_inverse=True)[1]
    apart = signal[i[left]] != signal[len(ours) + j[right]]
    left, right = left[apart], right[apart]
    shift = b["position"][right] - a["position"][left]
    pair = i[left] * len(theirs) + j[right]
    _, once, votes = np.unique(pair * _MIXER + shift, return_index=True, return_counts=True)
    once = once[np.lexsort((-votes, pair[once]))]
    once = once[np.arange(len(once)) - np.searchsorted(pair[once], pair[once]) < _MOST_SHIFTS]
    return set(
        zip(*(each.tolist() for each in (i[left[once]], j[right[once]], shift[once])), strict=True)
    )


def equal_numbers(ours: np.ndarray, theirs: np.ndarray) -> Iterator[np.ndarray]:
    """Positions (2, pairs) of equal numbers: for each of ``ours``, a few of ``theirs``."""
    mine, order = np.argsort(ours), np.argsort(theirs)
    ours, theirs = ours[mine], theirs[order]
    at, end = (np.searchsorted(theirs, ours, side) for side in ("left", "right"))
    mine, at, end = (each[at < end] for each in (mine, at, end))
    for _ in range(_MOST_CANDIDATES):
        yield np.array([mine, order[at]])
        at += 1
        mine, at, end = (each[at < end] for each in (mine, at, end))
        if not len(mine):
            return


def _is_copy(a: np.ndarray, b: np.ndarray, shift: int) -> bool:
    ours, theirs = a["position"] + shift, b["position"]
    first, last = max(ours[0], theirs[0]), min(ours[-1], theirs[-1])
    possible = min(np.count_nonzero((at >= first) & (at <= last)) for at in (ours, theirs))
    nearest = np.minimum(np.searchsorted(theirs, ours), len(b) - 1)
    coincides = theirs[nearest] == ours
    a, b = a[coincides], b[nearest[coincides]]
    if len(a) < _FEWEST_COINCIDING:
        return False
    x, y = (np.c_[s["bend"], s["values"] - s["values"].mean(dtype=float)] for s in (a, b))
    misfit = y - x * np.vdot(x, y) / np.vdot(x, x)
    agree = len(a) >= _COINCIDING_SHARE * possible
    agree &= np.bitwise_count(a["key"] ^ b["key"]).mean() <= _AGREEING_BITS
    allowed = _MISFIT * min(1, len(a) / _AMPLE) ** 2 if agree else _EXACT
    return bool(np.mean(misfit**2) < allowed**2 * np.mean(y[:, 0] ** 2))
