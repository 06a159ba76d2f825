"""``rotorkit acquire``"""

import shutil
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rotorkit.cli.options import STDIO
from rotorkit.ingest.daq import capture, finish
from rotorkit.ingest.daq.wiring import Wiring
from rotorkit.steps.acquire import acquire

_METER_S = 30


def _wiring(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Device and sensors", **more)


def command(
    rpm: Annotated[
        float | None, typer.Option(help="Nominal speed. The true one is measured.")
    ] = None,
    label: Annotated[str, typer.Option(help="The machine's known state, such as healthy.")] = "",
    group: Annotated[
        str, typer.Option(help="Name of this mounting. Default: a new one for each command.")
    ] = "",
    seconds: Annotated[float | None, typer.Option(help="Length of a take. Default: 2.")] = None,
    takes: Annotated[int, typer.Option(help="Takes to record into the file.")] = 1,
    pause: Annotated[float, typer.Option(help="Seconds between takes.")] = 0.0,
    require_rotation: Annotated[
        bool,
        typer.Option("--require-rotation", help="Flag a take as stopped if no speed shows in it."),
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            allow_dash=True,
            help="A new file. Default: a time-stamped one, also sent down a pipe.",
        ),
    ] = None,
    folder: Annotated[Path, typer.Option(help="Where time-stamped files go.")] = Path(),
    list_: Annotated[
        bool, typer.Option("--list", help="Show the devices and their limits.")
    ] = False,
    meter: Annotated[
        bool, typer.Option("--meter", help="Show live levels for 30 s or --seconds; save nothing.")
    ] = False,
    recover: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Save the `.unfinished` folder of a killed capture."),
    ] = None,
    device: Annotated[
        str | None, _wiring(help="An NI device, or sim. Default: the only one that suits.")
    ] = None,
    server: Annotated[
        str | None, _wiring(metavar="HOST[:PORT]", help="An NI gRPC device server, without TLS.")
    ] = None,
    rig: Annotated[Path | None, _wiring(help="TOML file that lists the inputs.")] = None,
    accelerometer: Annotated[
        list[str] | None,
        _wiring(help="`ai0` (default) or `NAME=ai0`; repeatable. Names x and y make a pair."),
    ] = None,
    probe: Annotated[list[str] | None, _wiring(help="A proximity probe, written alike.")] = None,
    tach: Annotated[str | None, _wiring(help="The analog input of a tachometer.")] = None,
    pulses_per_rev: Annotated[float | None, _wiring(help="Of the tachometer. Default: 1.")] = None,
    sensitivity: Annotated[
        list[str] | None,
        _wiring(help="Once, or for each sensor. Default: 100mV/g, and 7.87mV/um for probes."),
    ] = None,
    iepe: Annotated[bool, _wiring(help="Power the accelerometers from the device.")] = True,
    rate: Annotated[
        float | None, _wiring(help="In Hz. Default: 50000, or the nearest that the device has.")
    ] = None,
    settle: Annotated[float, _wiring(help="Seconds to discard after switching on.")] = 3.0,
    fault: Annotated[
        str | None,
        _wiring(help="For sim: as `crack:3`, or stopped or dead-sensor. Default: the label's."),
    ] = None,
    seed: Annotated[int | None, _wiring(help="For sim. Default: a fresh take each time.")] = None,
) -> None:
    """Record from an NI device, or from the simulated rig.

    A take is never overwritten. After an overflow, a lost device or Ctrl-C, what was read is
    saved and flagged incomplete.

    Example: `rotorkit acquire --rpm 1750 --label healthy --takes 5`
    """
    wiring: dict[str, Any] = {
        "device": device,
        "server": server,
        "rig": rig,
        "accelerometer": accelerometer or (),
        "probe": probe or (),
        "tach": tach,
        "sensitivity": sensitivity or (),
        "iepe": iepe,
        "rate_hz": rate,
        "settle_s": settle,
        "fault": fault,
        "seed": seed,
    }
    if list_:
        print(*capture.list_devices(server), sep="\n")
    elif meter:
        for line in capture.watch_levels(
            Wiring(**wiring), _METER_S if seconds is None else seconds, rpm
        ):
            print(line, flush=True)
    elif recover:
        finish.recover(recover)
    else:
        output = None if output == STDIO else output
        recordings = acquire(
            rpm=rpm,
            label=label,
            group=group,
            seconds=seconds,
            takes=takes,
            pause_s=pause,
            pulses_per_rev=pulses_per_rev,
            require_rotation=require_rotation,
            output=output,
            folder=folder,
            **wiring,
        )
        if output is None and not sys.stdout.isatty():
            with Path(recordings.path).open("rb") as saved:
                shutil.copyfileobj(saved, sys.stdout.buffer)
            sys.stdout.buffer.flush()
