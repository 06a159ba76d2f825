"""Bring rows of any earlier stage to a model's input, by the model's own recipe."""

from importlib import import_module
from typing import Any

from rotorkit.data.channels import TACHOMETER, Channels
from rotorkit.data.model import Recipe, Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError
from rotorkit.steps import features, segment
from rotorkit.steps.windows import same_rate

#: Steps that a recipe may hold. Each is the function ``replay`` of the module with its name.
STEPS = ("segment", "features", "scalogram", "embed")


def replay(rows: AnyRows, recipe: Recipe, channels: Channels) -> Samples:
    """Match ``channels``, then run the steps of ``recipe`` that ``rows`` have not had."""
    _check_prefix(rows, recipe)
    rows = rows.with_channels(channels + _tachometers(rows, recipe))
    if isinstance(rows, Samples):
        segment.need_bandwidth(rows, recipe[0])
    if isinstance(rows, Recordings) and _is_measured(recipe) and "samples" in recipe[0].parameters:
        rows = features.from_recordings(rows, *recipe[:2])
    done: Any = rows
    for step in recipe[len(rows.recipe) :]:
        if step.name not in STEPS:
            raise RotorkitError(f"the recipe's step {step.name!r} is not known; upgrade rotorkit")
        done = (
            import_module(f"rotorkit.steps.{step.name}").replay(done, step).with_channels(channels)
        )
    return done


def _tachometers(rows: AnyRows, recipe: Recipe) -> Channels:
    """Windows cut by angle follow the tachometer, so it stays until they are cut."""
    by_angle = isinstance(rows, Recordings) and "samples_per_rev" in recipe[0].parameters
    return tuple(c for c in rows.channels if by_angle and c.role == TACHOMETER)


def _is_measured(recipe: Recipe) -> bool:
    return [step.name for step in recipe[:2]] == ["segment", "features"]


def _equivalent(have: Step, want: Step, any_length: bool) -> bool:
    """Whether two steps give rows of one form. Bandwidth is checked row by row."""
    ours, theirs = have.parameters, want.parameters
    if have.name != want.name or ours.keys() != theirs.keys():
        return False
    if "rate_hz" in ours and not same_rate(ours["rate_hz"], theirs["rate_hz"]):
        return False
    free = {"rate_hz", "overlap", "bandwidth_hz", *(("samples", "revs") if any_length else ())}
    return all(ours[key] == theirs[key] for key in ours.keys() - free)


def describe(recipe: Recipe) -> str:
    """A recipe on one line: ``segment(samples=2000, ...) > features(set=classic, ...)``."""
    settings = (", ".join(f"{k}={v}" for k, v in step.parameters.items()) for step in recipe)
    return " > ".join(f"{step.name}({text})" for step, text in zip(recipe, settings, strict=True))


def begins(recipe: Recipe, start: Recipe) -> bool:
    """Whether rows made by ``start`` can stand in for those of the first steps of ``recipe``."""
    pairs = zip(start, recipe, strict=False)
    any_length = _is_measured(recipe)
    return len(start) <= len(recipe) and all(_equivalent(a, b, any_length) for a, b in pairs)


def _check_prefix(rows: AnyRows, recipe: Recipe) -> None:
    if not begins(recipe, rows.recipe):
        raise RotorkitError(
            f"{rows.where}: was made by {describe(rows.recipe)}, and the model needs "
            f"{describe(recipe)}; give the recordings instead, and its own steps are replayed"
        )
