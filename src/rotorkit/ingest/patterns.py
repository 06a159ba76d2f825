"""Metadata from file names, by a pattern such as ``{label}_{rpm}.csv``."""

import re
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from rotorkit.errors import RotorkitError, UsageError

_NUMERIC = ("rpm", "rate", "hz")
_NUMBER = r"(?<!\d)\d+(?:[.,]\d+)?(?!\d)"
_MOST_WILDCARDS = 12

Fields = tuple[tuple[str, str], ...]


class Pattern:
    """Matches the end of a path. ``{name}`` is a field, and ``*`` or ``{}`` is anything.

    No field crosses a ``/``. ``rpm``, ``rate`` and ``hz`` (revolutions a second) are numbers.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = re.split(r"(\{\w*\}|\*+)", text.replace("\\", "/"))
        self._literals, self._fields = pieces[::2], [piece.strip("{}*") for piece in pieces[1::2]]
        named = [field for field in self._fields if field]
        if (
            not named
            or len(self._fields) > _MOST_WILDCARDS
            or re.search("[{}]", "".join(pieces[::2]))
        ):
            raise UsageError(
                f"`pattern=` {text!r} needs 1 to {_MOST_WILDCARDS} fields in braces, "
                "as in '{label}_{rpm}.csv'"
            )
        if len(set(named)) < len(named):
            raise UsageError(f"`pattern=` {text!r} names a field twice; use * for the second")

    def match(self, path: PurePath) -> dict[str, str] | None:
        """The fields of ``path``, or None if it does not fit. Two ways to fit are an error."""
        depth = "".join(self._literals).count("/") + 1
        name = "/".join(path.parts[-depth:])
        ways = self._ways(name) or self._ways(name.removesuffix(path.suffix))
        if len(ways) > 1:
            first, second = map(dict, ways)
            raise RotorkitError(
                f"{path}: fits `pattern=` in two ways, {first} and {second}; use a manifest"
            )
        return dict(ways[0]) if ways else None

    def cells(self, path: Path) -> dict[str, Any]:
        """What the name of ``path`` states, as a manifest's cells would."""
        cells: dict[str, Any] | None = self.match(path.absolute())
        if cells is None:
            raise RotorkitError(
                f"{path}: does not fit `pattern=` {self.text!r}; rename it, or use a manifest"
            )
        for name in set(_NUMERIC) & set(cells):
            cells[name] = float(cells[name].replace(",", "."))
            if not cells[name]:
                raise RotorkitError(f"{path}: its name gives a {name} of 0; rename it")
        if "hz" in cells:
            cells["rpm"] = 60 * cells.pop("hz")
        return cells

    def _ways(self, name: str) -> list[Fields]:
        """Up to two ways to fit ``name``. A regular expression would find only the first."""

        @cache
        def rest(piece: int, at: int) -> list[Fields]:
            literal = self._literals[piece]
            start = at + len(literal)
            if name[at:start].lower() != literal.lower():
                return []
            if piece == len(self._fields):
                return [()] if start == len(name) else []
            field = self._fields[piece]
            ways = (
                ((field, name[start:stop]), *way) if field else way
                for stop in _stops(name, start, field)
                for way in rest(piece + 1, stop)
            )
            return list(dict.fromkeys(ways))[:2]

        return rest(0, 0)


def _stops(name: str, start: int, field: str) -> list[int]:
    """Where a field that begins at ``start`` could end."""
    if field not in _NUMERIC:
        end = start + len(name[start:].partition("/")[0])
        return list(range(start + bool(field), end + 1))
    found = re.compile(_NUMBER).match(name, start)
    if not found or re.search(r"(?<![\d.,])\d+[.,]$", name[:start]):  # the tail of a decimal
        return []
    whole = start + len(re.split("[.,]", found[0])[0])
    return sorted({whole, found.end()})
