"""NumPy's NPY and NPZ. Pickled objects are never loaded."""

from pathlib import Path

import numpy as np

from rotorkit.ingest.readers.arrays import variable_takes
from rotorkit.ingest.readers.reading import Hints, Take, Unreadable


def read(path: Path, hints: Hints) -> list[Take]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return variable_takes({"array": loaded}, hints, "NPY")
            return variable_takes(dict(loaded), hints, "NPZ")
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise Unreadable(
            "holds pickled objects, which could run code; save plain numeric arrays"
        ) from error
