"""``segment``: recordings to windows."""

import numpy as np

from rotorkit.data.history import logged
from rotorkit.data.model import Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError, UsageError, need_positive
from rotorkit.feedback import note
from rotorkit.steps.checks import refuse
from rotorkit.steps.windows import check_overlap, cut, default_length, resampled, same_rate

_LEAST_BANDWIDTH = 0.9  # of the model's; features use the lower 0.8 of it
_FEWEST_SAMPLES = 8
MOST_SAMPLES_PER_REV = 65_536


def segment(
    recordings: Recordings,
    *,
    samples: int | None = None,
    seconds: float | None = None,
    revs: float | None = None,
    samples_per_rev: int | None = None,
    overlap: float = 0.0,
    resample: float | None = None,
) -> Samples:
    """Cut recordings into windows of one length, of shape (rows, channels, time).

    Give the length in ``samples``, ``seconds`` or ``revs``; by default it is 0.5 s, or 4
    revolutions at the slowest speed if that is longer. ``revs`` resamples by shaft angle, at
    ``samples_per_rev``, following the tachometer if there is one. ``overlap`` is the share of a
    window that the next one repeats. ``resample`` filters and resamples to that rate in Hz first;
    without it, mixed rates are refused.
    """
    if not isinstance(recordings, Recordings):
        raise RotorkitError(f"{recordings.where}: holds {recordings.kind}; give recordings here")
    if sum(length is not None for length in (samples, seconds, revs)) > 1:
        raise UsageError("give only one of --samples, --seconds and --revs")
    need_positive(
        samples=samples,
        seconds=seconds,
        revs=revs,
        resample=resample,
        samples_per_rev=samples_per_rev,
    )
    check_overlap(overlap)
    if revs is None and samples_per_rev:
        raise UsageError("--samples-per-rev goes with --revs")
    if (samples_per_rev or 0) > MOST_SAMPLES_PER_REV:
        raise UsageError(f"--samples-per-rev is at most {MOST_SAMPLES_PER_REV:,}")
    if revs is None:
        return replay(recordings, time_step(recordings, samples, seconds, overlap, resample))
    if resample:
        raise UsageError("--revs resamples by angle: use --samples-per-rev, not --resample")
    from rotorkit.steps.angle_windows import default_samples_per_rev

    per_rev = samples_per_rev or default_samples_per_rev(recordings)
    _check_length(round(revs * per_rev))
    step = Step("segment", {"revs": revs, "samples_per_rev": per_rev, "overlap": overlap})
    return replay(recordings, step)


def _check_length(samples: int) -> None:
    if samples < _FEWEST_SAMPLES:
        raise UsageError(f"a window needs at least {_FEWEST_SAMPLES} samples, not {samples}")


def lowest_rate(recordings: Recordings) -> float:
    """The rate that a default recipe works at, with a note if the others must come down to it."""
    rates = recordings.meta["rate_hz"]
    if not same_rate(rates, rates.min()).all():
        note(f"rates run from {rates.min():g} to {rates.max():g} Hz; resampling to the lowest")
    return float(rates.min())


def time_step(
    recordings: Recordings,
    samples: int | None = None,
    seconds: float | None = None,
    overlap: float = 0.0,
    rate_hz: float | None = None,
) -> Step:
    """The recipe step for windows of a fixed duration."""
    rates = recordings.meta["rate_hz"]
    if rate_hz is None and not same_rate(rates, rates.min()).all():
        raise RotorkitError(
            f"{recordings.where}: rates run from {rates.min():g} to {rates.max():g} Hz, and "
            f"windows share one rate; add --resample {rates.min():g}"
        )
    rate_hz = float(rate_hz or rates.min())
    if samples is None:
        meta = recordings.meta.assign(rate_hz=rate_hz)
        samples = default_length(meta) if seconds is None else round(seconds * rate_hz)
    _check_length(samples)
    bandwidth_hz = min(float(recordings.meta["bandwidth_hz"].min()), rate_hz / 2)
    return Step(
        "segment",
        {
            "samples": int(samples),
            "rate_hz": rate_hz,
            "bandwidth_hz": bandwidth_hz,
            "overlap": overlap,
        },
    )


def need_bandwidth(rows: AnyRows, step: Step) -> None:
    """Refuse rows that lack frequencies which the recipe's own recordings had."""
    needed, have = step.parameters.get("bandwidth_hz", 0), rows.meta["bandwidth_hz"]
    refuse(
        rows,
        have < _LEAST_BANDWIDTH * needed,
        f"holds frequencies up to {have.min():g} Hz, and the model uses {needed:g} Hz; record at "
        f"{2 * needed:g} Hz or more, or train on `segment --resample {2 * have.min():g}`",
    )


def at_recipe_rate(recordings: Recordings, step: Step) -> Recordings:
    need_bandwidth(recordings, step)
    return resampled(recordings, step.parameters["rate_hz"])


def replay(recordings: Recordings, step: Step) -> Samples:
    settings = step.parameters
    if "revs" in settings:
        from rotorkit.steps.angle_windows import cut_by_angle

        x, meta = cut_by_angle(recordings, **settings)
    else:
        cuts = cut(at_recipe_rate(recordings, step), settings["samples"], settings["overlap"])
        shape = (len(cuts.meta), len(recordings.channels), settings["samples"])
        x, meta = LazyRows(shape, np.float32, cuts.read), cuts.meta
    return Samples(
        kind="windows",
        x=x,
        meta=meta,
        channels=recordings.channels,
        recipe=(step,),
        history=logged("segment", recordings, **settings),
        path=recordings.path,
    )
