"""WAV and FLAC, through libsndfile."""

import re
from pathlib import Path

import soundfile

from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable

_UNKNOWN_SIZE = 0x7FFF0000  # and above: written by a recorder that could not go back to the header


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with soundfile.SoundFile(path) as file:
        short = re.search(r"data : (\d+) \(should be (\d+)\)", file.extra_info)
        if short and int(short[2]) < int(short[1]) < _UNKNOWN_SIZE:
            raise Unreadable(
                f"is truncated: it holds {short[2]} of {short[1]} bytes of samples; copy it again"
            )
        samples = file.read(dtype="float32", always_2d=True)
        series = [Series(values, rate_hz=float(file.samplerate)) for values in samples.T]
        whole = file.subtype not in ("FLOAT", "DOUBLE")
        notes = ["its whole-number samples were scaled so that full scale is 1"] if whole else []
        return [Reading(series, f"{file.format}, {file.subtype_info}", notes=notes)]
