"""NumPy's archive, which ``np.load`` opens without ``allow_pickle``."""

import zipfile
from typing import IO

import numpy as np

from rotorkit.data.rows import LazyRows, blocks
from rotorkit.io.exporters.contents import variables
from rotorkit.io.store import Container


def write(item: Container, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, value in variables(item).items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                if isinstance(value, LazyRows):
                    header = {
                        "descr": value.dtype.str,
                        "fortran_order": False,
                        "shape": value.shape,
                    }
                    np.lib.format.write_array_header_1_0(member, header)
                    for block in blocks(value):
                        member.write(np.ascontiguousarray(block, value.dtype).data)
                else:
                    plain = value.astype(str) if value.dtype == object else value
                    np.lib.format.write_array(member, plain, allow_pickle=False)
