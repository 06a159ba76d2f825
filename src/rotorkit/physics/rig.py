"""The rig file. Its defaults are the crack paper's rig, with the unknowns filled in."""

import math
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rotorkit.errors import RotorkitError, UsageError, cannot_read
from rotorkit.physics.bearings import parse_bearing

# The outer bounds keep every product of a few settings inside float32.
Positive = Annotated[float, Field(ge=1e-6, le=1e9, strict=True)]
Amount = Annotated[float, Field(ge=0, le=1e9, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Spread = Annotated[float, Field(ge=0, le=0.05, strict=True)]
Damping = Annotated[float, Field(ge=1e-3, le=20, strict=True)]


class Section(BaseModel):
    """A table of the rig file. Unknown keys are refused, so a misspelling cannot pass unseen."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        """A copy with these changes, unchecked. A dictionary changes keys inside a section."""
        for name, change in changes.items():
            if isinstance(change, dict) and isinstance(section := getattr(self, name), Section):
                changes[name] = section.but(**change)
        return self.model_copy(update=changes)


class Shaft(Section):
    length_mm: Positive = 500
    diameter_mm: Positive = 10
    youngs_modulus_gpa: Positive = 211
    poisson_ratio: Annotated[float, Field(ge=0, lt=0.5, strict=True)] = 0.3
    density_kg_per_m3: Amount = 7810
    flexible: bool = True


class Disc(Section):
    mass_kg: Positive = 0.45
    residual_eccentricity_um: Amount = 15
    unbalance_radius_mm: Positive = 30


class Bearings(Section):
    stiffness_n_per_m: tuple[Positive, Positive] = (7e5, 1e6)
    damping_ratio: Damping = 0.02
    balls: Annotated[int, Field(ge=3, le=200, strict=True)] = 8
    ball_to_pitch_diameter: Annotated[float, Field(ge=0.01, le=0.5, strict=True)] = 0.238
    impulse_n_s_per_mm: Positive = 1e-4
    waviness_n: Amount = 0.002
    noise_n_per_root_hz: Amount = 1e-5


class Housing(Section):
    mass_kg: Positive = 1
    resonances_hz: Annotated[tuple[Positive, ...], Field(max_length=50)] = (160, 1800, 4200)
    damping_ratio: Damping = 0.05


class Coupling(Section):
    articulation_mm: Positive = 24
    stiffness_n_m_per_rad: Positive = 0.35
    power_w: Amount = 124
    direction_deg: Annotated[float, Field(strict=True)] = 90
    residual_offset_um: Amount = 5
    noise_n_per_root_hz: Amount = 5e-4


class Rub(Section):
    stiffness_n_per_m: Positive = 1e6
    friction: Share = 0.3
    chatter_per_root_hz: Share = 1e-4


class Looseness(Section):
    stiffness_loss: Annotated[float, Field(gt=0, lt=1, strict=True)] = 0.6


class Film(Section):
    swirl_ratio: Annotated[float, Field(ge=0.1, le=0.5, strict=True)] = 0.45
    onset_rpm: Positive = 1000
    damping_ratio: Damping = 3


class Sensor(Section):
    kind: Literal["accelerometer", "accelerometers", "probes"] = "accelerometer"
    keyphasor: bool = False
    noise_ug_per_root_hz: Amount = 5
    noise_nm_per_root_hz: Amount = 1
    runout_um: Amount = 0.5


class Variation(Section):
    """Standard deviations from mounting to mounting, as shares of the value."""

    random_angles: bool = True
    speed: Spread = 0.003
    wander: Spread = 0.001
    residual_unbalance: Share = 0.3
    span: Spread = 0.003
    bearing_stiffness: Share = 0.2
    damping: Share = 0.15
    resonances: Share = 0.03
    sensor_gain: Share = 0.05
    noise: Share = 0.2


class Run(Section):
    rpm: Annotated[tuple[Positive, ...], Field(min_length=1)] = (1500, 1750, 2000)
    seconds: Positive = 2
    rate_hz: Positive = 50_000


class Input(Section):
    """One channel of a real rig, for ``acquire``. The simulator does not read it."""

    terminal: str
    kind: Literal["accelerometer", "probe", "tachometer"] = "accelerometer"
    name: str = ""
    sensitivity: Positive | None = None
    axis: Literal["", "x", "y"] = ""
    pulses_per_rev: Positive = 1


class Rig(Section):
    """A disc at the middle of a shaft on two bearings, and what measures it."""

    shaft: Shaft = Shaft()
    disc: Disc = Disc()
    bearings: Bearings = Bearings()
    housing: Housing = Housing()
    coupling: Coupling = Coupling()
    rub: Rub = Rub()
    looseness: Looseness = Looseness()
    film: Film = Film()
    sensor: Sensor = Sensor()
    variation: Variation = Variation()
    run: Run = Run()
    severities: dict[str, Annotated[tuple[Positive, ...], Field(min_length=1)]] = {}
    inputs: tuple[Input, ...] = ()
    bearing: str = ""

    def with_bearing(self, text: str) -> Self:
        """The rig on the bearing that ``text`` names, so that its defect orders are true."""
        if (orders := parse_bearing(text)) is None:
            return self
        balls = orders.bpfo + orders.bpfi
        ratio = (orders.bpfi - orders.bpfo) / balls
        geometry = {"balls": round(balls), "ball_to_pitch_diameter": ratio}
        return self.but(bearing=text.strip(), bearings=geometry)

    @property
    def mass_kg(self) -> float:
        """The disc, and the 17/35 of a flexible shaft that moves with it."""
        shaft = self.shaft
        volume_m3 = math.pi / 4 * shaft.diameter_mm**2 * shaft.length_mm * 1e-9
        return self.disc.mass_kg + shaft.flexible * 17 / 35 * shaft.density_kg_per_m3 * volume_m3

    @property
    def stiffness_n_per_m(self) -> complex:
        """By axis: the shaft, 48EI/L³, in series with the two bearings side by side."""
        shaft = self.shaft
        bending = shaft.youngs_modulus_gpa * 1e9 * math.pi / 64 * (shaft.diameter_mm / 1e3) ** 4
        give = shaft.flexible * (shaft.length_mm / 1e3) ** 3 / (48 * bending)
        return complex(*(1 / (give + 0.5 / k) for k in self.bearings.stiffness_n_per_m))

    @property
    def critical_rad_s(self) -> complex:
        """The natural frequency along each axis."""
        k = self.stiffness_n_per_m / self.mass_kg
        return complex(math.sqrt(k.real), math.sqrt(k.imag))

    @property
    def damping_n_s_per_m(self) -> complex:
        return 2 * self.bearings.damping_ratio * self.mass_kg * self.critical_rad_s


def load_rig(rig: Rig | str | os.PathLike[str] | None) -> Rig:
    """Read a TOML rig file. Keys that it leaves out keep their defaults."""
    if rig is None or isinstance(rig, Rig):
        return rig.with_bearing(rig.bearing) if rig else Rig()
    try:
        return load_rig(Rig.model_validate(tomllib.loads(Path(rig).read_text("utf-8-sig"))))
    except UsageError as error:
        raise RotorkitError(f"{rig}: {error}") from error
    except OSError as error:
        raise cannot_read(rig, error) from error
    except UnicodeDecodeError as error:
        raise RotorkitError(f"{rig}: is not UTF-8 text; save it as UTF-8 TOML") from error
    except ValidationError as error:
        raise RotorkitError(f"{rig}: {_explain(error.errors()[0])}") from error
    except (ValueError, RecursionError) as error:
        raise RotorkitError(f"{rig}: is not valid TOML ({error}); correct that line") from error


def _explain(problem: Any) -> str:
    names = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if problem["type"] == "extra_forbidden" and names[-1] == "bearing":
        return "has `bearing` inside a table; move it to the top, above every [heading]"
    if problem["type"] == "extra_forbidden":
        tables: dict[str, Any] = {name: type(section) for name, section in Rig()}
        tables.update({"": Rig, "inputs": Input})
        known = tables[".".join(names[:-1])].model_fields
        return f"has no setting named {key!r}; choose from {', '.join(known)}"
    if problem["type"] == "missing":
        return f"{key} lacks a value; add it"
    expected = {"tuple_type": "should be a list", "model_type": "should be a table"}
    expected["string_type"] = "should be text, in quotes"
    reason = expected.get(problem["type"], problem["msg"].removeprefix("Input "))
    return f"{key} is {problem['input']!r}, but {reason[0].lower()}{reason[1:]}"
