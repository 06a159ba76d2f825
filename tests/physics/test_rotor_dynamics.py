"""The integrator and the links, against closed forms, published values and SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from rotorkit.physics.compliance import crack_compliance, stiffness_loss_n_per_m
from rotorkit.physics.contact import Contact
from rotorkit.physics.faults.crack import Crack
from rotorkit.physics.faults.whirl import OilFilm
from rotorkit.physics.newmark import Rotor, integrate
from rotorkit.physics.rig import Rig

BOTH = 1 + 1j


@pytest.mark.parametrize(
    ("depth_mm", "c55", "c44", "along", "across"),
    [
        (1, 0.1446, 0.00475, 0.9969, 0.9999),
        (2, 0.7249, 0.05452, 0.9847, 0.9988),
        (3, 1.8922, 0.24701, 0.9610, 0.9947),
        (4, 3.9735, 0.82756, 0.9215, 0.9826),
        (5, 7.7904, 2.63318, 0.8569, 0.9466),
    ],
)
def test_crack_compliance_matches_papadopoulos(depth_mm, c55, c44, along, across):
    assert crack_compliance(depth_mm / 10) == pytest.approx((c55, c44), rel=1e-3)
    rig = Rig().but(bearings={"stiffness_n_per_m": (1e15, 1e15)})
    assert rig.stiffness_n_per_m.imag == pytest.approx(39_773, abs=1)
    kept = 1 - np.array(stiffness_loss_n_per_m(rig, depth_mm)) / 39_773
    assert kept == pytest.approx([along, across], abs=1e-4)


def crack_harmonics(ratios, breathing):
    """1X, 2X and 3X along gravity, in sags, of a rotor with unit mass and stiffness."""
    turn = np.exp(2j * np.pi * np.arange(256 * 50) / 256)
    crack = Crack.turning((0.05, 0.01), turn, -1j, breathing)
    rotors = [Rotor(1, 0.04 * BOTH, BOTH, 2 * np.pi / 256 / r, 0 * turn, (crack,)) for r in ratios]
    last_turns = np.array([motion.displacement_m.imag[-256:] for motion in integrate(rotors)])
    return np.abs(np.fft.rfft(last_turns))[:, 1:4] / 128


@pytest.mark.parametrize(
    ("breathing", "expected"), [(False, [0, 0.06227, 0]), (True, [0.02530, 0.02981, 0.01179])]
)
def test_crack_harmonics_match_harmonic_balance(breathing, expected):
    assert crack_harmonics([0.4], breathing)[0] == pytest.approx(expected, rel=0.01, abs=1e-6)


@pytest.mark.parametrize(
    ("breathing", "order", "peak"), [(False, 2, 0.492), (True, 2, 0.496), (True, 3, 0.331)]
)
def test_crack_harmonics_peak_at_fractions_of_the_critical_speed(breathing, order, peak):
    ratios = peak + np.arange(-10, 11) / 1000
    best = ratios[crack_harmonics(ratios, breathing)[:, order - 1].argmax()]
    assert best == pytest.approx(peak, abs=0.0015)


def test_error_falls_with_the_square_of_the_step():
    errors = []
    for per_turn in (32, 64):
        turn = np.exp(2j * np.pi * np.arange(per_turn * 30) / per_turn)
        (motion,) = integrate([Rotor(2, 1.5 * BOTH, 5 + 9j, 2 * np.pi / per_turn, turn)])
        exact = (turn / (5 - 2 + 1.5j)).real + 1j * (turn / (9 - 2 + 1.5j)).imag
        errors.append(np.abs(motion.displacement_m - exact)[-per_turn:].max())
    assert errors[1] < 1e-3
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize(
    "contact",
    [Contact(1, (-1 + 0.7j) * 1.2e7, 6e-8), Contact(1j, 1.2e6j, travel_m=5e-7)],
    ids=["rub", "looseness"],
)
def test_contact_matches_solve_ivp(contact):
    m, c, k, speed, step_s = 0.876, 2000, 2e6, 377, 1 / 17_000
    times = np.arange(1200) * step_s

    def link(q):
        overlap = (q * np.conj(contact.normal)).real - contact.gap_m
        return contact.push_n_per_m * np.clip(overlap, 0, contact.travel_m)

    def rates(t, state):
        q, v = state
        return v, (1.87 * np.exp(1j * speed * t) + link(q) - c * v - k * q) / m

    exact = solve_ivp(rates, (0, times[-1]), [0j, 0j], t_eval=times, rtol=1e-8, atol=1e-14).y[0]
    load = 1.87 * np.exp(1j * speed * times)
    (motion,) = integrate([Rotor(m, c * BOTH, k * BOTH, step_s, load, (contact,))])
    assert np.abs(motion.displacement_m - exact)[600:].max() < 2e-3 * np.abs(exact).max()
    assert np.abs(motion.link_forces_n[0]).max() > 0.5
    assert motion.link_forces_n[0] == pytest.approx(link(motion.displacement_m), abs=1e-9)


def whirl_poles(speeds, clearance_m):
    """Growth rate and frequency of Muszynska's rotor at each speed, long after a tap."""
    step_s, steps = 4e-4, 7000
    tap = np.r_[1, np.zeros(steps - 1)] + 0j
    films = [OilFilm(3e4 * BOTH, 3e3, 300, clearance_m, np.full(steps, 0.45 * s)) for s in speeds]
    motions = integrate([Rotor(1, 0, 4e4 * BOTH, step_s, tap, (film,)) for film in films])
    q = np.array([motion.displacement_m for motion in motions])
    return np.log(q[:, -500:] / q[:, -501:-1]).mean(axis=1) / step_s


def test_whirl_sets_in_at_the_closed_form_speed():
    below, onset, above = whirl_poles((248, 250.70, 253), np.inf)
    assert below.real < -0.1 < 0.1 < above.real
    assert onset.real == pytest.approx(0, abs=0.02)
    assert onset.imag == pytest.approx(0.45 * 250.70, rel=1e-3)


def test_whirl_turns_into_bounded_whip_at_high_speed():
    (pole,) = whirl_poles([900], 1e-6)
    assert pole.imag == pytest.approx(200, rel=0.02)
    assert abs(pole.real) < 1
