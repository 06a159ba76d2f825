"""WAV and FLAC, through libsndfile."""

import re
from pathlib import Path

import soundfile

from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable

_UNKNOWN_SIZE = 0x7FFF0000  # and above: written by a recorder that could not go back to the header
_SHORTFALLS = (
    r"(?:data|SSND|riff) : (?P<stated>\d+) \(should be (?P<held>\d+)\)",
    r"frame count (?P<held>\d+) does not match value from 'ds64' chunk of (?P<stated>\d+)",
)


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with soundfile.SoundFile(path) as file:
        _refuse_cut(file.extra_info)
        samples = file.read(dtype="float32", always_2d=True)
        series = [Series(values, rate_hz=float(file.samplerate)) for values in samples.T]
        whole = file.subtype not in ("FLOAT", "DOUBLE")
        notes = ["its whole-number samples were scaled so that full scale is 1"] if whole else []
        return [Reading(series, f"{file.format}, {file.subtype_info}", notes=notes)]


def _refuse_cut(log: str) -> None:
    """libsndfile reads what there is of a cut file, and says so only in its log."""
    for pattern in _SHORTFALLS:
        found = re.search(pattern, log)
        if found and int(found["held"]) < int(found["stated"]) < _UNKNOWN_SIZE:
            share = int(found["held"]) / int(found["stated"])
            raise Unreadable(f"is truncated: it holds {share:.0%} of its samples; copy it again")
