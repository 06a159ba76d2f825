"""Labels and groups that differ only in letter case or spacing are one."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from rotorkit.data.table import Table
from rotorkit.feedback import note


def folded(name: str) -> str:
    """What all spellings of ``name`` have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Spellings:
    """Call it with a name to get the spelling that it met first, starting with ``known``.

    Known names are never changed, even where two of them differ only in case.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)
        self._first = {folded(name): name for name in sorted(self._known)}
        self._changed: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        first = name if name in self._known else self._first.setdefault(folded(name), name)
        if first != name:
            self._changed[name] = first
        return first

    def report(self, column: str) -> None:
        if self._changed:
            pairs = ", ".join(f"{name!r} as {first!r}" for name, first in self._changed.items())
            note(f"read the {column} {pairs}, since letter case does not tell {column}s apart")


def respelled(meta: Table, labels: Iterable[str] = (), groups: Iterable[str] = ()) -> Table:
    """``meta`` with one spelling of each label and group: one of these, or else the first."""
    for column, known in (("label", labels), ("group", groups)):
        spell, cells = Spellings(known), meta[column].tolist()
        new = {name: spell(name) for name in dict.fromkeys(cells)}
        if any(name != first for name, first in new.items()):
            spell.report(column)
            meta = meta.assign(**{column: np.array([new[cell] for cell in cells], object)})
    return meta
