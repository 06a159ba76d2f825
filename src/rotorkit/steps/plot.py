"""``plot``: any file to a figure. A new kind of figure is one function and one line here."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rotorkit.data.history import Stored
from rotorkit.data.samples import AnyRows
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.io.atomic import replacing
from rotorkit.report.comparison import find_metrics, once_each
from rotorkit.report.figures import Figure, canvas, learning, scores, signals, trends
from rotorkit.report.figures.embeddings import embeddings, features
from rotorkit.report.figures.options import PlotOptions
from rotorkit.report.figures.time_frequency import scalograms, waterfalls
from rotorkit.steps.select import select


@dataclass(frozen=True)
class Kind:
    """``draw`` makes the figure ``name`` of these kinds of ``files``, with these ``options``."""

    name: str
    draw: Callable[[Any, PlotOptions], Figure]
    files: str
    options: str = ""


_SIGNALS = "recordings windows"
_SPAN = "rows channels start_s seconds"
_SPECTRAL = f"{_SPAN} up_to log"

#: The first kind that takes a file is its natural picture, but for what ``_natural`` says.
KINDS = (
    Kind("overview", signals.overview, _SIGNALS, _SPECTRAL),
    Kind("waveform", signals.waveforms, _SIGNALS, _SPAN),
    Kind("spectrum", signals.spectra, _SIGNALS, _SPECTRAL),
    Kind("orders", signals.order_spectra, _SIGNALS, _SPECTRAL),
    Kind("envelope", signals.envelope_spectra, _SIGNALS, f"{_SPECTRAL} band_hz"),
    Kind("orbit", signals.orbits, _SIGNALS, _SPAN),
    Kind("waterfall", waterfalls, _SIGNALS, f"{_SPAN} up_to"),
    Kind("trend", trends.levels, _SIGNALS, _SPAN),
    Kind("trend", trends.verdict_trend, "predictions", "machine"),
    Kind("scalogram", scalograms, f"{_SIGNALS} scalograms", _SPECTRAL),
    Kind("features", features, "features"),
    Kind("classes", learning.classes, "model"),
    Kind("training", learning.training, "model", "log"),
    Kind("discriminator", learning.discriminator, "model", "log"),
    Kind("embeddings", embeddings, "model", "source target"),
    Kind("search", learning.search, "search"),
    Kind("confusion", scores.confusions, "result"),
    Kind("roc", scores.rocs, "result"),
    Kind("scores", scores.by_method, "result", "metrics"),
    Kind("sweep", scores.over_setting, "result", "metrics tag"),
)


def plot(
    items: Stored | Iterable[Stored],
    *,
    kind: str | None = None,
    rows: Sequence[int] = (),
    channels: Sequence[str] = (),
    start_s: float = 0.0,
    seconds: float | None = None,
    up_to: float | None = None,
    band_hz: tuple[float, float] | None = None,
    log: bool = False,
    metrics: str | Sequence[str] = (),
    tag: str | None = None,
    machine: str | None = None,
    source: AnyRows | None = None,
    target: AnyRows | None = None,
    title: str | None = None,
    output: str | os.PathLike[str] | IO[bytes] | None = None,
    format: str | None = None,
) -> Figure:
    """Draw a container, or several of one kind, as a matplotlib figure.

    ``kind`` is a name in ``KINDS``; by default, the natural picture. Of signals, ``rows`` (from 1),
    ``channels``, ``start_s`` and ``seconds`` choose what to show, ``up_to`` ends the axis of
    frequency or order, ``band_hz`` is the envelope's band, and ``log`` makes amplitudes
    logarithmic. Of results, ``metrics`` are the scores and ``tag`` the swept setting. ``machine``
    adds ISO zones to verdicts, and ``source`` and ``target`` are the rows for a model's embeddings.
    The figure is also saved to ``output``, as ``format`` or its suffix says: png, svg or pdf.
    """
    format = image_format(output, format)
    chosen = find_metrics(metrics) if metrics else ()
    names = [channels] if isinstance(channels, str) else list(channels)
    span = (list(rows), names, start_s, seconds)
    options = PlotOptions(*span, up_to, band_hz, log, chosen, tag, machine, source, target)
    given: list[Any] = [items] if isinstance(items, Stored) else list(items)
    subject = _subject(given)
    figure_kind = _find(kind or _natural(given, options), given[0], options)
    with canvas.style():
        figure = figure_kind.draw(subject, options)
        if title:
            canvas.retitle(figure, title)
    if isinstance(output, str | os.PathLike):
        with replacing(output) as part:
            part.write_bytes(canvas.encoded(figure, format))
    elif output is not None:
        output.write(canvas.encoded(figure, format))
        output.flush()
    return figure


def image_format(output: object, name: str | None) -> str:
    """The format asked for, by name or by the suffix of ``output``; PNG if by neither."""
    suffix = Path(output).suffix.lower()[1:] if isinstance(output, str | os.PathLike) else ""
    if suffix and (suffix not in canvas.FORMATS or suffix != (name or suffix)):
        endings = f".{name}" if name in canvas.FORMATS else ".png, .svg or .pdf"
        raise UsageError(f"{output}: is no name for this picture; end it in {endings}")
    name = name or suffix or "png"
    choose(dict.fromkeys(canvas.FORMATS), name, "format")
    return name


def _subject(items: list[Any]) -> Any:
    """What a figure is drawn from: a list of results or predictions, joined rows, or one item."""
    if not items:
        raise UsageError("there is nothing to plot; give a file")
    first, *others = items
    for other in others:
        if other.kind != first.kind or first.kind in ("model", "search"):
            raise RotorkitError(
                f"{other.where}: a {other.kind} file cannot share a figure with {first.where}; "
                "plot them one at a time"
            )
    if first.kind in ("result", "predictions"):
        return once_each(items)
    return select(*items) if others else first


def _natural(items: list[Any], options: PlotOptions) -> str:
    first = items[0]
    if first.kind == "result" and (len(items) > 1 or options.metrics or options.tag):
        return "sweep" if options.tag or len(scores.swept_tags(items)) == 1 else "scores"
    if first.kind == "model":
        if options.source is not None or options.target is not None:
            return "embeddings"
        if "discriminator_loss" in learning.adaptation_curves(first):
            return "discriminator"
        if learning.training_curves(first) and not first.method:
            return "training"
    return next(kind.name for kind in KINDS if first.kind in kind.files.split())


def _find(name: str, item: Any, options: PlotOptions) -> Kind:
    choose({kind.name: kind for kind in KINDS}, name, "kind of figure")
    fitting = {kind.name: kind for kind in KINDS if item.kind in kind.files.split()}
    if name not in fitting:
        raise RotorkitError(
            f"{item.where}: a {item.kind} file has no {name} figure; choose `kind=` from "
            f"{', '.join(fitting)}"
        )
    for option in options.given:
        if option not in fitting[name].options.split():
            raise UsageError(f"`{option}=` does not apply to this {name} figure")
    return fitting[name]
