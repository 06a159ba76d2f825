"""``select``: join, filter and relabel rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data.conditions import column, matches, parse, to_number
from rotorkit.data.history import logged
from rotorkit.data.quality import change_flags
from rotorkit.data.rows import concat_rows
from rotorkit.data.samples import SameRows, Samples
from rotorkit.data.table import Table, cell_text, members
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.steps import inputs, screening
from rotorkit.steps.replay import begins, describe

#: Columns that say what the samples are and where they came from. No option rewrites them.
_FIXED = (
    *("recording", "start", "stop", "take", "parents", "synthetic", "simulated", "leaky"),
    *("samples", "rate_hz", "bandwidth_hz", "quality"),
)


def select(
    *parts: SameRows,
    where: str | Sequence[str] = (),
    set: Mapping[str, Any] | None = None,
    drop_labels: bool = False,
    per_class: int | Mapping[str, int] | None = None,
    channels: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    usable: bool = False,
    seed: int = 0,
) -> SameRows:
    """Join rows of one kind, keep some of them, and change their metadata.

    In order: ``rename`` renames channels and ``channels`` keeps those named. ``where`` keeps rows
    that meet every condition, such as ``"rpm=1200"``, and ``usable`` those without a fatal quality
    flag. ``per_class`` draws that many rows of each label, or a count for each label named. ``set``
    fills columns, and ``drop_labels`` empties the labels.
    """
    conditions = [where] if isinstance(where, str) else list(where)
    rows: Any = _join([_with_channels(part, channels, rename or {}) for part in parts])
    for condition in conditions:
        rows = _filter(rows, condition)
    if usable:
        rows = screening.usable(rows)
    if per_class is not None:
        rows = rows.take(_draw(rows, per_class, np.random.default_rng(seed)))
    meta = rows.meta
    for name, value in (set or {}).items():
        meta = _fill(meta, rows.kind, name, str(value))
    if drop_labels:
        meta = meta.assign(label="")
    options = {"where": conditions, "set": set, "drop_labels": drop_labels, "per_class": per_class}
    history = logged(
        "select", *parts, **options, channels=channels, rename=rename, usable=usable, seed=seed
    )
    return replace(rows, meta=meta, history=history)


def _with_channels(
    rows: SameRows, names: Sequence[str] | None, rename: Mapping[str, str]
) -> SameRows:
    if rename:
        rows = _renamed(rows, rename)
    if not names:
        return rows
    return rows.with_channels(tuple(rows.channels[i] for i in _positions(rows, names)))


def _positions(rows: SameRows, names: Sequence[str]) -> list[int]:
    have = [channel.name for channel in rows.channels]
    for name in names:
        if name not in have:
            raise RotorkitError(f"{rows.where}: has no channel {name!r}, only {', '.join(have)}")
    return [have.index(name) for name in dict.fromkeys(names)]


def _renamed(rows: SameRows, rename: Mapping[str, str]) -> SameRows:
    _positions(rows, list(rename))
    if rows.kind == "features":
        raise RotorkitError(f"{rows.where}: rename channels before features are computed")
    channels = tuple(replace(c, name=rename.get(c.name, c.name)) for c in rows.channels)
    if len({c.name for c in channels} - {""}) < len(channels):
        raise UsageError("after --rename, every channel needs a name of its own")
    meta = change_flags(rows.meta, lambda flags: flags.renamed(rename))
    return replace(rows, channels=channels, meta=meta)


def _join(parts: list[Any]) -> Any:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts[1:]:
        if part.kind != first.kind:
            raise RotorkitError(f"{part.where}: holds {part.kind}, and {first.where} {first.kind}")
        if len(part.channels) != len(first.channels):
            raise RotorkitError(
                f"{part.where}: has {len(part.channels)} channels, and {first.where} has "
                f"{len(first.channels)}; name the common ones with --channels"
            )
        if not (begins(first.recipe, part.recipe) and begins(part.recipe, first.recipe)):
            raise RotorkitError(
                f"{part.where}: was made by {describe(part.recipe)}, and {first.where} by "
                f"{describe(first.recipe)}; join the recordings, then run those steps"
            )
    parts = [part.with_channels(first.channels) for part in parts]
    meta = Table.concat(part.meta for part in parts)
    if isinstance(first, Samples):
        return replace(first, meta=meta, x=concat_rows([part.x for part in parts]), path="")
    places = [(part, row) for part in parts for row in range(len(part))]
    return replace(
        first, meta=meta, read=lambda row, a, b: places[row][0].read(places[row][1], a, b), path=""
    )


def _filter(rows: SameRows, condition: str) -> SameRows:
    keep = matches(rows.meta, condition)
    if not keep.any():
        name = parse(condition)[0]
        values = sorted({cell_text(cell) or "(empty)" for cell in column(rows.meta, name).tolist()})
        shown = ", ".join(values[:12]) + (", ..." if len(values) > 12 else "")
        raise RotorkitError(f"{rows.where}: no row has {condition}; {name} holds {shown}")
    return rows.take(np.flatnonzero(keep))


def _draw(rows: SameRows, counts: int | Mapping[str, int], rng: np.random.Generator) -> np.ndarray:
    """Positions of a random draw from each class, which does not depend on the rows' order."""
    meta = rows.meta
    ordered = inputs.canonical_order(meta)
    classes = {
        meta["label"][ordered[at[0]]]: ordered[at]
        for at in members(meta.take(ordered).codes("label"))
    }
    wanted = dict.fromkeys(classes, counts) if isinstance(counts, int) else counts
    if missing := wanted.keys() - classes.keys():
        raise RotorkitError(
            f"{rows.where}: has no class {min(missing)!r}, only {', '.join(classes)}"
        )
    if min(wanted.values()) < 1:
        raise UsageError("--per-class takes counts of 1 or more")
    drawn = []
    for label, own in classes.items():
        if len(own) < wanted.get(label, 0):
            note(f"{label or 'no label'} has only {len(own)} rows, not {wanted[label]}")
        drawn.append(rng.permutation(own)[: wanted.get(label, 0)])
    return np.sort(np.concatenate(drawn))


def _fill(meta: Table, kind: str, name: str, text: str) -> Table:
    if name in (*_FIXED, "rate", "unit"):
        raise UsageError(
            f"{name} describes the samples themselves, so it cannot be set; see `import`"
        )
    if name in ("rpm", "rpm_nominal"):
        rpm = to_number(text)
        if rpm is None or not 0 < rpm < np.inf:
            raise UsageError(f"{name} must be a positive number, not {text!r}")
        if kind not in ("recordings", "windows"):
            raise RotorkitError(f"{kind} were computed at the old speed; set it on the recordings")
        return meta.assign(rpm=rpm, rpm_nominal=rpm, rpm_source="stated")
    is_text = name in meta and meta[name].dtype == object
    number = None if is_text or text.isalpha() else to_number(text)
    return meta.assign(**{name: text if number is None else number})
