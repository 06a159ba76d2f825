"""NI TDMS, through npTDMS, with the scaling that DAQmx stored applied."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager
from nptdms.scaling import get_scaling

from rotorkit.data.quality import Flag
from rotorkit.ingest.cells import SECONDS, number, split_heading
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import A_SPECTRUM, Reading, Series, Unreadable
from rotorkit.ingest.readers.timing import rate_from_step

log_manager.set_level(logging.ERROR)  # what it warns of is reported here


def read(path: Path, options: ImportOptions) -> list[Reading]:
    with path.open("rb") as stream:  # given a name, npTDMS would trust an index file beside it
        file = TdmsFile.read(stream)
    flags = (Flag("incomplete"),) if file.file_status.incomplete_final_segment else ()
    found = {g.name: [c for c in g.channels() if _holds_signal(c)] for g in file.groups()}
    for group, channels in found.items():
        for channel in channels:
            _refuse_unscaled(channel.properties, file[group].properties, file.properties)
    groups = {name: [*map(_series, channels)] for name, channels in found.items() if channels}
    empty = [c.name for group in file.groups() for c in group.channels() if not len(c)]
    notes = [f"left out as empty: {', '.join(empty)}"] if empty else []
    if not groups and any(_is_spectrum(c) for g in file.groups() for c in g.channels()):
        raise Unreadable(A_SPECTRUM)
    rpm = number(str(file.properties.get("NI_CM_Speed", 0))) or None
    if len(groups) < 2 or len({tuple(s.name for s in group) for group in groups.values()}) > 1:
        groups = {"": [one for group in groups.values() for one in group]}
    last = list(groups)[-1]
    return [
        Reading(group, "TDMS", name, rpm, notes=notes, flags=flags if name == last else ())
        for name, group in groups.items()
    ]


def _refuse_unscaled(*properties: dict[str, Any]) -> None:
    """npTDMS hands back raw counts for a scale that it does not know."""
    stated = {key: value for level in reversed(properties) for key, value in level.items()}
    kinds = [value for key, value in stated.items() if key.endswith("]_Scale_Type")]
    if kinds and stated.get("NI_Scaling_Status") != "scaled" and get_scaling(*properties) is None:
        raise Unreadable(
            f"holds raw counts whose scale type ({', '.join(map(str, kinds))}) is not supported; "
            "export the scaled values from LabVIEW or DIAdem"
        )


def _is_spectrum(channel: Any) -> bool:
    properties = channel.properties
    return properties.get("wf_xunit_string") == "Hz" or properties.get("wf_xname") == "Frequency"


def _holds_signal(channel: Any) -> bool:
    return len(channel) > 0 and channel.dtype.kind in "fiuM" and not _is_spectrum(channel)


def _series(channel: Any) -> Series:
    values, properties = channel[:], channel.properties
    if values.dtype.kind == "M":
        return Series((values - values[0]) / np.timedelta64(1, "s"), channel.name, "s")
    name, unit = split_heading(channel.name)
    step = float(properties.get("wf_increment", 1))  # 1 is what LabVIEW writes when it has none
    unit_s = SECONDS.get(str(properties.get("wf_xunit_string")).lower(), 1)
    rate_hz = None if step == unit_s == 1 else rate_from_step(step, unit_s)
    return Series(values, name, str(properties.get("unit_string") or unit).strip(), rate_hz)
