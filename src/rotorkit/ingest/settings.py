"""The options of ``import``, checked once."""

import codecs
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from rotorkit.errors import UsageError, choose, need_positive
from rotorkit.ingest.readers.arrays import ROWS
from rotorkit.ingest.readers.cells import SECONDS
from rotorkit.ingest.readers.dialect import DELIMITERS
from rotorkit.ingest.readers.reading import Hints

Names = str | Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ImportSettings:
    """How to import. Each field is the option of that name; a list may be comma-separated text.

    A manifest's cell overrules a pattern's field, which overrules ``rate``, ``rpm``, ``label`` and
    ``group`` here; then comes the layout, and last what the file itself says.
    """

    manifest: str | os.PathLike[str] | None = None
    pattern: str | None = None
    layout: str | None = None
    rate: float | None = None
    rpm: float | None = None
    label: str | None = None
    group: str | None = None
    labels: str | os.PathLike[str] | None = None
    """A file with one label a line, for the recordings of a file that holds several."""
    unit: Names = ()
    sensitivity: Names | float = ()
    names: Names = ()
    channels: Names = ()
    xy: Names = ()
    remove_offset: bool = False
    tach: str | int | os.PathLike[str] | None = None
    pulses_per_rev: float = 1
    rpm_range: tuple[float, float] | None = None
    refine: bool = True
    rows: str = ""
    delimiter: str = ""
    decimal: str = ""
    encoding: str = ""
    time_unit: str = ""
    skip_bad: bool = False

    def __post_init__(self) -> None:
        need_positive(rate=self.rate, rpm=self.rpm, pulses_per_rev=self.pulses_per_rev)
        if self.rpm_range and not 0 < self.rpm_range[0] < self.rpm_range[1] < math.inf:
            raise UsageError("--rpm-range takes a lowest and a highest speed, both positive")
        allowed = {"rows": ROWS, "decimal": ".,", "time_unit": (*SECONDS, "none")}
        for name, values in allowed.items():
            if value := getattr(self, name):
                choose(dict.fromkeys(values), value, f"--{name.replace('_', '-')}")
        if len(self.delimiter) > 1:
            choose(DELIMITERS, self.delimiter, "--delimiter")
        if len(set(listed(self.xy))) not in (0, 2) or len(listed(self.xy)) > 2:
            raise UsageError("--xy takes two channels, as in --xy horizontal,vertical")
        if len(set(listed(self.names))) < len(listed(self.names)):
            raise UsageError("--names must all differ")
        try:
            codecs.lookup(self.encoding or "ascii")
        except LookupError:
            raise UsageError(f"no --encoding named {self.encoding!r}; try cp1252 or gbk") from None

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {name: value for name, (value, default) in values.items() if value != default}

    def hints(self, rate_hz: float | None) -> Hints:
        """What a reader needs to know."""
        return Hints(
            rate_hz=rate_hz,
            channels=listed(self.channels),
            rows=self.rows,
            delimiter=self.delimiter,
            decimal=self.decimal,
            encoding=self.encoding,
            time_unit=self.time_unit,
        )


def listed(value: Names | float) -> tuple[str, ...]:
    """The items of a sequence, or of comma-separated text."""
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    return tuple(text for item in items if (text := str(item).strip()))
