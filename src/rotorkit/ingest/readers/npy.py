"""NumPy's NPY and NPZ. Pickled objects are never loaded."""

from pathlib import Path

import numpy as np

from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import Reading, Unreadable
from rotorkit.ingest.readers.variables import variable_readings


def read(path: Path, options: ImportOptions) -> list[Reading]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return variable_readings({"array": loaded}, options, "NPY")
            return variable_readings(dict(loaded), options, "NPZ")
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise Unreadable(
            "holds pickled objects, which could run code; save plain numeric arrays"
        ) from error
