import numpy as np
import pytest

import rotorkit as rk
from rotorkit.dsp import log_spectra
from rotorkit.nets.spectral_cnn import class_statistics

RATE_HZ = 8000


def shaft(rpm, one_x, two_x, seed, gain=1.0):
    """One second of 1X and 2X that grow with the square of the speed, in noise."""
    rng, angle = np.random.default_rng(seed), 2 * np.pi * rpm / 60 * np.arange(RATE_HZ) / RATE_HZ
    lines = one_x * np.cos(angle) + two_x * np.cos(2 * angle + 1)
    return gain * (rpm / 1500) ** 2 * (lines + 0.02 * rng.normal(size=RATE_HZ))


def ladder(rpm, counts, seed, gain=1.0):
    """Four classes whose 2X doubles from each to the next."""
    each = [(level, take) for level, count in enumerate(counts) for take in range(count)]
    signals = [shaft(rpm, 1, 0.05 * 2**level, [seed, level, take], gain) for level, take in each]
    return rk.select(
        *(
            rk.from_array(signal, RATE_HZ, rpm=rpm, label=f"level_{level}", unit="g")
            for signal, (level, _) in zip(signals, each, strict=True)
        )
    )


def accuracy(model, rows):
    return rk.evaluate(model, rows).content["balanced_accuracy"]


@pytest.fixture(scope="module")
def source():
    return ladder(1500, [6, 4, 3, 2], 0)


@pytest.fixture(scope="module")
def model(source):
    return rk.pretrain(source, model="spectral-cnn")


@pytest.mark.parametrize("rpm", [1200, 2400])
def test_an_order_reads_as_the_displacement_of_an_unbalance_at_any_speed(rpm):
    window = shaft(rpm, 3, 0, 0)[None, None].astype(np.float32)
    found = log_spectra.log_spectra(window, RATE_HZ, np.array([rpm]), ["acceleration"], 3200)
    named = dict(zip(log_spectra.names(["x"], 3200), found[0], strict=True))
    expected = 3 / np.sqrt(2) / (2 * np.pi * 25) ** 2
    assert np.exp(named["x.harmonic.100%"]) == pytest.approx(expected, rel=0.02)
    assert sum(value for name, value in named.items() if ".band." in name) == pytest.approx(
        0, abs=1e-3
    )


def test_class_statistics_are_those_of_an_analysis_of_variance():
    x = np.array([[0, 5, np.nan], [2, 7, np.nan], [4, 5, np.nan], [6, 7, np.nan]])
    mean, scatter, between = class_statistics(x, np.array([0, 0, 1, 1]))
    np.testing.assert_allclose([mean, scatter, between], [[3, 6, 0], [1, 1, 0], [0.8, 0, 0]])


def test_it_holds_at_another_speed_without_adaptation(model):
    assert accuracy(model, ladder(2100, [2] * 4, 1)) > 0.95


@pytest.mark.parametrize("method", ["adabn", "adda"])
def test_a_gain_is_undone_though_the_class_shares_are_reversed(model, source, method):
    pool, test = ladder(2100, [1, 2, 4, 8], 2, gain=3), ladder(2100, [2] * 4, 3, gain=3)
    assert accuracy(model, test) < 0.6
    assert accuracy(rk.adapt(model, pool, source=source, method=method), test) > 0.95


def test_a_pool_of_one_class_keeps_the_source_model(model, source):
    adapted = rk.adapt(model, ladder(2100, [8, 0, 0, 0], 2), source=source)
    assert "kept_source" in adapted.fitted.settings


def test_other_features_are_refused(source):
    for name in ("classic", "signature"):
        with pytest.raises(rk.RotorkitError, match="set=spectra"):
            rk.pretrain(rk.features(source, set=name), model="spectral-cnn")
