"""The small network that tells source embeddings from target embeddings."""

from torch import Tensor, nn
from torch.nn import functional

from rotorkit.nets.trainer import adam, descend

WIDTH = 128
LEARNING_RATE = 1e-3


class Discriminator(nn.Module):
    """D(z): the probability that the embedding z is the source's. It has its own optimiser."""

    def __init__(self, like: Tensor) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(like.shape[1], WIDTH),
            nn.LeakyReLU(0.2),
            nn.Linear(WIDTH, WIDTH),
            nn.LeakyReLU(0.2),
            nn.Linear(WIDTH, 1),
        ).to(like.device)
        self.optimiser = adam(self.parameters(), LEARNING_RATE, momentum=0.5)

    def surprise(self, z: Tensor, *, source: bool) -> Tensor:
        """−E log D(z) if z is said to be the source's, else −E log(1 − D(z))."""
        logits = self.layers(z)
        return -functional.logsigmoid(logits if source else -logits).mean()

    def loss(self, source: Tensor, target: Tensor) -> Tensor:
        """−E log D(source) − E log(1 − D(target)). It is 2 ln 2 = 1.39 when D can only guess."""
        return self.surprise(source, source=True) + self.surprise(target, source=False)

    def learn(self, source: Tensor, target: Tensor) -> Tensor:
        """Take one step down `loss`, leaving the encoder alone, and return that loss."""
        loss = self.loss(source.detach(), target.detach())
        descend(self.optimiser, loss)
        return loss
