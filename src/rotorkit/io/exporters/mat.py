"""MATLAB's version 5 file. SciPy writes what is in memory, and the rest is appended in blocks."""

import math
import struct
from typing import IO

import numpy as np

from rotorkit.data.rows import LazyRows
from rotorkit.errors import RotorkitError
from rotorkit.io.exporters.contents import variables
from rotorkit.io.store import Container

MOST_BYTES = 2**31 - 1024  # of one variable
_BATCH_BYTES = 16 << 20
_INT8, _INT32, _UINT32, _MATRIX = 1, 5, 6, 14
_CODES = {4: (7, 7), 8: (6, 9)}  # bytes of a float: the array's class, and its data's type


def write(item: Container, stream: IO[bytes]) -> None:
    from scipy.io import savemat

    named = variables(item)
    for name, value in named.items():
        if (size := math.prod(value.shape) * value.dtype.itemsize) > MOST_BYTES:
            raise RotorkitError(
                f"{item.where}: {name} holds {size / 1e9:.3g} GB, and a MAT variable at most 2; "
                "select fewer rows, or open the rotorkit file with MATLAB's h5read"
            )
    small = {
        name: value.astype(object) if value.dtype.kind == "U" and value.ndim else value
        for name, value in named.items()
        if not isinstance(value, LazyRows)
    }
    savemat(stream, small, oned_as="column")
    for name, value in named.items():
        if isinstance(value, LazyRows):
            _append(stream, name, value)


def _append(stream: IO[bytes], name: str, rows: LazyRows) -> None:
    """MATLAB's first axis varies fastest, so each batch of rows is spread over the columns."""
    dtype = np.result_type(rows.dtype, np.float32)
    array_class, data_type = _CODES[dtype.itemsize]
    size = math.prod(rows.shape) * dtype.itemsize
    head = (
        _element(_UINT32, struct.pack("=II", array_class, 0))
        + _element(_INT32, np.array(rows.shape, np.int32).tobytes())
        + _element(_INT8, name.encode())
        + struct.pack("=II", data_type, size)
    )
    stream.write(struct.pack("=II", _MATRIX, len(head) + size + -size % 8) + head)
    origin, step = stream.tell(), max(1, _BATCH_BYTES * len(rows) // size)
    for start in range(0, len(rows), step):
        batch = rows[start : start + step]
        columns = np.ascontiguousarray(batch.T, dtype).reshape(-1, len(batch))
        for number, column in enumerate(columns):
            stream.seek(origin + (number * len(rows) + start) * dtype.itemsize)
            stream.write(column.data)
    stream.write(bytes(-size % 8))


def _element(data_type: int, data: bytes) -> bytes:
    return struct.pack("=II", data_type, len(data)) + data + bytes(-len(data) % 8)
