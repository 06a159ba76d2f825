"""Print how a study can split its rows, and then their speeds: study_plan.py FILE [COLUMN].

With a column to hold out, its values are printed in place of the speeds.
"""

import re
import sys
from collections import Counter

import rotorkit
from rotorkit.data import leaks
from rotorkit.data.conditions import column
from rotorkit.data.table import cell_text


def plan(path, name="rpm"):
    """Split by group if every class has two with each value, and otherwise in time."""
    with rotorkit.load(path, "recordings", "windows", "features", "scalograms") as rows:
        cells = [cell_text(cell) for cell in column(rows.meta, name).tolist()]
        found = set(zip(rows.meta["label"], cells, leaks.families(rows, "group"), strict=True))
    values = [value for value in dict.fromkeys(cells) if value]
    if odd := [value for value in values if not re.fullmatch(r"[\w.+-]+", value)]:
        raise rotorkit.RotorkitError(
            f"{path}: {name} {odd[0]!r} cannot name a file; use letters, digits and . + - _"
        )
    groups = Counter((label, value) for label, value, _ in found)
    order = float if name == "rpm" else str
    return ["group" if min(groups.values()) > 1 else "time", *sorted(values, key=order)]


if __name__ == "__main__":
    try:
        print(*plan(*sys.argv[1:]))
    except rotorkit.RotorkitError as error:
        sys.exit(str(error))
