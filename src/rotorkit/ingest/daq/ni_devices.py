"""What is attached to NI's driver, and which module each input is on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nidaqmx import GrpcSessionOptions, errors
from nidaqmx.constants import Coupling
from nidaqmx.system import System

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.ingest.daq.ni_driver import TRY_SIM, UNREACHABLE, explained
from rotorkit.ingest.daq.wiring import SENSORS, Wiring


@dataclass(frozen=True)
class Device:
    """A device with analog inputs, and its limits."""

    name: str
    product: str
    serial: int
    simulated: bool
    terminals: list[str]
    lowest_rate_hz: float
    highest_single_rate_hz: float
    highest_multi_rate_hz: float
    simultaneous: bool
    ranges_v: list[float]
    currents_a: list[float]
    couplings: list[Coupling]

    def highest_rate_hz(self, channels: int) -> float:
        if channels == 1:
            return self.highest_single_rate_hz
        return self.highest_multi_rate_hz / (1 if self.simultaneous else channels)

    @property
    def iepe_a(self) -> float:
        """The usual 4 mA, or the nearest current that the device has; zero if it has none."""
        return min(filter(None, self.currents_a), key=lambda a: abs(a - 0.004), default=0)

    def __str__(self) -> str:
        iepe = f"IEPE at {1e3 * self.iepe_a:g} mA" if self.iepe_a else "no IEPE"
        return (
            f"{self.name}: {self.product}{', simulated by NI MAX' * self.simulated}, "
            f"{self.terminals[0]} to {self.terminals[-1]}, up to {self.highest_rate_hz(1):g} Hz, "
            f"{max(self.ranges_v):g} V peak, {iepe}"
        )


@dataclass(frozen=True)
class Unreachable:
    """A device that the driver lists, and that does not answer."""

    name: str
    trouble: str

    def __str__(self) -> str:
        return self.trouble


def device_names(options: GrpcSessionOptions) -> list[str]:
    return System.remote(options).devices.device_names


def find_devices(
    options: GrpcSessionOptions | None, only: Sequence[str] = ()
) -> list[Device | Unreachable]:
    """Those that can sample a voltage on a clock: a chassis or a thermocouple module cannot.

    Given ``only``, no others are asked, since one that is off the network takes long to fail.
    """
    found: list[Device | Unreachable] = []
    for device in (System.remote(options) if options else System.local()).devices:
        if only and device.name.lower() not in only:
            continue
        try:
            with explained(device.name):
                described = _describe(device)
        except RotorkitError as error:
            found.append(Unreachable(device.name, str(error)))
            continue
        if described.terminals and described.ranges_v and described.highest_single_rate_hz:
            found.append(described)
    return found


def _describe(device: Any) -> Device:
    def ask(attribute: str, default: Any) -> Any:
        try:
            return getattr(device, attribute)
        except errors.DaqError as error:
            if error.error_code in UNREACHABLE:
                raise
            return default  # a device refuses to be asked about what it lacks

    return Device(
        name=device.name,
        product=ask("product_type", "unknown product"),
        serial=ask("serial_num", 0),
        simulated=ask("is_simulated", False),
        terminals=[name.rpartition("/")[2] for name in device.ai_physical_chans.channel_names],
        lowest_rate_hz=ask("ai_min_rate", 0),
        highest_single_rate_hz=ask("ai_max_single_chan_rate", 0),
        highest_multi_rate_hz=ask("ai_max_multi_chan_rate", 0),
        simultaneous=ask("ai_simultaneous_sampling_supported", False),
        ranges_v=sorted(ask("ai_voltage_rngs", [])[1::2]),
        currents_a=ask("ai_current_int_excit_discrete_vals", []),
        couplings=ask("ai_couplings", []),
    )


def modules_of(wiring: Wiring, options: GrpcSessionOptions | None) -> list[Device]:
    """The device of each input: the one in its terminal, as in ``Mod2/ai0``, or else the main one.

    That is ``wiring.device``, or the one that the sensors name, or the one real device that suits.
    """
    names = [wire.terminal.rpartition("/")[0].strip("/") for wire in wiring.inputs]
    pairs = zip(names, wiring.inputs, strict=True)
    of_sensors = {name.lower(): name for name, wire in pairs if name and wire.kind in SENSORS}
    if not wiring.device and len(of_sensors) > 1 and "" in names:
        raise UsageError("the sensors are on several modules; write each input as MODULE/ai0")
    main = wiring.device or next(iter(of_sensors.values()), "")
    names = [name or main for name in names]
    found = find_devices(options, [name.lower() for name in names] if all(names) else ())
    by_name = {device.name.lower(): device for device in found}
    modules: dict[str, Device] = {}
    for name in filter(None, names):
        if (device := by_name.get(name.lower())) is None:
            raise _lacking(f"no device is named {name!r}", find_devices(options))
        if isinstance(device, Unreachable):
            raise RotorkitError(device.trouble)
        modules[name] = device
    if "" in names:
        modules[""] = _suitable(found, wiring, modules.get(names[-1]))
    return [modules[name] for name in names]


def _suitable(found: list[Device | Unreachable], wiring: Wiring, tach: Device | None) -> Device:
    iepe = wiring.iepe and any(wire.kind == "accelerometer" for wire in wiring.inputs)
    answering = [device for device in found if isinstance(device, Device)]
    fitting = [d for d in answering if (d is tach or not d.simulated) and (d.iepe_a or not iepe)]
    if not fitting:
        raise _lacking(
            f"no real device with {'IEPE' if iepe else 'analog'} inputs was found", found
        )
    if len(fitting) > 1 and tach not in fitting:
        raise RotorkitError(
            f"several devices would do ({_listed(found)}); choose one with `device=`"
        )
    for device in found:
        if isinstance(device, Unreachable):
            note(f"passing over {device}")
    return tach if tach in fitting else fitting[0]


def _listed(found: list[Device | Unreachable]) -> str:
    products = (d.product if isinstance(d, Device) else "cannot be reached" for d in found)
    return ", ".join(f"{d.name} ({what})" for d, what in zip(found, products, strict=True))


def _lacking(what: str, found: list[Device | Unreachable]) -> RotorkitError:
    attached = _listed(found) or "none"
    return RotorkitError(f"{what} (attached: {attached}); name one with `device=`; {TRY_SIM}")
