"""The few measurements behind a verdict, in an analyst's terms, against the healthy reference."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rotorkit.data.labels import healthy_label
from rotorkit.data.model import Fitted
from rotorkit.dsp.signature import HARMONICS, QUARTER_ORDERS
from rotorkit.learn.interface import Unlabelled
from rotorkit.learn.prototype.prototypes import Prototypes
from rotorkit.learn.prototype.space import feature_names, log_speed
from rotorkit.learn.prototype.views import SMOOTHING_BANDS, columns

_MOST_LINES = 3
_NOTABLE = 1.5  # times the view's usual change between speeds
_FALL = 0.4  # a fall in vibration says less than a rise

_ORDERS = {
    "1X": HARMONICS[:1],
    "2X": HARMONICS[1:2],
    "harmonics": HARMONICS[2:],
    "suborders": QUARTER_ORDERS[:2],
}


class _Finding(NamedTuple):
    view: str
    departure: float
    text: str


def explain(
    fitted: Fitted, inputs: Unlabelled, classes: Sequence[str], verdict: int, *, is_motion: bool
) -> list[str]:
    """Describe one recording's windows, in lines such as ``2X 3.1 mm/s RMS, healthy 0.8``.

    The reference is the nearest healthy prototype at this speed or, if the model has no healthy
    class, the nearest of another class than the ``verdict``. Amplitudes are the root sum of squares
    of all channels: in mm/s if these measure motion in a known unit, and otherwise as ratios.
    """
    model, speed = Prototypes.from_fitted(fitted), log_speed(inputs).mean(keepdims=True)
    space, names = model.space, feature_names(inputs)
    if "plain" in space.views:
        return []
    z = space.project(np.asarray(inputs.x), names).mean(axis=0, keepdims=True)
    healthy = healthy_label(classes)
    eligible = model.y == classes.index(healthy) if healthy else model.y != verdict
    eligible &= ~model.foreign
    nearest = np.where(eligible, model.costs(model.gaps(z, speed), speed)[0], np.inf).argmin()
    both = np.stack([z[0], model.at_speed(speed[0])[nearest]]) + space.centre
    values = {view: both[:, space.part(view)] for view in space.views}
    reference = classes[model.y[nearest]]
    shaft_hz = float(np.exp(speed[0])) / 60 if is_motion else None
    findings = [*_orders(values, shaft_hz, reference), *_broadband(values, names, reference)]

    usual = dict(zip(space.views, np.sqrt(model.change), strict=True))
    relevance = dict(zip(space.views, model.votes / model.votes.sum() / model.breadth, strict=True))
    size = {f: _strength(f.departure) / usual[f.view] for f in findings}
    ranked = sorted(findings, key=lambda f: -size[f] * (1 + relevance[f.view]))
    notable = [f for f in ranked if size[f] > _NOTABLE][:_MOST_LINES]
    if not notable:
        notable = findings[:2] if classes[verdict] == healthy else ranked[:2]
    return [finding.text for finding in notable]


def _strength(departure: np.ndarray | float) -> np.ndarray:
    return np.maximum(departure, -_FALL * departure)


def _largest(pair: np.ndarray) -> tuple[int, float]:
    """Where a measurement (row 0) departs most from its reference (row 1), and by how much."""
    departures = pair[0] - pair[1]
    at = int(_strength(departures).argmax())
    return at, float(departures[at])


def _figures(value: float) -> str:
    return np.format_float_positional(value, precision=2, fractional=False, trim="-")


def _orders(values: dict[str, np.ndarray], shaft_hz: float | None, name: str) -> Iterator[_Finding]:
    for view, orders in _ORDERS.items():
        at, departure = _largest(values[view])
        text = f"{_figures(np.exp(departure))} times {name}"
        if shaft_hz:
            ours, theirs = 1000 * np.exp(values[view][:, at]) / (2 * np.pi * shaft_hz * orders[at])
            text = f"{_figures(ours)} mm/s RMS, {name} {_figures(theirs)}"
        yield _Finding(view, departure, f"{orders[at]:g}X {text}")


def _broadband(
    values: dict[str, np.ndarray], names: tuple[str, ...], name: str
) -> Iterator[_Finding]:
    at, departure = _largest(values["level"] + values["shape"])
    hz = (
        names[columns(names, "band")[0, at * SMOOTHING_BANDS]].rpartition(".")[2].removesuffix("Hz")
    )
    yield _Finding(
        "level", departure, f"noise near {hz} Hz {_figures(np.exp(departure))} times {name}"
    )

    depth = values["envelope"].reshape(2, -1, len(QUARTER_ORDERS)).mean(axis=1)
    at, departure = _largest(depth)
    ours, theirs = np.maximum(depth[:, at], 0)
    text = f"envelope at {QUARTER_ORDERS[at]:g}X modulated {ours:.0%}, {name} {theirs:.0%}"
    yield _Finding("envelope", departure, text)

    kurtosis = values["kurtosis"].mean(axis=1)
    ours, theirs = map(_figures, np.exp(kurtosis))
    yield _Finding(
        "kurtosis", kurtosis[0] - kurtosis[1], f"envelope kurtosis {ours}, {name} {theirs}"
    )
