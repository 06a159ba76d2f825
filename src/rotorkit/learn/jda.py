"""Joint distribution adaptation: the overall mean and the classes' means weigh the same."""

from rotorkit.data.model import Fitted
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.learn.projection import fit_projection


def adapt(fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
    """A nearest-neighbour rule, in a projection of the model's features, to replace ``fitted``."""
    return fit_projection(target, options, "jda", lambda *_: 0.5)
