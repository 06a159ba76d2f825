"""Make the simulated CSV recordings in this folder, and their manifest."""

import csv
from pathlib import Path

import numpy as np

import rotorkit

HERE = Path(__file__).parent


def make(folder: Path) -> None:
    recordings = rotorkit.simulate(
        "healthy",
        "crack:3",
        "unbalance:2",
        rig=HERE / "rig.toml",
        rpm=[1500, 1750],
        takes=4,
        seconds=1,
        rate_hz=5000,
        labels="fault",
    )
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file, lineterminator="\n")
        manifest.writerow(["path", "label", "rpm", "rate", "origin"])
        for row in range(len(recordings)):
            meta = recordings.meta.row(row)
            name = "{label}_{rpm:g}_{take_number}.csv".format(**meta)
            times_s = np.arange(meta["samples"]) / meta["rate_hz"]
            table = np.column_stack([times_s, recordings.signal(row)[0]])
            header = "time (s),bearing (g)"
            np.savetxt(folder / name, table, "%.4f,%.6f", header=header, comments="")
            manifest.writerow([name, meta["label"], round(meta["rpm"]), 5000, "simulated"])


if __name__ == "__main__":
    make(HERE)
