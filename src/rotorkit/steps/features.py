"""``features``: recordings or windows to named measurements."""

from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import UsageError, choose, need_positive
from rotorkit.recipe.defaults import default_features
from rotorkit.recipe.features import SETS
from rotorkit.recipe.vectors import Vectors


def features(
    rows: AnyRows, *, set: str = "signature", slow_roll_rpm: float | None = None
) -> Samples:
    """Measure each window: an array (rows, features), with the names in ``axes["feature"]``.

    ``set`` is ``signature``, the default model's input; ``spectra``, that of ``spectral-cnn``; or
    ``classic``, the crack paper's 108 per channel. Recordings are cut into the default windows
    first. Vibration channels are taken in order of name, and in SI units.

    The set ``vectors`` has the amplitude and phase of each order, in each channel's own unit, and
    follows a run-up. ``slow_roll_rpm`` subtracts the mean vectors up to that speed, as runout.
    """
    choose(dict.fromkeys([*SETS, Vectors.name]), set, "feature set")
    need_positive(slow_roll_rpm=slow_roll_rpm)
    if set == Vectors.name:
        return Vectors.of(rows, slow_roll_rpm).apply(rows)
    if slow_roll_rpm:
        raise UsageError("`slow_roll_rpm=` goes with `set=vectors`")
    return default_features(rows, set)
