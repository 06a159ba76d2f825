"""Mother wavelets, described by their spectra, and the frequencies at which they can be used."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rotorkit.errors import UsageError

MORSE_GAMMA = 3.0
MORSE_BETA = 20.0
_MORSE_PEAK = (MORSE_BETA / MORSE_GAMMA) ** (1 / MORSE_GAMMA)  # rad/sample at scale 1
_MORSE_DURATION = 5.500774  # the time deviation times the peak frequency
_NEGLIGIBLE = 0.008  # of the peak gain


@dataclass(frozen=True)
class Wavelet:
    """A band-pass filter of constant relative width.

    Attributes:
        gain: Real gain at ``frequency / centre frequency``, which may be negative. The scaling is
            L1: a tone of amplitude A at the centre frequency gives a magnitude that peaks at A.
        band: The ratios between which the gain is not negligible.
        highest: The highest centre frequency, in cycles per sample. The gain has fallen to half
            its peak at the Nyquist frequency.
        fewest_cycles: The lowest centre frequency, in cycles per window. The window is two time
            deviations long.
    """

    gain: Callable[[np.ndarray], np.ndarray]
    band: tuple[float, float]
    highest: float
    fewest_cycles: float

    @property
    def analytic(self) -> bool:
        """Whether it passes positive frequencies only, so that its magnitude is an envelope."""
        return self.band[0] >= 0


def morse_gain(ratio: np.ndarray) -> np.ndarray:
    """Ψ = 2·exp(β·ln r − (β/γ)·(r^γ − 1)) for r = ω/ωp > 0, else 0, with γ = 3 and β = 20."""
    r = np.clip(ratio, 0.1, 2.5)  # the gain is below 1e-16 outside
    exponent = MORSE_BETA * np.log(r) - MORSE_BETA / MORSE_GAMMA * (r**MORSE_GAMMA - 1)
    return np.where(r == ratio, 2 * np.exp(exponent), 0)


@lru_cache(maxsize=16)
def wavelet(name: str) -> Wavelet:
    """The generalised Morse wavelet (``morse``), or a continuous wavelet of PyWavelets."""
    if name != "morse":
        return _from_pywavelets(name)
    ratio = np.linspace(0, 2.5, 2501)
    return _described(morse_gain, ratio, fewest_cycles=_MORSE_PEAK * _MORSE_DURATION / math.pi)


def _described(
    gain: Callable[[np.ndarray], np.ndarray], ratio: np.ndarray, fewest_cycles: float
) -> Wavelet:
    """Find the band and the upper half-gain point of ``gain`` on the ascending grid ``ratio``."""
    level = np.abs(gain(ratio))
    level /= level.max()
    passed = ratio[level > _NEGLIGIBLE]
    last = np.flatnonzero(level > 0.5)[-1]
    half = np.interp(0.5, level[[last + 1, last]], ratio[[last + 1, last]])
    return Wavelet(gain, (float(passed[0]), float(passed[-1])), 0.5 / float(half), fewest_cycles)


def _from_pywavelets(name: str) -> Wavelet:
    """Tabulate the spectrum of a PyWavelets wavelet.

    Each of them is symmetric or antisymmetric about time zero, so its spectrum is real but for
    one constant phase, which no magnitude depends on.
    """
    import pywt

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # "cmor" without its two parameters
            psi, time = pywt.ContinuousWavelet(name).wavefun(length=4097)
    except (ValueError, TypeError) as error:
        names = ", ".join(pywt.wavelist(kind="continuous"))
        raise UsageError(
            f"no continuous wavelet named {name!r}; choose from morse, {names} "
            "(parameters go in the name, as in cmor1.5-1.0)"
        ) from error
    length = 2**17
    frequency = np.fft.fftshift(np.fft.fftfreq(length, time[1] - time[0]))
    spectrum = np.fft.fftshift(np.fft.fft(psi, length)) * np.exp(-2j * np.pi * frequency * time[0])
    if np.abs(spectrum[frequency < 0]).max() > 1.001 * np.abs(spectrum[frequency > 0]).max():
        spectrum = np.roll(spectrum[::-1], 1)  # it turns clockwise; its conjugate serves as well
    level = np.abs(spectrum) * (frequency > 0)
    if not level.max() > 0 or level[-1] > 0.1 * level.max():
        raise UsageError(f"the wavelet {name!r} is no band-pass filter; check its parameters")
    # A flat top (shan, fbsp) has its centre in the middle, and not at the highest ripple.
    top = np.flatnonzero(
        level > (0.8 if name.startswith(("shan", "fbsp")) else 0.999) * level.max()
    )
    centre = (top[0] + top[-1]) // 2
    table = (spectrum / spectrum[centre]).real
    table *= 2 / (1 + abs(table[length - centre]))
    ratio = frequency / frequency[centre]
    power = np.abs(psi) ** 2
    deviation = math.sqrt(np.sum(power * time**2) / np.sum(power))
    # The Morse limit, 3.3 cycles, is 3.76 time deviations; the same holds for the others.
    cycles = 2 * _MORSE_PEAK * deviation * frequency[centre]
    return _described(lambda r: np.interp(r, ratio, table, 0, 0), ratio, max(float(cycles), 1.0))


def centre_frequencies(samples: int, *, name: str = "morse", voices: int = 10) -> np.ndarray:
    """Centre frequencies in cycles per sample, descending, as MATLAB's ``cwtfilterbank`` has them.

    They fall from the wavelet's highest frequency by ``voices`` steps to the octave, for as long as
    a window of ``samples`` holds the wavelet. For the Morse wavelet that is from 0.4341 down to
    3.295 / ``samples``. The result is empty for a window too short for any.
    """
    mother = wavelet(name)
    octaves = math.log2(mother.highest * samples / mother.fewest_cycles)
    return mother.highest * 2.0 ** (-np.arange(math.floor(voices * octaves) + 1) / voices)


def centre_orders(lowest: float, highest: float, *, voices: int = 10) -> np.ndarray:
    """The orders 2^(j/voices) between two limits, descending: 1X, 2X and 4X each have a row."""
    top = math.floor(voices * math.log2(highest) + 1e-9)
    bottom = math.ceil(voices * math.log2(lowest) - 1e-9)
    return 2.0 ** (np.arange(top, bottom - 1, -1) / voices)
