"""Time `rotorkit import` on a folder of CSV files against numpy.loadtxt, with peak memory.

    python benchmarks/importing.py [--megabytes 500] [--shape wide|narrow]

`wide` files are shaped like MaFaulDa's: a tachometer and seven sensors, 250,000 rows. `narrow`
ones are shaped like Analog Devices': time and three sensors, 40,000 rows, padded with spaces. Each
side is a process of its own, so start-up counts. loadtxt only parses; import also hashes, checks
quality, measures speed and writes HDF5.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

PEER = """
import sys, pathlib, numpy
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.csv")):
    numpy.loadtxt(path, delimiter=sys.argv[2])
"""
#: Rows, sensors, rate in Hz, delimiter, the format of a row, and import's options.
SHAPES = {
    "wide": (250_000, 7, 50_000, ",", ",".join(["%.5g"] * 8), ["--tach", "1"]),
    "narrow": (40_000, 3, 20_000, ";", "%g" + ";%.8f " * 3, []),
}


def write_folder(folder, shape, megabytes):
    """Files that differ in their last row, which is enough to make each a new recording."""
    rows, sensors, rate_hz, _, style, _ = SHAPES[shape]
    seconds = np.arange(rows) / rate_hz
    rng = np.random.default_rng(0)
    signal = np.sin(2 * np.pi * 29.5 * seconds) + rng.normal(size=(sensors, rows))
    pulses = 5 * (29.5 * seconds % 1 < 0.1) + rng.normal(0, 0.05, rows)
    table = np.c_[pulses if shape == "wide" else seconds, signal.T]
    text = io.BytesIO()
    np.savetxt(text, table[:-1], style)
    for number in range(round(megabytes * 1e6 / text.tell())):
        last = style % (table[-1, 0], *rng.normal(size=sensors))
        (folder / f"{number}.csv").write_bytes(text.getvalue() + f"{last}\n".encode())


def measure(command):
    """Wall seconds, CPU seconds and peak megabytes of a process."""
    started, peak, cpu = time.perf_counter(), 0, 0.0
    process = psutil.Popen(command, stderr=subprocess.PIPE)
    while process.poll() is None:
        peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(process.stderr.read().decode())
    return time.perf_counter() - started, cpu, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    options = parser.parse_args()
    program = Path(sys.executable).with_name("rotorkit")
    print("shape   side     wall s   CPU s  peak MB")
    for shape in options.shape or SHAPES:
        _, _, rate_hz, delimiter, _, extra = SHAPES[shape]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_folder(folder, shape, options.megabytes)
            stated = ["--rate", str(rate_hz), "--rpm", "1800", *extra]
            ours = measure([program, "import", folder, *stated, "-o", folder / "out.h5"])
            peer = measure([sys.executable, "-c", PEER, folder, delimiter])
        for side, (wall, cpu, peak) in {"import": ours, "loadtxt": peer}.items():
            print(f"{shape:7} {side:8} {wall:6.2f} {cpu:7.2f} {peak:8.0f}")
        print(f"{shape:7} import is {peer[0] / ours[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
