"""The ``builtin`` encoder: the first blocks of ``cnn2d``, and a branch that reads modulation.

A damaged bearing's impacts ring resonances that differ from one mounting to the next, at a rate
that does not. So the branch takes the spectrum of each scale's amplitude, and pools over scales.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rotorkit.nets.encoder2d import Front

SCALES = 48  # the highest, down to 12X; a lower wavelet is too narrow to follow impacts
SCALES_PER_ROW = 4
RATES = 128  # of modulation: up to 8X, in a window of 8 revolutions
_FLOOR = 1e-3


def modulation_spectra(x: Tensor) -> Tensor:
    """From scalograms (rows, scales, time) to log spectra (rows, 2, rows of scales, rates).

    One is of the relative amplitude. The other is of its logarithm, which a knock disturbs less.
    """
    amplitude = x[:, None, :SCALES].nan_to_num(0.0) + 1e-30
    relative = amplitude / amplitude.mean(dim=-1, keepdim=True)
    envelope = functional.avg_pool2d(relative, (SCALES_PER_ROW, 1))
    both = torch.cat([envelope, (envelope + _FLOOR).log()], dim=1)
    lines = torch.fft.rfft(both - both.mean(dim=-1, keepdim=True), 2 * RATES)[..., 1:]
    return (lines.abs() / x.shape[-1] + _FLOOR).log() + 4


class ModulationFront(Front):
    """Maps scalograms to (rows, channels, features): `Front`'s, and then ``modulation`` more."""

    def __init__(self, filters: Sequence[int], modulation: int) -> None:
        super().__init__(filters)
        self.lines = nn.Sequential(
            *_normed(nn.Conv2d(2, 16, (3, 5), padding=(1, 2), bias=False), nn.BatchNorm2d(16)),
            *_normed(nn.Conv2d(16, 32, (3, 5), 2, (1, 2), bias=False), nn.BatchNorm2d(32)),
        )
        self.combs = nn.Sequential(
            *_normed(nn.Conv1d(64, 16, 9, padding=4, bias=False), nn.BatchNorm1d(16)),
            nn.Flatten(),
            nn.Dropout(0.2),
            *_normed(nn.Linear(16 * RATES // 2, 64, bias=False), nn.BatchNorm1d(64)),
            *_normed(nn.Linear(64, modulation, bias=False), nn.BatchNorm1d(modulation)),
        )

    def forward(self, x: Tensor) -> Tensor:
        lines = self.lines(modulation_spectra(x.flatten(0, 1)))
        combs = self.combs(torch.cat([lines.amax(dim=2), lines.mean(dim=2)], dim=1))
        combs = combs.unflatten(0, x.shape[:2])
        if not self.training:  # with half of its scales missing, the branch would give only noise
            combs = combs * x[:, :, SCALES // 2, :1].isfinite()
        return torch.cat([super().forward(x).flatten(2), combs], dim=2)


def _normed(layer: nn.Module, norm: nn.Module) -> tuple[nn.Module, ...]:
    return layer, norm, nn.ReLU()
