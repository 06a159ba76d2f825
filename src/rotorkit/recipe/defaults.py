"""The recipe that each kind of model input gets when the user has run no steps."""

from rotorkit.data.checks import model_channels, need_signals
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import choose
from rotorkit.feedback import note
from rotorkit.recipe.features import SETS, Features
from rotorkit.recipe.rates import same_rate
from rotorkit.recipe.scalogram import Scalogram
from rotorkit.recipe.time_windows import TimeWindows

WAVEFORM_SAMPLES = 2000
_KINDS = {"waveform": "windows", "scalogram": "scalograms", "hertz scalogram": "scalograms"}


def default_input(rows: AnyRows, model_input: str) -> Samples:
    """``waveform``, ``scalogram`` or a set of features. Rows of that kind stay as they are."""
    if model_input == "as given":  # the user's own network
        return rows if isinstance(rows, Samples) else default_input(rows, "waveform")
    kind = _KINDS.get(model_input, "features")
    if isinstance(rows, Samples) and rows.kind == kind:
        return rows
    need_signals(rows)
    if kind == "windows" and isinstance(rows, Recordings):
        return default_windows(rows, WAVEFORM_SAMPLES).apply(rows)
    if model_input == "hertz scalogram":
        windows = rows if isinstance(rows, Samples) else default_windows(rows).apply(rows)
        return Scalogram(axis="hz", lowest=None, highest=None).apply(windows)
    if kind == "scalograms":
        return Scalogram().cutting(rows).apply(rows)
    return default_features(rows, model_input)


def default_windows(
    recordings: Recordings, samples: int | None = None, overlap: float = 0.0
) -> TimeWindows:
    """Windows at the lowest rate, with a note if the other recordings must come down to it."""
    rates = recordings.meta["rate_hz"]
    if not same_rate(rates, rates.min()).all():
        note(f"rates run from {rates.min():g} to {rates.max():g} Hz; resampling to the lowest")
    return TimeWindows.of(recordings, samples, None, overlap, rates.min())


def default_features(rows: AnyRows, name: str) -> Samples:
    """The feature set ``name``, of the given windows or of the default ones."""
    fewest_revolutions = choose(SETS, name, "feature set").fewest_revolutions
    need_signals(rows)
    rows = rows.with_channels(model_channels(rows))
    if isinstance(rows, Samples):
        return Features.of(name, rows.meta["bandwidth_hz"].min()).apply(rows)
    windows = default_windows(rows, overlap=SETS[name].overlap)
    step = Features.of(name, windows.bandwidth_hz)
    return step.apply(windows.apply(step.with_evidence(rows), fewest_revolutions))
