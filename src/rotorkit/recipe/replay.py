"""Read a stored recipe, and run the steps of it that rows have not had."""

from dataclasses import fields, replace

from rotorkit.data.channels import TACHOMETER, Channels
from rotorkit.data.model import Recipe, Step
from rotorkit.data.recordings import Recordings
from rotorkit.data.runs import with_sensors
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.errors import RotorkitError
from rotorkit.recipe.angle_windows import AngleWindows
from rotorkit.recipe.embed import Embed
from rotorkit.recipe.features import Features
from rotorkit.recipe.scalogram import Scalogram
from rotorkit.recipe.step import RecipeStep
from rotorkit.recipe.time_windows import TimeWindows
from rotorkit.recipe.vectors import Vectors

#: The steps that a recipe may hold. A new one is one module and one entry here.
STEPS: tuple[type[RecipeStep], ...] = (
    TimeWindows,
    AngleWindows,
    Features,
    Vectors,
    Scalogram,
    Embed,
)


def typed(step: Step) -> RecipeStep:
    """A stored step, as the class with its name and its parameters."""
    settings = step.parameters | ({"network": step.encoder} if step.encoder else {})
    for kind in STEPS:
        if kind.name == step.name and settings.keys() <= {field.name for field in fields(kind)}:
            return kind(**settings)
    raise RotorkitError(f"the recipe's step {describe((step,))} is not known; upgrade rotorkit")


def replay(rows: AnyRows, recipe: Recipe, channels: Channels) -> Samples:
    """Match ``channels``, then run the steps of ``recipe`` that ``rows`` have not had."""
    if not begins(recipe, rows.recipe):
        raise RotorkitError(
            f"{rows.where}: was made by {describe(rows.recipe)}, and the model needs "
            f"{describe(recipe)}; give the recordings instead, and its own steps are replayed"
        )
    first, *later = map(typed, recipe)
    first.check(rows)
    if isinstance(last := [first, *later][-1], Vectors) and rows.kind != "features":
        rows = with_sensors(rows, channels)  # vectors need the tachometer to the end
        return last.apply(first.apply(rows) if later and not rows.recipe else rows)
    if isinstance(rows, Recordings):
        # Windows cut by angle follow the tachometer, so it stays until they are cut.
        pulses = [c for c in rows.channels if c.role == TACHOMETER and cuts_by_angle(recipe)]
        rows = rows.with_channels((*channels, *pulses))
        features = later[0] if later and isinstance(later[0], Features) else None
        rows = features.with_evidence(rows) if features else rows
        if features and isinstance(first, TimeWindows):
            rows = first.apply(rows, features.feature_set.fewest_revolutions)
        else:
            rows = first.apply(rows)
    rows = rows.with_channels(channels)
    for step in later[len(rows.recipe) - 1 :]:
        rows = step.apply(rows)
    return rows


def begins(recipe: Recipe, start: Recipe) -> bool:
    """Whether rows made by ``start`` can stand in for those of the first steps of ``recipe``."""
    have, want = ([*map(typed, steps)] for steps in (start, recipe))
    if have and len(want) > 1 and isinstance(want[1], Features):  # of windows of any length
        match have[0], want[0]:
            case TimeWindows() as ours, TimeWindows(samples=samples):
                have[0] = replace(ours, samples=samples)
            case AngleWindows() as ours, AngleWindows(revs=revs):
                have[0] = replace(ours, revs=revs)
    return len(have) <= len(want) and all(a.fits(b) for a, b in zip(have, want, strict=False))


def cuts_by_angle(recipe: Recipe) -> bool:
    return any(isinstance(typed(step), AngleWindows) for step in recipe)


def needs_steady_speed(recipe: Recipe) -> bool:
    """Whether orders are read from windows that do not follow the shaft's angle."""
    return any(typed(step).reads_orders for step in recipe) and not cuts_by_angle(recipe)


def describe(recipe: Recipe) -> str:
    """A recipe on one line: ``segment(samples=2000, ...) > features(set=classic, ...)``."""
    settings = (", ".join(f"{k}={v}" for k, v in step.parameters.items()) for step in recipe)
    return " > ".join(f"{step.name}({text})" for step, text in zip(recipe, settings, strict=True))
