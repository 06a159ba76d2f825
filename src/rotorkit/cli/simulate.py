"""``rotorkit simulate``"""

from pathlib import Path
from typing import Annotated

import typer

from rotorkit.cli.options import Output, Seed, check_output, write


def command(
    faults: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FAULT...",
            help="healthy, crack, breathing-crack, unbalance, misalignment, angular-misalignment, "
            "rub, whirl, looseness, bearing (or bearing-inner, bearing-outer, bearing-ball). "
            "`crack:3` sets a severity, and `crack+unbalance` combines faults.",
        ),
    ] = None,
    rpm: Annotated[
        list[float] | None, typer.Option(help="Set speed; repeatable. Default: the rig's list.")
    ] = None,
    run_up: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="FROM TO", help="Sweep between two speeds in rpm, with a keyphasor."),
    ] = None,
    severity: Annotated[
        list[float] | None,
        typer.Option(help="In the fault's unit; repeatable. Default: the rig's list."),
    ] = None,
    takes: Annotated[
        int | None, typer.Option(help="Mountings of each case. Default: 4; 1 in the paper's sweep.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Length of a take. Default: 2.")] = None,
    rate: Annotated[float | None, typer.Option(help="Sampling rate in Hz. Default: 50000.")] = None,
    sensor: Annotated[
        str | None,
        typer.Option(help="accelerometer (default), or an X/Y pair: accelerometers or probes."),
    ] = None,
    keyphasor: Annotated[
        bool, typer.Option("--keyphasor", help="Add a channel with one pulse a revolution.")
    ] = False,
    noise: Annotated[float, typer.Option(help="Factor on the sensors' broadband noise.")] = 1.0,
    labels: Annotated[
        str | None,
        typer.Option(
            help="severity (`crack_3mm`; default) or fault (`crack`; default in presets)."
        ),
    ] = None,
    rig: Annotated[Path | None, typer.Option(help="TOML file that describes another rig.")] = None,
    preset: Annotated[
        str | None,
        typer.Option(help="simulation-paper, or random for a new rig and speed in every take."),
    ] = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Simulate recordings of a rotor with faults.

    The default rig has a 10 mm by 500 mm shaft, and runs at 1500, 1750 and 2000 rpm.
    Every take is a new mounting, with its own residual unbalance, alignment and noise.

    Example: `rotorkit simulate healthy crack --rpm 1500 --takes 8 -o source.h5`
    """
    from rotorkit.steps.simulate import stream_simulations

    check_output(output, [rig])
    recordings = stream_simulations(
        *faults or (),
        rpm=rpm or (),
        run_up=run_up,
        severity=severity or (),
        takes=takes,
        seconds=seconds,
        rate_hz=rate,
        sensor=sensor,
        keyphasor=keyphasor,
        noise=noise,
        labels=labels,
        rig=rig,
        preset=preset,
        seed=seed,
    )
    write(recordings, output)
