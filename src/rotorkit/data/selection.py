"""Choose rows and channels, and rewrite metadata."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rotorkit.data.conditions import column, matches, parse, to_number
from rotorkit.data.lineage import canonical_order
from rotorkit.data.quality import change_flags
from rotorkit.data.samples import SameRows
from rotorkit.data.spelling import Spellings
from rotorkit.data.table import Table, cell_text, members
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note

#: Columns that say what the samples are and where they came from. No option rewrites them.
_FIXED = (
    *("recording", "start", "stop", "take", "parents", "synthetic", "simulated", "leaky"),
    *("samples", "rate_hz", "bandwidth_hz", "quality"),
)


def with_channels(
    rows: SameRows, names: Sequence[str] | None, rename: Mapping[str, str]
) -> SameRows:
    """``rows`` with their channels renamed, and then only those in ``names``."""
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
        raise UsageError("after `rename=`, every channel needs a name of its own")
    meta = change_flags(rows.meta, lambda flags: flags.renamed(rename))
    return replace(rows, channels=channels, meta=meta)


def meeting(rows: SameRows, condition: str) -> SameRows:
    """The rows that meet ``condition``. There must be one."""
    keep = matches(rows.meta, condition)
    if not keep.any():
        name = parse(condition)[0]
        values = sorted({cell_text(cell) or "(empty)" for cell in column(rows.meta, name).tolist()})
        shown = ", ".join(values[:12]) + (", ..." if len(values) > 12 else "")
        raise RotorkitError(f"{rows.where}: no row has {condition}; {name} holds {shown}")
    return rows.take(np.flatnonzero(keep))


def drawn(rows: SameRows, counts: int | Mapping[str, int], rng: np.random.Generator) -> np.ndarray:
    """Positions of a random draw from each class, which does not depend on the rows' order."""
    meta = rows.meta
    ordered = canonical_order(meta)
    classes = {
        meta["label"][ordered[at[0]]]: ordered[at]
        for at in members(meta.take(ordered).codes("label"))
    }
    wanted = dict.fromkeys(classes, counts) if isinstance(counts, int) else counts
    wanted = {Spellings(classes)(label): count for label, count in wanted.items()}
    if missing := wanted.keys() - classes.keys():
        raise RotorkitError(
            f"{rows.where}: has no class {min(missing)!r}, only {', '.join(classes)}"
        )
    if min(wanted.values()) < 1:
        raise UsageError("`per_class=` takes counts of 1 or more")
    chosen = []
    for label, own in classes.items():
        if len(own) < wanted.get(label, 0):
            note(f"{label or 'no label'} has only {len(own)} rows, not {wanted[label]}")
        chosen.append(rng.permutation(own)[: wanted.get(label, 0)])
    return np.sort(np.concatenate(chosen))


def filled(meta: Table, kind: str, name: str, text: str) -> Table:
    """``meta`` with ``text`` in every cell of column ``name``, for rows of this ``kind``."""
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
