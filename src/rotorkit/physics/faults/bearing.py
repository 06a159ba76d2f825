"""A pit in a ball bearing, which strikes the housing. The severity is its size in mm."""

from typing import NamedTuple

import numpy as np

from rotorkit.physics.bearings import bearing_orders
from rotorkit.physics.rig import Bearings
from rotorkit.physics.scene import REFERENCE_RAD_S, Effect, Scene

_SLIP = 0.01  # standard deviation of the interval between impacts
_SCATTER = 0.1  # and of their strength
_TAPS = np.arange(-11, 13)


class DefectOrders(NamedTuple):
    """Events per turn of the shaft."""

    cage: float
    outer: float
    inner: float
    ball: float


def defect_orders(bearings: Bearings) -> DefectOrders:
    """FTF, BPFO, BPFI, and twice BSF, since a pitted ball strikes both races in each spin."""
    orders = bearing_orders(bearings.balls, bearings.ball_to_pitch_diameter)
    return DefectOrders(orders.ftf, orders.bpfo, orders.bpfi, 2 * orders.bsf)


def outer_race(scene: Scene, size_mm: float) -> Effect:
    """The pit stays in the load zone."""
    return _impacts(scene, size_mm, defect_orders(scene.rig.bearings).outer, 0)


def inner_race(scene: Scene, size_mm: float) -> Effect:
    """The pit passes through the load zone once a turn."""
    return _impacts(scene, size_mm, defect_orders(scene.rig.bearings).inner, 1)


def ball(scene: Scene, size_mm: float) -> Effect:
    """The pit passes through the load zone with the cage."""
    orders = defect_orders(scene.rig.bearings)
    return _impacts(scene, size_mm, orders.ball, orders.cage)


def _impacts(scene: Scene, size_mm: float, order: float, load_order: float) -> Effect:
    """Impulses in proportion to size, speed and load, each placed between samples by a sinc."""
    timeline, spin, rng = scene.timeline, scene.spin, scene.rng

    def force_n(_: np.ndarray) -> np.ndarray:
        turns = spin.turns[timeline.settle_steps :]
        count = int((turns[-1] - turns[0]) * order)
        at = turns[0] + (np.cumsum(rng.normal(1, _SLIP, count)) - rng.random()) / order
        at = at[(at > turns[0]) & (at < turns[-1])]
        steps = np.interp(at, turns, np.arange(len(turns)))
        load = 0.6 + 0.4 * np.cos(2 * np.pi * (at + rng.random()) * load_order)
        speed = spin.speed_rad_s[timeline.settle_steps + steps.astype(int)] / REFERENCE_RAD_S
        impulses = size_mm * scene.rig.bearings.impulse_n_s_per_mm * speed * load
        impulses *= rng.lognormal(0, _SCATTER, len(at))
        position = steps[:, None] * timeline.window_samples / timeline.window_steps
        samples = position.astype(int) + _TAPS
        offset = samples - position
        pulses = impulses[:, None] * np.sinc(offset) * np.sinc(offset / _TAPS[-1])
        length = timeline.window_samples
        return timeline.rate_hz * np.bincount(samples.ravel() % length, pulses.ravel(), length)

    return Effect(housing_n=force_n)
