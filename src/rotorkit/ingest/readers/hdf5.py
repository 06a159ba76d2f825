"""Arrays in an HDF5 file that another program wrote."""

from pathlib import Path

from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import Reading, Unreadable
from rotorkit.ingest.readers.variables import variable_readings
from rotorkit.io.foreign import is_foreign, read_tree


def read(path: Path, options: ImportOptions) -> list[Reading]:
    if not is_foreign(path):
        raise Unreadable("was written by rotorkit; give it straight to the next command")
    return variable_readings(read_tree(path), options, "HDF5")
