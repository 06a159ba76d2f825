"""Checks on an HDF5 file before anything is read from it.

HDF5 guards its structure with checksums, but not the heaps that hold strings. It allocates whatever
length a string declares, and loops for ever in a heap that has a stretch of zeros.
"""

import os
import struct
from typing import IO

import h5py
import numpy as np

from rotorkit.errors import RotorkitError

_BEST_COMPRESSION = 1100  # gzip reaches 1032 to 1
_HEAP_SIGNATURE = b"GCOL\x01\0\0\0"
_HEADER = struct.Struct("<H6xQ")  # of a heap or an object in it: ends with the size
_SCAN_BYTES = 1 << 16


def checked_shapes(file: h5py.File, raw: IO[bytes], name: str) -> dict[str, tuple[int, ...]]:
    """The shape of every dataset in ``file``, whose bytes are ``raw``.

    Refuses a file that points outside itself, declares more than it holds, or has a broken heap.
    """
    size, shapes, extents = raw.seek(0, os.SEEK_END), {}, []
    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda link, info: links.append((link, info.type)), info=True)
    for link, link_type in links:
        item = h5py.h5o.open(file.id, link) if link_type == h5py.h5l.TYPE_HARD else None
        if item is not None and not isinstance(item, h5py.h5d.DatasetID):
            continue
        if item is None or not _is_stored_inside(storage := item.get_create_plist()):
            raise RotorkitError(
                f"{name}: /{link.decode()} is a link, or data kept in another file; "
                "only self-contained files are read"
            )
        space, kind, offset = item.get_space(), item.get_type(), item.get_offset()
        count = space.get_simple_extent_npoints()
        declared = count * kind.get_size()
        if offset is not None and declared <= size:
            extents.append((offset, offset + item.get_storage_size()))
            if isinstance(kind, h5py.h5t.TypeStringID) and kind.is_variable_str():
                raw.seek(offset)
                declared = int(np.frombuffer(raw.read(16 * count), "<u4")[::4].sum())
        if declared > size * (_BEST_COMPRESSION if storage.get_nfilters() else 1):
            raise RotorkitError(
                f"{name}: /{link.decode()} declares {declared:,} bytes in a file of {size:,}; "
                "it is damaged, so make or copy it again"
            )
        shapes[link.decode()] = space.shape
    start = 0
    for first, last in [*sorted(extents), (size, size)]:  # heaps lie between the arrays
        _check_heaps(raw, start, min(first, size))
        start = last
    return shapes


def _is_stored_inside(storage: h5py.h5p.PropDCID) -> bool:
    return storage.get_layout() != h5py.h5d.VIRTUAL and not storage.get_external_count()


def _check_heaps(raw: IO[bytes], start: int, stop: int) -> None:
    """Walk every heap that begins between these bytes, from object to object."""
    while start + _HEADER.size < stop:
        raw.seek(start)
        piece = raw.read(min(stop - start, _SCAN_BYTES))
        if (at := piece.find(_HEAP_SIGNATURE)) < 0:
            start += max(1, len(piece) - len(_HEAP_SIGNATURE))
            continue
        start = raw.seek(start + at)
        size = int.from_bytes(raw.read(_HEADER.size)[8:], "little")
        if not _HEADER.size < size <= stop - start:
            raise ValueError("a heap of text has a wrong size")
        heap, at = raw.read(size - _HEADER.size), 0
        while at + _HEADER.size <= len(heap):
            number, length = _HEADER.unpack_from(heap, at)
            step = _HEADER.size + length + -length % 8 if number else length  # 0 is the free space
            if not 0 < step <= len(heap) - at:
                raise ValueError("a heap of text is broken")
            at += step
        start += size
