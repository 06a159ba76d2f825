"""Bode and polar plots of run-ups, drawn as API 684 and Bently Nevada draw them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from rotorkit.data.channels import VIBRATION, Channels
from rotorkit.data.checks import need_finite
from rotorkit.data.probes import declared_pair
from rotorkit.data.runs import NO_MARK, keyed, slow_rolls, with_sensors
from rotorkit.data.samples import AnyRows
from rotorkit.dsp.response import Resonance, Response, resonances
from rotorkit.dsp.vectors import Turning, phase_lag_deg
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.report.figures import canvas, traces
from rotorkit.report.figures.canvas import GREY, literal
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.traces import Trace, unit_text

_FEWEST_SPEEDS = 3
_LEG = 1.2  # the least ratio of speeds that makes a run-up or a coast-down by itself
_CLEAR = 3  # standard errors that a vector must reach for its phase to be drawn
_SPEED_LABELS = 7


@dataclass(frozen=True, eq=False)
class _Curve:
    """One run: its name, its vectors for the channels shown, and how it is drawn."""

    name: str
    response: Response
    keyed: bool
    style: dict[str, Any]


def _legs(trace: Trace) -> dict[str, Turning]:
    """A recording that goes up and down again is two runs, which lag in opposite directions."""
    whole = trace.turning()
    track = whole.track(np.ones(1))
    if not len(track) or track.rpm.max() < _LEG * max(track.rpm[0], track.rpm[-1]):
        return {"": whole}
    top = trace.start + round(track.stop_s[np.argmax(track.rpm)] * trace.rate_hz)
    up, down = replace(trace, stop=top), replace(trace, start=top)
    return {"up": up.turning(), "down": down.turning()}


def _runs(
    rows: AnyRows, channels: Channels, options: PlotOptions, prefix: str = ""
) -> list[_Curve]:
    rows = with_sensors(rows, channels)
    curves, highest = [], max(options.orders, default=2)
    for run in traces.shown_runs(rows, options, _FEWEST_SPEEDS):
        need_finite(rows.take(run))
        each = [Trace.of(rows, row, options) for row in run]
        if len(run) == 1:
            legs = {leg: [turning] for leg, turning in _legs(each[0]).items()}
            name, style = traces.row_title(rows.meta, run[0], rpm=0), {}
        else:
            legs = {"": [trace.turning() for trace in each]}
            name, style = rows.meta["label"][run[0]] or f"{len(run)} recordings", {"marker": "."}
        for leg, turnings in legs.items():
            title = ", ".join(filter(None, [prefix or name, leg]))
            response = Response.of(turnings, highest)
            curves.append(_Curve(title, response, bool(keyed(rows)[run].all()), style))
    if not (curves := [curve for curve in curves if len(curve.response) >= _FEWEST_SPEEDS]):
        raise RotorkitError(
            f"{rows.where}: holds no run through several speeds; give a run-up with a tachometer, "
            f"or recordings of one label at {_FEWEST_SPEEDS} or more speeds"
        )
    return curves


def _curves(rows: AnyRows, options: PlotOptions) -> tuple[Channels, list[_Curve]]:
    """The channels shown, and the runs to draw, after the baseline's if there is one."""
    channels = tuple(rows.channels[i] for i in traces.shown_channels(rows, options))
    if any(channel.role != VIBRATION for channel in channels):
        raise UsageError("a tachometer has no vectors; give `channels=` vibration channels")
    curves = [
        replace(curve, style=curve.style | canvas.line(i))
        for i, curve in enumerate(_runs(rows, channels, options))
    ]
    if options.baseline is not None:
        healthy = _runs(options.baseline, channels, PlotOptions(orders=options.orders), "baseline")
        grey = {"color": GREY, "linestyle": "--", "linewidth": 1}
        curves[:0] = [replace(curve, style=curve.style | grey) for curve in healthy]
    if options.slow_roll_rpm:
        _need_marks(rows, curves)
        runouts = slow_rolls([curve.response for curve in curves], options.slow_roll_rpm)
        pairs = zip(curves, runouts, strict=True)
        curves = [replace(curve, response=curve.response.less(own)) for curve, own in pairs]
    return channels, curves


def _need_marks(rows: AnyRows, curves: list[_Curve]) -> None:
    for curve in curves:
        if not curve.keyed:
            raise RotorkitError(f"{rows.where}: {curve.name} {NO_MARK}")


def _heading(what: str, rows: AnyRows, options: PlotOptions) -> str:
    less = f", less the slow roll to {options.slow_roll_rpm:g} rpm" if options.slow_roll_rpm else ""
    return traces.heading(what + less, rows)


def _finish(figure: Figure, axes: Axes, curves: list[_Curve]) -> None:
    named = {literal(c.name, 44): line for c, line in zip(curves, axes.get_lines(), strict=False)}
    figure.legend(named.values(), named, loc="outside lower center", ncols=min(len(named), 3))


def _order(curve: _Curve, channel: int, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The vectors of one order and channel, and their noise."""
    return curve.response.vectors[:, channel, order - 1], curve.response.noise[
        :, channel, order - 1
    ]


def _peaks(curve: _Curve, channel: int, order: int) -> list[Resonance]:
    """The three tallest resonances. Above 1X, ripple under 1% of the 1X peak is not one."""
    vectors, noise = _order(curve, channel, order)
    floor = 0.002 * np.nanmax(np.abs(_order(curve, channel, 1)[0]), initial=0)
    found = resonances(curve.response.rpm, np.abs(vectors), np.maximum(noise, floor))
    return sorted(found, key=lambda peak: -peak.amplitude)[:3]


def _draw_amplitude(axes: Axes, curves: list[_Curve], channel: int, order: int, log: bool) -> None:
    for curve in curves:
        axes.plot(curve.response.rpm, np.abs(_order(curve, channel, order)[0]), **curve.style)
    low, high = axes.get_xlim()
    listed = []
    for curve in curves:
        for peak in sorted(_peaks(curve, channel, order), key=lambda peak: peak.rpm):
            axes.plot(peak.rpm, peak.amplitude, "v", color=curve.style["color"], markersize=5)
            factor = f", AF {peak.amplification:.1f}" if peak.amplification > 0 else ""
            listed.append((peak, f"{peak.rpm:.0f} rpm{factor}", curve.style["color"]))
    tallest = max((peak for peak, _, _ in listed), key=lambda peak: peak.amplitude, default=None)
    left = tallest is None or tallest.rpm > (low + high) / 2
    for i, (_, text, colour) in enumerate(listed[:8]):
        place: dict[str, Any] = {"xy": (0.02 if left else 0.98, 1), "xytext": (0, -3 - 10 * i)}
        axes.annotate(
            f"▼ {text}",
            **place,
            xycoords="axes fraction",
            textcoords="offset points",
            ha="left" if left else "right",
            va="top",
            color=colour,
            fontsize=8,
        )
    if log:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)


def _draw_phase(axes: Axes, curves: list[_Curve], channel: int, order: int) -> None:
    """The lag grows downwards, and is unwrapped. The ticks read 0 to 360."""
    middle = None
    for curve in curves:
        vectors, noise = _order(curve, channel, order)
        clear = np.abs(vectors) > _CLEAR * noise
        if curve.keyed and clear.any():
            lag = np.full(len(vectors), np.nan)
            lag[clear] = np.unwrap(phase_lag_deg(vectors[clear]), period=360)
            own = np.average(lag[clear], weights=np.abs(vectors[clear]))
            middle = own if middle is None else middle
            axes.plot(curve.response.rpm, lag - 360 * round((own - middle) / 360), **curve.style)
    low, high = axes.get_ylim()
    spare = max(0, 270 - (high - low)) / 2
    axes.set_ylim(high + spare, low - spare)
    axes.yaxis.set_major_locator(MultipleLocator(90 * max(1, round((high - low) / 400))))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda lag, _: f"{lag % 360:.0f}"))


def bode(rows: AnyRows, options: PlotOptions) -> Figure:
    """Phase lag above amplitude, against speed, with each resonance and its amplification."""
    channels, curves = _curves(rows, options)
    orders, phased = options.orders or (1, 2), any(curve.keyed for curve in curves)
    if not all(curve.keyed for curve in curves):
        note("a run without a once-a-turn mark has no absolute phase; showing its amplitude")
    heights = [0.65, 1][not phased :] * len(orders)
    size = (8 if len(channels) == 1 else 5, 1.75 if phased else 2.6)
    title, layout = _heading("Bode plot", rows, options), {"height_ratios": heights}
    figure, axes = canvas.panels(title, len(heights), len(channels), size, sharex=True, **layout)
    for i, channel in enumerate(channels):
        for order, panels in zip(orders, axes[:, i].reshape(len(orders), -1), strict=True):
            _draw_amplitude(panels[-1], curves, i, order, options.log)
            panels[-1].set_ylabel(f"{unit_text(channel)}, peak")
            panels[0].set_title(literal(f"{channel.name}, {order}X"))
            if phased:
                _draw_phase(panels[0], curves, i, order)
                panels[0].set_ylabel("phase lag (°)")
        axes[-1, i].set_xlabel("speed (rpm)")
    _finish(figure, axes[-1, 0], curves)
    return figure


def _draw_polar(axes: Any, curves: list[_Curve], channel: int, order: int) -> None:
    paths = [_order(curve, channel, order)[0] for curve in curves]
    reach = 1.15 * np.nanmax(np.abs(np.concatenate(paths)), initial=0) or 1
    for curve, path in zip(curves, paths, strict=True):
        axes.plot(np.unwrap(-np.angle(np.nan_to_num(path))), np.abs(path), **curve.style)
    labelled = np.empty(0, complex)
    for curve, path in reversed(list(zip(curves, paths, strict=True))):
        rpm, colour = curve.response.rpm, curve.style["color"]
        peaks = np.searchsorted(rpm, [peak.rpm for peak in _peaks(curve, channel, order)])
        for at in [*peaks, 0, len(rpm) - 1, *range(len(rpm))]:
            if np.abs(labelled - path[at]).min(initial=np.inf) > 2.4 * reach / _SPEED_LABELS:
                labelled = np.append(labelled, path[at])
                place = (-np.angle(path[at]), abs(path[at]))
                axes.plot(*place, "v" if at in peaks else "o", color=colour, markersize=4)
                offset = {"xytext": (4, 3), "textcoords": "offset points"}
                axes.annotate(f"{rpm[at]:.0f}", place, **offset, color=colour, fontsize=7)
    axes.set_ylim(0, reach)
    axes.yaxis.set_major_locator(MaxNLocator(4, prune="lower"))
    axes.set_thetagrids(range(0, 360, 90))
    axes.tick_params(axis="y", labelsize=7, labelcolor=GREY)


def polar(rows: AnyRows, options: PlotOptions) -> Figure:
    """Each vector's path, with 0° at its probe and the lag growing against the rotation."""
    channels, curves = _curves(rows, options)
    _need_marks(rows, curves)
    orders = options.orders or (1, 2)
    pair = declared_pair(rows.channels, rows.meta.row(traces.asked_rows(rows, options)[0]))
    clockwise = bool(pair and pair.turns_clockwise)
    angles = dict(zip("xy", pair.angles_deg, strict=True)) if pair else {}
    title, kind = _heading("Polar plot", rows, options), {"projection": "polar"}
    figure, axes = canvas.panels(title, len(orders), len(channels), (4.4, 4.2), subplot_kw=kind)
    for (row, i), panel in np.ndenumerate(axes):
        panel.set_theta_offset(np.radians(angles.get(channels[i].axis, 90)))
        panel.set_theta_direction(1 if clockwise else -1)
        _draw_polar(panel, curves, i, orders[row])
        unit = unit_text(channels[i])
        text = f"{channels[i].name}, {orders[row]}X: {unit} peak and phase lag, by rpm"
        panel.set_title(literal(text, 50), y=1.07)
        canvas.rotation_arrow(panel, clockwise)
    _finish(figure, axes[0, 0], curves)
    return figure
