"""``features``: recordings or windows to named measurements."""

from rotorkit.data.samples import AnyRows, Samples
from rotorkit.recipe.defaults import default_features


def features(rows: AnyRows, *, set: str = "signature") -> Samples:
    """Measure each window: an array (rows, features), with the names in ``axes["feature"]``.

    ``set`` is ``signature``, the default model's input, or ``classic``, the crack paper's 108 per
    channel. Recordings are cut into the default windows first. Vibration channels are taken in
    order of name, and in SI units.
    """
    return default_features(rows, set)
