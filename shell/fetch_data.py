"""Download public data sets from their owners into ROTORKIT_DATA, and write their manifests.

The data stays its owners', under their terms: see docs/importing.md. A rerun fetches only what is
missing or damaged.
"""

import argparse
import csv
import hashlib
import os
import shutil
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import Request, urlopen

GITHUB = "https://raw.githubusercontent.com"
#: Where each set lies. A file's ``upstream`` cell, or else its name, completes the address.
SOURCES = {
    "adi-cbm": f"{GITHUB}/analogdevicesinc/CbM-Datasets/805b33c0a05a8571873ad550bf834a7caa684ce7"
    "/SampleMotorDataLimerick/SpectraQuest_Rig_Data_Voyager_3/Data_ADXL356C",
    "hit-sm": f"{GITHUB}/hitwzc/Bearing-datasets",
    "cwru": "https://engineering.case.edu/sites/default/files",
    "keyphasor": f"{GITHUB}/sexroute/phase/a6abdebf6d421cec76577c20a35c7429ce01aaf4",
}
MANIFEST_COLUMNS = ("path", "label", "rpm", "rate", "load")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(url: str, path: Path, checksum: str) -> None:
    """Download beside ``path``, and give the file its name only if it is the right one."""
    part = path.with_name(f".{path.name}.part")
    try:
        request = Request(url, headers={"User-Agent": "rotorkit"})
        with urlopen(request, timeout=60) as response, part.open("wb") as file:
            shutil.copyfileobj(response, file)
        if sha256(part) != checksum:
            raise OSError("its checksum differs from the listed one")
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def fetch_set(folder: Path, base: str, files: list[dict[str, str]]) -> bool:
    """Whether the set is now complete. Only a complete one gets its manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    failed = 0
    for file in files:
        path, url = folder / file["path"], f"{base}/{quote(file['upstream'] or file['path'])}"
        if path.exists() and sha256(path) == file["sha256"]:
            continue
        try:
            fetch(url, path, file["sha256"])
            print(path, file=sys.stderr)
        except (OSError, HTTPException) as error:
            print(f"{path}: cannot be fetched from {url}: {error}", file=sys.stderr)
            failed += 1
    columns = [name for name in MANIFEST_COLUMNS if files[0][name]]
    if not failed and "label" in columns:
        rows = [columns, *([file[name] for name in columns] for file in files)]
        text, manifest = "".join(",".join(row) + "\n" for row in rows), folder / "manifest.csv"
        if not manifest.exists():
            manifest.write_bytes(text.encode())
    return not failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"Any of {', '.join(SOURCES)}. Default: all.")
    parser.add_argument("--mirror", help="Fetch MIRROR/SET/... instead of from the owners.")
    parser.add_argument("--list", type=Path, default=Path(__file__).with_name("data-files.csv"))
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SOURCES):
        parser.error(f"no set named {min(unknown)!r}; choose from {', '.join(SOURCES)}")
    if not (root := os.environ.get("ROTORKIT_DATA")):
        parser.error("set ROTORKIT_DATA to the folder that should hold the data")
    with options.list.open(newline="") as listing:
        listed = list(csv.DictReader(listing))
    incomplete = []
    for name in options.sets or dict.fromkeys(file["set"] for file in listed):
        base = f"{options.mirror}/{name}" if options.mirror else SOURCES[name]
        if not fetch_set(Path(root, name), base, [file for file in listed if file["set"] == name]):
            incomplete.append(name)
    if incomplete:
        sys.exit(f"incomplete: {', '.join(incomplete)}; run this again to fetch what is missing")


if __name__ == "__main__":
    main()
