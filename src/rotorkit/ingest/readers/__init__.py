"""Readers of other programs' files: one module per format, behind ``read_file``.

A reader is a function ``read(path, options) -> list[Reading]``. To add a format, write one and list
its suffix in ``READERS``. Anything else is read as a text table.
"""

from importlib import import_module
from pathlib import Path

from rotorkit.errors import RotorkitError
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.assemble import assemble
from rotorkit.ingest.readers.reading import Reading, Unreadable, naming

READERS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".dat": "delimited",
    ".asc": "delimited",
    ".wav": "wav",
    ".flac": "wav",
    ".mat": "mat",
    ".npy": "npy",
    ".npz": "npy",
    ".parquet": "parquet",
    ".tdms": "tdms",
    ".lvm": "lvm",
    ".uff": "uff",
    ".unv": "uff",
    ".uff58": "uff",
}

#: First bytes that name the reader, whatever the suffix.
_SIGNATURES = {
    b"RIFF": "wav",
    b"RF64": "wav",
    b"PAR1": "parquet",
    b"\x89HDF": "hdf5",
    b"MATLAB ": "mat",
    b"\x93NUMPY": "npy",
    b"TDSm": "tdms",
    b"LabVIEW Measurement": "lvm",
}
_WEB_PAGE = "is an HTML page, probably left by a failed download; download the raw file again"
_MDF = "is an ASAM MDF file, which is not read; export its channels as MAT, Parquet or CSV"
#: First bytes, in lower case, of files that are mistaken for signals.
_IMPOSTORS = {
    b"version https://git-lfs": "is a Git LFS pointer, not the data; fetch it with `git lfs pull`",
    b"/annex/objects": "is a git-annex pointer, not the data; fetch it with `git annex get`",
    b"<!doctype html": _WEB_PAGE,
    b"<html": _WEB_PAGE,
    b"<?xml": "is an XML document; export the signal as CSV, WAV or UFF",
    b"mdf     ": _MDF,
    b"unfinmf ": _MDF,
    b"pk\x03\x04": "is a spreadsheet or a ZIP archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook; save it as CSV",
    b"\x1f\x8b": "is compressed with gzip; unpack it first",
    b"%pdf": "is a PDF document, not a signal; give the measurement file",
}


def read_file(path: Path, options: ImportOptions) -> list[Reading]:
    """Every recording in a file of any known format, or one error that names the file."""
    with naming(path):
        reader = import_module(f"{__name__}.{_reader_name(path)}")
        try:
            readings = reader.read(path, options)
        except (Unreadable, RotorkitError, MemoryError):
            raise
        except Exception as error:  # each library fails in its own ways on a damaged file
            raise Unreadable(
                f"is damaged or truncated ({str(error) or type(error).__name__}); "
                "copy or export it again"
            ) from error
        if not readings:
            raise Unreadable("holds no samples; check how it was exported")
        return [assemble(reading, options) for reading in readings]


def _reader_name(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        raise Unreadable("is empty; copy or export it again")
    for signature, name in _SIGNATURES.items():
        if start.startswith(signature):
            return name
    suffix = path.suffix.lower()
    if suffix != ".npz" or not start.startswith(b"PK"):
        for signature, cause in _IMPOSTORS.items():
            if start.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(signature):
                raise Unreadable(cause)
    return READERS.get(suffix, "delimited")
