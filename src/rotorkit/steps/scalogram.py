"""``scalogram``: recordings or windows to pictures of amplitude by frequency and time."""

from dataclasses import replace

import numpy as np

from rotorkit.data.checks import need_signals
from rotorkit.data.history import logged
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import members
from rotorkit.errors import UsageError, need_positive
from rotorkit.recipe.cutting import check_overlap
from rotorkit.recipe.defaults import default_windows
from rotorkit.recipe.replay import cuts_by_angle
from rotorkit.recipe.scalogram import Scalogram


def scalogram(
    rows: AnyRows,
    *,
    wavelet: str = Scalogram.wavelet,
    voices: int = Scalogram.voices,
    width: int | str = Scalogram.width,
    axis: str | None = None,
    lowest: float | None = None,
    highest: float | None = None,
    revs: float | None = None,
    overlap: float = 0.0,
    per_recording: int | None = None,
) -> Samples:
    """Wavelet magnitudes (rows, channels, scales, width), in the unit of each vibration channel.

    ``wavelet`` is ``morse`` or a continuous wavelet of PyWavelets, at ``voices`` scales to the
    octave. Time is averaged to ``width`` columns; ``"full"`` keeps one for each sample.

    ``axis`` is ``hz`` (the default, but for windows cut by angle) or ``order``. ``lowest`` and
    ``highest`` bound it, in its unit. The order axis is the same for every machine, and is NaN
    where a row cannot resolve it. On that axis, recordings are cut into windows of ``revs``
    revolutions, each at its own rate; on the other, into the default windows of ``segment``.
    ``overlap`` is the share of a window that the next repeats. ``per_recording`` keeps at most so
    many windows of each recording, so that fast shafts do not outnumber slow ones.
    """
    need_signals(rows)
    need_positive(lowest=lowest, highest=highest, revs=revs, per_recording=per_recording)
    check_overlap(overlap)
    axis = axis or ("order" if revs or cuts_by_angle(rows.recipe) else "hz")
    if isinstance(rows, Samples) and (revs or overlap):
        raise UsageError(f"{rows.where}: is cut into windows already; drop `revs=` and `overlap=`")
    if axis == "hz" and revs:
        raise UsageError("`revs=` goes with `axis=order`")
    if axis == "order":
        lowest, highest = lowest or Scalogram.lowest, highest or Scalogram.highest
    width = int(width) if str(width).isdecimal() else width
    step = Scalogram(wavelet, voices, width, axis, lowest, highest)
    if axis == "hz" and isinstance(rows, Recordings):
        rows = default_windows(rows, overlap=overlap).apply(rows)
    step = step.cutting(rows, revs, overlap)
    done = step.apply(rows)
    if per_recording is None:
        return done
    chosen = np.concatenate([own[:per_recording] for own in members(done.meta["take"])])
    history = logged("scalogram", rows, **step.stored.parameters, per_recording=per_recording)
    return replace(done.take(np.sort(chosen)), history=history)
