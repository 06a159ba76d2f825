"""Metadata from file names, by a pattern such as ``{label}_{rpm}.csv``."""

import re
from pathlib import PurePath

from rotorkit.errors import RotorkitError, UsageError

_NUMERIC = ("rpm", "rate", "hz")
_NUMBER = r"(?<!\d)\d+(?:[.,]\d+)?(?!\d)"
_MOST_WILDCARDS = 12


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
                f"--pattern {text!r} needs 1 to {_MOST_WILDCARDS} fields in braces, "
                "as in '{label}_{rpm}.csv'"
            )
        if len(set(named)) < len(named):
            raise UsageError(f"--pattern {text!r} names a field twice; use * for the second")

    def match(self, path: PurePath) -> dict[str, str] | None:
        """The fields of ``path``, or None if it does not fit. Two ways to fit are an error."""
        depth = "".join(self._literals).count("/") + 1
        name = "/".join(path.parts[-depth:])
        ways = self._ways(name) or self._ways(name.removesuffix(path.suffix))
        if len(ways) > 1:
            first, second = map(dict, ways)
            raise RotorkitError(
                f"{path}: fits --pattern in two ways, {first} and {second}; use a manifest"
            )
        return dict(ways[0]) if ways else None

    def _ways(self, name: str) -> list[tuple[tuple[str, str], ...]]:
        """Up to two readings of ``name``. Keeping two for each position bounds the work."""
        if not _has(name, 0, self._literals[0]):
            return []
        reached: dict[int, list[tuple[tuple[str, str], ...]]] = {len(self._literals[0]): [()]}
        for field, literal in zip(self._fields, self._literals[1:], strict=True):
            further: dict[int, list[tuple[tuple[str, str], ...]]] = {}
            for start, ways in reached.items():
                for stop in _stops(name, start, field):
                    if _has(name, stop, literal):
                        known = further.setdefault(stop + len(literal), [])
                        found = ((field, name[start:stop]),) if field else ()
                        known[:] = [*dict.fromkeys([*known, *(way + found for way in ways)])][:2]
            reached = further
        return reached.get(len(name), [])


def _has(name: str, at: int, literal: str) -> bool:
    return name[at : at + len(literal)].lower() == literal.lower()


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
