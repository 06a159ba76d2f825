"""Domain-adversarial training (DANN): one encoder that classifies, and confuses a discriminator.

The encoder and the classifier minimise the source's cross-entropy minus λ times the
discriminator's loss, which is what a gradient reversal layer does. λ = 2 / (1 + exp(−10 p)) − 1
rises with the progress p.
"""

from functools import partial
from math import tanh

from torch import Tensor

from rotorkit.nets.adaptation import Alignment, Figures, adapt_network
from rotorkit.nets.discriminator import Discriminator


def alignment(like: Tensor) -> Alignment:
    """The reversed loss of a discriminator of embeddings ``like`` these."""
    discriminator = Discriminator(like)

    def loss(source: Tensor, target: Tensor, progress: float) -> tuple[Tensor, Figures]:
        figures = {"discriminator_loss": discriminator.learn(source, target)}
        return -tanh(5 * progress) * discriminator.loss(source, target), figures

    return loss


#: Trains the whole network on both domains.
adapt = partial(adapt_network, make_alignment=alignment, tied=True)
