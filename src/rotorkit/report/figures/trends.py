"""Levels and verdicts over time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rotorkit.data.model import Document
from rotorkit.data.samples import AnyRows
from rotorkit.diagnosis import zones
from rotorkit.report.figures import canvas, traces
from rotorkit.report.figures.canvas import COLOURS, GREY, literal
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.traces import Trace, unit_text
from rotorkit.report.verdict_tables import verdicts

_MOST_POINTS = 400
_ZONE_COLOURS = (COLOURS[2], COLOURS[4], COLOURS[3], COLOURS[1])


def _moment(text: str) -> np.datetime64:
    moment = datetime.fromisoformat(text)
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


def _timeline(times: Sequence[Any], otherwise: str) -> tuple[np.ndarray, str]:
    """Positions from a ``time`` column of numbers or ISO dates, or else 1, 2, 3, and their name."""
    if all(isinstance(time, int | float) and np.isfinite(time) for time in times):
        return np.array(times), "time"
    try:
        zoned = datetime.fromisoformat(times[0]).tzinfo
        return np.array([*map(_moment, times)]), "time (UTC)" if zoned else "time"
    except (TypeError, ValueError):
        return np.arange(1, len(times) + 1), otherwise


def _label_time(axes: Axes, positions: np.ndarray, name: str) -> None:
    axes.set_xlabel(name)
    if positions.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _series(axes: Axes, x: np.ndarray, y: np.ndarray, names: np.ndarray) -> dict[str, Any]:
    """Points by name, joined in the order of ``x``. Returns the handles for a legend."""
    order = np.argsort(x, kind="stable")
    axes.plot(x[order], y[order], color=GREY, linewidth=0.6)
    return {
        name: axes.plot(x[names == name], y[names == name], linestyle="", **canvas.points(i))[0]
        for i, name in enumerate(dict.fromkeys(names))
    }


def levels(rows: AnyRows, options: PlotOptions) -> Figure:
    """The RMS of each row about its mean; of a single row, that of slices along it."""
    asked, channels = traces.asked_rows(rows, options), traces.shown_channels(rows, options)
    meta = rows.meta.take(asked)
    if len(asked) > 1:
        pieces = (Trace.of(rows, row, options).pieces() for row in asked)
        rms = np.sqrt([np.mean([piece.var(axis=1) for piece in own], axis=0) for own in pieces])
        dated = "time" in meta and rows.kind == "recordings"
        x, name = _timeline(meta["time"].tolist() if dated else [None] * len(asked), "row")
        x, labels = asked + 1 if name == "row" else x, meta["label"]
    else:
        trace = Trace.of(rows, asked[0], options)
        length = min(max(trace.turns(4, 0.1), len(trace) // _MOST_POINTS), traces.LONGEST_PIECE)
        count = min(_MOST_POINTS, len(trace) // length)
        rms = np.array([piece.std(axis=1) for piece in trace.pieces(length, count)])
        middles = np.linspace(trace.start, trace.stop - length, count) + length / 2
        x, name, labels = middles / trace.rate_hz, "time (s)", meta["label"].repeat(count)
    title = traces.heading("Trend", rows)
    figure, axes = canvas.panels(title, len(channels), 1, (8, 2.4), sharex=True)
    for panel, channel in zip(axes.flat, channels, strict=True):
        handles = _series(panel, x, rms[:, channel], labels)
        panel.set_title(literal(rows.channels[channel].name))
        panel.set_ylabel(f"{unit_text(rows.channels[channel])}, RMS")
        panel.set_ylim(0, 1.1 * np.nan_to_num(rms[:, channel]).max() or 1)
    _label_time(axes[-1, 0], x, name)
    if any(handles):
        canvas.legend(axes[0, 0], {label or "no label": h for label, h in handles.items()})
    return figure


def _shade_zones(axes: Axes, machine: str, top: float) -> None:
    edges = [0, *zones.BOUNDARIES_MM_S[machine]]
    top = max(top, 1.25 * edges[-1])
    for name, low, high, colour in zip(
        zones.ZONES, edges, [*edges[1:], top], _ZONE_COLOURS, strict=True
    ):
        axes.axhspan(low, high, color=colour, alpha=0.15, linewidth=0)
        axes.text(1.01, (low + high) / 2, name, transform=axes.get_yaxis_transform(), va="center")
    axes.set(ylim=(0, top), title=f"ISO 20816-3 zones for {machine}")


def verdict_trend(predictions: Sequence[Document], options: PlotOptions) -> Figure:
    """Each verdict, its probability and its velocity, in the order of time."""
    found = verdicts(predictions, options.machine)
    x, name = _timeline([verdict.time for verdict in found], "recording")
    said = np.array([verdict.prediction for verdict in found], object)
    names = list(dict.fromkeys(said))
    probability, velocity = (
        np.array([getattr(verdict, key) for verdict in found], float)
        for key in ("probability", "velocity_rms_mm_s")
    )
    heights = [max(1, 0.16 * len(names)), 1, 1.6][: 2 + int(np.isfinite(velocity).any())]
    title = canvas.marked("Verdicts", sorted({mark for v in found for mark in v.marks}))
    size = (8, 1.4 * float(np.mean(heights)))
    figure, axes = canvas.panels(title, len(heights), 1, size, sharex=True, height_ratios=heights)
    top, middle, *bottom = axes.flat
    _series(top, x, np.array([*map(names.index, said)]), said)
    top.set_yticks(range(len(names)), [literal(label, 30) for label in names])
    top.set_ylim(-0.5, len(names) - 0.5)
    _series(middle, x, probability, said)
    middle.set(ylim=(0, 1.08), ylabel="probability")
    for panel in bottom:
        _series(panel, x, velocity, said)
        panel.set(ylim=(0, 1.1 * np.nanmax(velocity) or 1), ylabel="velocity (mm/s, RMS)")
        if options.machine:
            _shade_zones(panel, options.machine, panel.get_ylim()[1])
    _label_time(axes[-1, 0], x, name)
    return figure
