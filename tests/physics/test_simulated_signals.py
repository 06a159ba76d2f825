"""Whole recordings: what the sensors read of each fault."""

import numpy as np
import pytest
from scipy.signal import hilbert, welch

from rotorkit import RotorkitError, simulate, stream_simulations
from rotorkit.dsp.tachometer import shaft_angle, tachometer_speed
from rotorkit.physics import simulation
from rotorkit.physics.cases import Case
from rotorkit.physics.faults import FAULTS
from rotorkit.physics.faults.bearing import defect_orders
from rotorkit.physics.presets import ideal, paper_rig
from rotorkit.physics.rig import Bearings, Rig

IDEAL = ideal(Rig())
QUICK = Rig().but(bearings={"damping_ratio": 0.1}, run={"seconds": 0.5, "rate_hz": 4000})


def amplitude(recordings, order, row=0):
    """Peak amplitude in each channel at a multiple of the true speed."""
    signal, meta = recordings.signal(row), recordings.meta.row(row)
    turns = np.arange(meta["samples"]) / meta["rate_hz"] * meta["rpm_true"] / 60
    taper = np.hanning(len(turns))
    return 2 * np.abs(signal @ (taper * np.exp(-2j * np.pi * order * turns))) / taper.sum()


def receptance(rig, rad_s):
    """Of the disc, vertically."""
    k, c = rig.stiffness_n_per_m.imag, rig.damping_n_s_per_m.imag
    return 1 / (k - rig.mass_kg * rad_s**2 + 1j * c * rad_s)


@pytest.mark.parametrize("rpm", [300, 3660, 6180])
def test_the_papers_unbalance_matches_the_closed_form(rpm):
    speed = rpm * np.pi / 30
    force = (0.87639 * 15e-6 + 9e-3 * 0.03) * speed**2
    exact_um = 1e6 * force / abs(2e6 - 0.87639 * speed**2 + 2000j * speed)
    recordings = simulate("unbalance:9", rpm=rpm, rig=paper_rig(), takes=1, seconds=1)
    assert amplitude(recordings, 1) == pytest.approx([exact_um] * 2, rel=2e-3)


def test_the_papers_misalignment_pulls_along_y_alone():
    recordings = simulate("misalignment:0.008", rpm=3600, rig=paper_rig(), takes=1, seconds=0.5)
    exact_um = 1e6 * 4.547 * abs(receptance(paper_rig(), 2 * 120 * np.pi))
    assert amplitude(recordings, 2) == pytest.approx([0, exact_um], rel=5e-3, abs=1e-5)


def test_angular_misalignment_passes_torque_across_its_plane():
    rig = paper_rig()
    recordings = simulate("angular-misalignment:0.01", rpm=1200, rig=rig, takes=1, seconds=0.5)
    moments = np.radians(0.01) * np.array([700 / (40 * np.pi), np.degrees(1 / 0.35)])
    exact_um = 1e6 * moments / 0.024 * abs(receptance(rig, 80 * np.pi))
    assert amplitude(recordings, 2) == pytest.approx(exact_um, rel=5e-3)


def test_the_accelerometer_reads_the_bearing_force_through_the_housing():
    rig = IDEAL.but(housing={"resonances_hz": (2000,), "mass_kg": 3})
    recordings = simulate("healthy", rpm=1800, rig=rig, takes=1, seconds=0.5)
    speed = 60 * np.pi
    disc_m = rig.mass_kg * 15e-6 * speed**2 * abs(receptance(rig, speed))
    housing_m = rig.stiffness_n_per_m.imag * disc_m / 2 / (3 * (4000 * np.pi) ** 2)
    assert amplitude(recordings, 1) == pytest.approx(housing_m * speed**2 / 9.80665, rel=5e-3)


def test_an_open_crack_gives_2x_that_grows_and_a_breathing_one_adds_3x():
    rig = IDEAL.but(disc={"residual_eccentricity_um": 0})
    recordings = simulate(
        "crack", "breathing-crack:3", rpm=1500, rig=rig, takes=1, rate_hz=2000, sensor="probes"
    )
    orders = np.array([[amplitude(recordings, n, row)[1] for n in (1, 2, 3)] for row in range(6)])
    assert (np.diff(orders[:5, 1]) > 0).all()
    assert (orders[:5, [0, 2]].max(axis=1) < 1e-3 * orders[:5, 1]).all()
    assert orders[5].min() > 0.03 * orders[2, 1]


@pytest.mark.parametrize(
    ("rig", "clearance_um", "rpm"), [(paper_rig(), 0.047, 3660), (IDEAL, 2, 1750)]
)
def test_halving_the_step_hardly_moves_rub_harmonics(rig, clearance_um, rpm):
    rig = rig.but(sensor={"kind": "probes"}, run={"seconds": 600 / rpm, "rate_hz": 64 * rpm / 60})
    case = Case(rig, (("rub", clearance_um),), (rpm, rpm))
    signals = [next(simulation.run([case], refinement)).signal for refinement in (1, 2)]
    usual, finer = np.abs(np.fft.rfft(signals))[..., 10:50:10]
    assert (finer[0, 1:] > 0.01 * finer[0, 0]).all()
    assert usual == pytest.approx(finer, rel=0.02)


def test_whirl_is_forward_and_just_under_half_speed():
    recordings = simulate("whirl:100", rpm=1800, takes=1, rate_hz=1000, sensor="probes")
    x, y = recordings.signal(0)
    spectrum = np.abs(np.fft.fft(x + 1j * y - np.mean(x + 1j * y)))
    assert 0.4 < np.fft.fftfreq(len(x), 1e-3)[spectrum.argmax()] / 30 < 0.46
    assert recordings.meta["label"][0] == "whirl_100um"


def test_defect_orders_of_a_6205_bearing():
    orders = defect_orders(Bearings(balls=9, ball_to_pitch_diameter=0.3126 / 1.537))
    assert orders == pytest.approx((0.3983, 3.5848, 5.4152, 4.7135), abs=1e-4)


def test_bearing_defects_show_in_the_envelope_at_their_orders():
    recordings = simulate("bearing:1", rpm=1800, rig=QUICK, takes=1, seconds=1, rate_hz=20_000)
    orders = defect_orders(Bearings())
    for row, expected in enumerate([orders.inner, orders.outer, orders.ball]):
        envelope = np.abs(np.fft.rfft(np.abs(hilbert(recordings.signal(row)[0]))))
        assert (60 + envelope[60:].argmax()) / 30 == pytest.approx(expected, rel=0.02)


def test_a_fault_that_never_acts_is_not_in_the_label(caplog):
    faults = ("rub:500", "rub:0.1", "rub:500+unbalance:1", "whirl:100")
    meta = simulate(*faults, rpm=800, rig=QUICK, takes=1).meta
    assert list(meta["label"]) == ["healthy", "rub_0.1um", "unbalance_1g", "healthy"]
    assert "rub_500um are labelled healthy" in caplog.text


@pytest.mark.parametrize(("fault", "rpm"), [("crack:5", 2310), ("unbalance:200", 2430)])
def test_a_diverging_run_is_an_error(fault, rpm):
    with pytest.raises(RotorkitError, match=f"at {rpm} rpm: diverges"):
        simulate(fault, rpm=rpm, rig=IDEAL, takes=1, seconds=0.1, rate_hz=2000)


def test_a_recording_does_not_depend_on_its_company(monkeypatch):
    faults = [f"{name}:{fault.severities[1]}" for name, fault in FAULTS.items()]
    faults.append("crack:2+rub:1+looseness:5")
    together = simulate("healthy", *faults, rpm=[2000, 1500], rig=QUICK, takes=2)
    monkeypatch.setattr(simulation, "_BATCH_ROTORS", 1)
    alone = simulate(*faults[::-1], rpm=1500, rig=QUICK, takes=1)
    hashes = dict(zip(together.meta["source"], together.meta["recording"], strict=True))
    assert [hashes[source] for source in alone.meta["source"]] == list(alone.meta["recording"])
    assert len(set(together.meta["group"])) == len(together) == 52


def test_recordings_differ_as_mountings_do():
    recordings = simulate("healthy", rpm=1500, takes=30, seconds=0.5, rate_hz=2000)
    levels = np.log([amplitude(recordings, 1, row)[0] for row in range(30)])
    assert 0.2 < levels.std() < 0.45
    assert 0.0015 < np.std(recordings.meta["rpm_true"] / 1500) < 0.005
    other_seed = simulate("healthy", rpm=1500, takes=1, seconds=0.5, rate_hz=2000, seed=1)
    assert other_seed.meta["group"][0] not in recordings.meta["group"]


def test_noise_has_the_stated_density_and_follows_its_factor():
    rig = IDEAL.but(sensor={"noise_ug_per_root_hz": 5})
    for factor in (1, 3):
        signal = simulate("healthy", rpm=1500, rig=rig, takes=1, noise=factor).signal(0)[0]
        frequency_hz, density = welch(signal, 50_000, nperseg=4096)
        assert np.sqrt(density[frequency_hz > 500].mean()) == pytest.approx(factor * 5e-6, rel=0.02)


def test_a_low_rate_drops_what_it_cannot_hold_without_aliases():
    rig = paper_rig()
    full = simulate("rub:0.047", rpm=3660, rig=rig, takes=1)
    low = simulate("rub:0.047", rpm=3660, rig=rig, takes=1, rate_hz=400)
    assert amplitude(low, 2) == pytest.approx(amplitude(full, 2), rel=2e-3)
    assert (amplitude(low, 400 / 61 - 4) < 1e-3 * amplitude(full, 4)).all()


def test_a_run_up_follows_its_keyphasor_and_the_steady_response():
    rig = paper_rig()
    recordings = simulate("healthy", run_up=(1000, 3000), rig=rig, takes=1)
    assert [channel.role for channel in recordings.channels][-1] == "tachometer"
    x, y, keyphasor = recordings.signal(0)
    times = np.arange(len(x)) / 8500
    speed = (1000 + 1000 * times) * np.pi / 30
    turns = shaft_angle(keyphasor, 8500)
    assert np.ptp((turns - (1000 * times + 500 * times**2) / 60)[1000:-1000]) < 1e-3
    exact_um = 15 * rig.mass_kg * speed**2 * receptance(rig, speed) * np.exp(2j * np.pi * turns)
    assert (x + 1j * y)[1000:-1000] == pytest.approx(exact_um[1000:-1000], rel=0.02)


def test_the_keyphasor_gives_the_true_speed():
    recordings = simulate("healthy", rpm=1750, rig=QUICK, takes=1, seconds=2, keyphasor=True)
    rpm, _ = tachometer_speed(recordings.signal(0)[-1], 4000)
    assert rpm == pytest.approx(recordings.meta["rpm_true"][0], rel=1e-4)


def test_the_papers_sweep():
    stream = stream_simulations(preset="simulation-paper", seconds=0.2, rate_hz=500)
    meta = stream.collect().meta
    assert stream.count == len(meta) == 3000
    assert len(stream.channels) == 1
    assert np.unique(meta["label"], return_counts=True)[1].tolist() == [1000] * 3
    assert len(set(meta["rpm"])) == 50
    assert (meta["recording"][::2] == meta["recording"][1::2]).all()
    assert len(set(meta["group"])) == 1500
    assert (~meta["fault_showed"]).sum() == 2 * 61  # the rubs that never touch


def test_random_rigs_differ_and_stay_finite():
    recordings = simulate(
        "healthy", *FAULTS, preset="random", takes=2, seconds=0.3, sensor="probes"
    )
    assert set(recordings.meta["label"]) == {"healthy", *FAULTS}
    assert len(set(recordings.meta["rpm"])) > 20
    assert all(np.isfinite(recordings.signal(row)).all() for row in range(len(recordings)))
