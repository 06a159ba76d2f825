"""HDF5 files that other programs wrote."""

from pathlib import Path
from typing import Any

import h5py

from rotorkit.io.store import FORMAT


def is_foreign(path: Path) -> bool:
    """Whether ``path`` is an HDF5 file, and not one of rotorkit's."""
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return str(file.attrs.get("format")) != FORMAT


def read_tree(path: Path) -> dict[str, Any]:
    """Every dataset and attribute, under its dotted name. Links are not followed."""
    with h5py.File(path, "r") as file:
        tree = dict(file.attrs)

        def add(name: str, item: h5py.Group | h5py.Dataset) -> None:
            name = name.replace("/", ".")
            if isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual:
                tree[name] = item[()]
            tree.update({f"{name}.{key}": value for key, value in item.attrs.items()})

        file.visititems(add)
    return tree
