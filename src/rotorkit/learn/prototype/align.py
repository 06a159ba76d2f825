"""``align``: give the default model prototypes at the target's speeds, without labels."""

from dataclasses import replace

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.data.table import members
from rotorkit.feedback import note
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.learn.operating_points import operating_points
from rotorkit.learn.prototype.conditions import Conditions, conditions, with_labelled
from rotorkit.learn.prototype.matching import Problem
from rotorkit.learn.prototype.novelty import foreign_conditions
from rotorkit.learn.prototype.prototypes import (
    USUAL_SPEED_STEP,
    Prototypes,
    remount_variance,
    speed_slope,
)
from rotorkit.learn.prototype.space import denoised

_SPEED_GAP, _SPEED_SPAN = 0.1, 0.35
_LEAST_STEP = 0.5  # a new load or mounting moves a machine even at the same speed


def adapt(fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
    """Add prototypes at each of the target's speeds, nearest to those already known first."""
    model, rng = Prototypes.from_fitted(fitted), np.random.default_rng(options.seed)
    found = conditions(model.space, target, np.full(len(target), -1), model.scatter)
    if given := options.labelled:
        known = conditions(model.space, given.inputs, given.y, model.scatter)
        found = with_labelled(model.space, found, known)
    model = replace(model, scatter=found.scatter)
    groups = [found.take(rows) for rows in _speed_groups(found.log_rpm)]
    for group in sorted(groups, key=lambda g: np.abs(g.log_rpm.mean() - model.log_rpm).min()):
        model = _extended(model, group, rng)
    slope = speed_slope(model.space, model.points, model.log_rpm, model.y)
    return replace(model, slope=slope).to_fitted()


def _speed_groups(log_rpm: np.ndarray) -> list[np.ndarray]:
    """Rows whose speeds are near enough to share an offset."""
    runs = members(operating_points(np.exp(log_rpm), _SPEED_GAP))
    return [r[at] for r in runs for at in members((log_rpm[r] - log_rpm[r].min()) // _SPEED_SPAN)]


def _peer_gaps(
    model: Prototypes, found: Conditions, target: np.ndarray, remount: np.ndarray
) -> np.ndarray:
    """Gaps between the target's conditions, beyond what noise and remounting explain."""
    pairs = 1 / (1 / found.windows[:, None] + 1 / found.windows)
    gaps = denoised(model.space.gaps(target, target), pairs, found.scatter)
    gaps = np.maximum(gaps - 2 * remount.astype(np.float32), 0)
    gaps[np.diag_indices(len(target))] = np.inf
    return gaps


def _extended(model: Prototypes, found: Conditions, rng: np.random.Generator) -> Prototypes:
    """``model`` with these conditions as prototypes, beside its own carried to their speed."""
    space, speed = model.space, float(np.median(found.log_rpm))
    reach = model.in_reach(np.array([speed]), among=~model.foreign, stretch=1)[0] & ~model.foreign
    near = model.take(np.flatnonzero(reach))
    source, y = near.at_speed(speed), near.y
    target = found.points + np.outer(speed - found.log_rpm, model.slope)
    step = np.abs(speed - near.log_rpm).mean() / USUAL_SPEED_STEP
    drift = (space.assumed("drift") * max(step, _LEAST_STEP)) ** 2
    remount = remount_variance(space, source, y)
    apart = _peer_gaps(model, found, target, remount)
    problem = Problem(space, source, y, near.windows, model.scatter, target, found.y, apart, drift)
    match = problem.best(model.votes)
    moved, variance = problem.moved(match.shift), match.shift.variance
    shares = problem.shares(match, model.votes, float(model.sharpness), rng)

    # Where every mounting is a new one, all of a class's prototypes stand for the same thing.
    claim = y[match.prototype] if remount.any() else match.prototype
    foreign = foreign_conditions(model, target, moved, claim, step) & (found.y < 0)
    if foreign.any():
        note(
            f"{foreign.sum()} of the target's {len(foreign)} conditions fit no known class; "
            "recordings like them will be called unknown"
        )
    if near.guessed.any():  # these stand for all of the source, so adapting again adds no more
        moved, near = moved[near.guessed], near.take(np.flatnonzero(near.guessed))
    guessed = np.arange(len(target) + len(moved)) >= len(target)
    variance = variance * (1 + drift / (variance + drift * len(target)))
    superseded = reach & model.guessed & (np.abs(model.log_rpm - speed) < _SPEED_GAP)
    kept = model.take(np.flatnonzero(~superseded))
    return replace(
        kept,
        points=np.r_[kept.points, found.points, moved],
        log_rpm=np.r_[kept.log_rpm, found.log_rpm, np.full(len(moved), speed)],
        windows=np.r_[kept.windows, found.windows, near.windows],
        shares=np.r_[kept.shares, shares, near.shares],
        guessed=np.r_[kept.guessed, guessed],
        foreign=np.r_[kept.foreign, foreign, near.foreign],
        variance=np.r_[kept.variance, np.tile(variance, (len(guessed), 1))],
    )
