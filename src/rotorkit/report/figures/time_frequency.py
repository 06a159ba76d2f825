"""Waterfalls over speed, and scalograms."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from rotorkit.data.recordings import nominal_rpm
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import members
from rotorkit.dsp.scalogram import column_means, scalogram
from rotorkit.dsp.spectra import amplitude_spectrum
from rotorkit.dsp.wavelets import centre_frequencies
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.report.figures import canvas, traces
from rotorkit.report.figures.canvas import COLOURS, GREY, literal
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.traces import Trace, unit_text

_MOST_LINES = 40
_LEAST_SPEED_RANGE = 1.05
_ORDERS_SHOWN = 5
_REVOLUTIONS = 16
_WIDTH = 400
_COLOUR_RANGE = 1e3


def _at_speeds(
    rows: AnyRows, own: np.ndarray, options: PlotOptions
) -> list[tuple[float, float, np.ndarray]]:
    """Speed, rate and samples: of one row for each speed, or else of slices of a run-up."""
    speeds, first = np.unique(np.nan_to_num(nominal_rpm(rows.meta)[own]), return_index=True)
    chosen = own[first[speeds > 0]]
    if len(chosen) > 1 and speeds[-1] > _LEAST_SPEED_RANGE * speeds[speeds > 0][0]:
        each = (Trace.of(rows, row, options) for row in chosen[:: -(-len(chosen) // _MOST_LINES)])
        return [
            (60 * t.shaft_hz, t.rate_hz, next(t.pieces(t.turns(_REVOLUTIONS, 1)))) for t in each
        ]
    trace, found = Trace.of(rows, own[0], options), []
    for piece in trace.pieces(trace.turns(_REVOLUTIONS, 0.5), _MOST_LINES):
        if (turned := trace.revolutions(piece)) is not None:
            rpm = 60 * np.ptp(turned) * trace.rate_hz / (len(turned) - 1)
            found.append((rpm, trace.rate_hz, piece))
    found.sort(key=lambda slice_: slice_[0])
    return found if found and found[-1][0] > _LEAST_SPEED_RANGE * found[0][0] else []


def _cascade(
    axes: Axes,
    slices: list[tuple[float, float, np.ndarray]],
    channel: int,
    unit: str,
    options: PlotOptions,
) -> None:
    rpms = np.array([rpm for rpm, _, _ in slices])
    top_hz = options.up_to or (_ORDERS_SHOWN + 0.5) * rpms[-1] / 60
    lines = []
    for _, rate_hz, piece in slices:
        frequency_hz, amplitude = amplitude_spectrum(piece[channel], rate_hz)
        lines.append((frequency_hz[frequency_hz <= top_hz], amplitude[frequency_hz <= top_hz]))
    tallest = max(np.nan_to_num(amplitude).max() for _, amplitude in lines) or 1.0
    height = np.ptp(rpms) * max(0.2, 0.9 / (len(rpms) - 1))
    for rpm, (frequency_hz, amplitude) in zip(rpms, lines, strict=True):
        axes.plot(frequency_hz, rpm + amplitude * height / tallest, color=COLOURS[0], linewidth=0.7)
    span = np.array([rpms[0] - 0.1 * height, rpms[-1] + 1.15 * height])
    for order in range(1, _ORDERS_SHOWN + 1):
        axes.plot(order * span / 60, span, ":", color=COLOURS[1], linewidth=0.7, zorder=1)
        end_rpm = min(span[1], 60 * top_hz / order)
        if end_rpm > rpms[0]:
            axes.text(order * end_rpm / 60, end_rpm, f"{order}X ", ha="right", va="top", fontsize=7)
    axes.set(xlim=(0, top_hz), ylim=span, xlabel="frequency (Hz)", ylabel="speed (rpm)")
    scale = axes.secondary_yaxis("right")
    scale.set_yticks([rpms[0], rpms[0] + height], ["0", f"{tallest:.3g}"])
    scale.spines["right"].set(bounds=(rpms[0], rpms[0] + height), visible=True, color=GREY)
    scale.set_ylabel(f"{unit}, peak", loc="bottom")
    axes.grid(False)


def waterfalls(rows: AnyRows, options: PlotOptions) -> Figure:
    """Spectra stacked by speed, for each label."""
    asked = traces.asked_rows(rows, options)
    labels = [asked[own] for own in members(rows.meta.take(asked).codes("label"))]
    found = {rows.meta["label"][own[0]]: _at_speeds(rows, own, options) for own in labels[:6]}
    found = {label: slices for label, slices in found.items() if slices}
    if not found:
        raise RotorkitError(
            f"{rows.where}: holds one speed for each label, or none; a waterfall needs recordings "
            "at several speeds, or a run-up with a tachometer"
        )
    if len(found) < len(labels):
        note(f"showing {len(found)} of {len(labels)} labels; choose others with `select`")
    channels = traces.shown_channels(rows, options, max(1, 4 // len(found)))
    traces.check_panels(list(found), channels)
    cells = [(label, channel) for label in found for channel in channels]
    figure, axes = canvas.tiles(traces.heading("Waterfall", rows), len(cells), (6, 4.2), 2)
    for panel, (label, channel) in zip(axes, cells, strict=True):
        _cascade(panel, found[label], channel, unit_text(rows.channels[channel]), options)
        panel.set_title(literal(", ".join(filter(None, [label, rows.channels[channel].name]))))
    return figure


@dataclass(frozen=True)
class _Picture:
    """Magnitudes (channels, scales, columns), between two times and at ``centres``."""

    magnitude: np.ndarray
    centres: np.ndarray
    span: tuple[float, float]
    by_order: bool = False


def _stored(rows: Samples, row: int, channels: list[int]) -> _Picture:
    meta, by_order = rows.meta.row(row), "order" in rows.axes
    magnitude = rows.x[row][channels]
    if magnitude.shape[-1] > 2 * _WIDTH:
        magnitude = column_means(magnitude, _WIDTH)
    length = meta["samples"] / meta["rate_hz"] * (meta["rpm"] / 60 if by_order else 1)
    return _Picture(
        magnitude, rows.axes["order" if by_order else "frequency_hz"], (0, length), by_order
    )


def _computed(trace: Trace, channels: list[int], options: PlotOptions) -> _Picture:
    signal = trace.read(
        0, traces.LONGEST_PIECE if options.seconds else trace.turns(_REVOLUTIONS, 1)
    )
    length = signal.shape[-1]
    centres = centre_frequencies(length)
    if len(centres) < 2:
        raise RotorkitError(f"{trace.rows.where}: {length} samples are too few for a scalogram")
    magnitude = scalogram(signal[channels], centres, width=min(_WIDTH, length))
    span = (trace.start / trace.rate_hz, (trace.start + length) / trace.rate_hz)
    return _Picture(magnitude, centres * trace.rate_hz, span)


def scalograms(rows: AnyRows, options: PlotOptions) -> Figure:
    """Wavelet magnitudes, on one colour scale for each channel, so that levels can be compared."""
    shown = traces.shown_rows(rows, options)
    channels = traces.shown_channels(rows, options, max(1, min(4, 12 // len(shown))))
    traces.check_panels(shown, channels)
    if isinstance(rows, Samples) and rows.kind == "scalograms":
        if options.start_s or options.seconds:
            raise RotorkitError(
                f"{rows.where}: holds whole scalograms; drop `start_s=` and `seconds=`"
            )
        pictures = [_stored(rows, row, channels) for row in shown]
    else:
        pictures = [_computed(Trace.of(rows, row, options), channels, options) for row in shown]
    across = len(shown) if len(channels) > 1 and len(shown) > 1 else 3
    title = traces.heading("Scalogram", rows)
    figure, axes = canvas.tiles(title, len(shown) * len(channels), (4.1, 2.8), across)
    for i, channel in enumerate(rows.channels[position] for position in channels):
        top = max(float(np.nan_to_num(picture.magnitude[i]).max()) for picture in pictures) or 1.0
        norm = LogNorm(top / _COLOUR_RANGE, top, clip=True) if options.log else Normalize(0, top)
        own = axes[i * len(shown) : (i + 1) * len(shown)]
        for panel, row, picture in zip(own, shown, pictures, strict=True):
            _image(panel, picture, i, norm, options)
            name = channel.name if len(rows.channels) > 1 else ""
            panel.set_title(literal(traces.row_title(rows.meta, row, name), 44))
        figure.colorbar(
            own[0].collections[0], ax=own, label=f"{unit_text(channel)}, peak", pad=0.02, aspect=40
        )
    return figure


def _image(
    axes: Axes, picture: _Picture, channel: int, norm: Normalize, options: PlotOptions
) -> None:
    magnitude, centres = picture.magnitude[channel], picture.centres
    half_step = np.sqrt(centres[0] / centres[1]) if len(centres) > 1 else 1.05
    edges = np.r_[centres[0] * half_step, centres / half_step]
    times = np.linspace(*picture.span, magnitude.shape[-1] + 1)
    axes.pcolormesh(times, edges, magnitude, norm=norm, cmap="viridis", rasterized=True)
    axes.set(yscale="log", xlabel="revolutions" if picture.by_order else "time (s)")
    axes.set_ylabel("order (X)" if picture.by_order else "frequency (Hz)")
    known = np.flatnonzero(np.isfinite(magnitude).any(axis=1))
    top = edges[known[0]] if len(known) else edges[0]
    axes.set_ylim(edges[-1], max(min(top, options.up_to or top), edges[-2]))
    canvas.plain_log_ticks(axes.yaxis, *axes.get_ylim())
    axes.grid(False)
