"""Scalograms."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from rotorkit.data.samples import AnyRows, Samples
from rotorkit.dsp.scalogram import column_means, scalogram
from rotorkit.dsp.wavelets import centre_frequencies
from rotorkit.errors import RotorkitError
from rotorkit.report.figures import canvas, traces
from rotorkit.report.figures.canvas import literal
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.traces import Trace, unit_text

_REVOLUTIONS = 16
_WIDTH = 400
_COLOUR_RANGE = 1e3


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
