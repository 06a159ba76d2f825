"""The compiled parsers give what the careful one gives, or nothing."""

import numpy as np
import pytest

from rotorkit.ingest.readers import quick
from rotorkit.ingest.readers.body import parse_carefully
from rotorkit.ingest.readers.dialect import find_structure
from rotorkit.ingest.readers.reading import Hints

ROWS = {"plain": "{},{},{}\n", "padded": "{} ;{} ; {}  \r\n", "tabs": "{}\t{}\t{}\n"}
PARSERS = {
    "numpy": lambda data, start, structure, _: quick.by_numpy(data, start, structure),
    "polars": lambda data, start, structure, style: quick.by_polars(
        data, start, structure, padded=style == "padded"
    ),
}


def table(style):
    values = np.random.default_rng(0).normal(size=(60, 3)) * [1, 1e-7, 1e5]
    return [ROWS[style].format(*row) for row in [("a b", "c", "d"), *values.tolist()]]


def parsed(parser, style, lines):
    structure = find_structure("".join(table(style)).splitlines(), Hints())
    columns = PARSERS[parser]("".join(lines).encode(), len("".join(lines[:2])), structure, style)
    return columns and [np.concatenate(pieces) for pieces in columns], structure


@pytest.mark.parametrize("parser", PARSERS)
@pytest.mark.parametrize("style", ROWS)
def test_a_clean_table_is_read_to_the_last_bit(parser, style):
    lines = table(style)
    columns, structure = parsed(parser, style, lines)
    careful = parse_carefully("".join(lines).splitlines(), structure).columns
    assert np.array_equal(columns, np.array(careful)[:, 1:])


@pytest.mark.parametrize("parser", PARSERS)
@pytest.mark.parametrize("style", ROWS)
@pytest.mark.parametrize("cell", ["1 2", "- 2", "", " ", "x", "1_0", "1\n", "1,2;3\t4"])
def test_a_doubtful_cell_is_left_to_the_careful_parser(parser, style, cell):
    lines = table(style)
    lines[30] = ROWS[style].format(1, cell, 3)
    assert parsed(parser, style, lines)[0] is None
