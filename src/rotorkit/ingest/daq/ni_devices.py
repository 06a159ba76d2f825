"""Reach NI's driver, here or through its gRPC device server, and ask what is attached."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
from nidaqmx import GrpcSessionOptions, errors
from nidaqmx.constants import Coupling
from nidaqmx.system import System

from rotorkit.errors import RotorkitError, UsageError

DEFAULT_PORT = 31763
DEADLINE_S = 30.0  # for each remote call; nidaqmx would wait for ever on a cut cable

_TRY_SIM = "to try rotorkit without hardware, give `device=sim`"
_OVERFLOW = "samples were lost in an overflow; lower `rate_hz=`, or close other programs"
_CAUSES = {
    -200279: _OVERFLOW,
    -200361: _OVERFLOW,
    -200010: _OVERFLOW,
    -200284: "stopped sending samples; check its cable and power",
    -201003: "cannot be reached; check its cable and power",
    -50103: "is in use by another program; close that one, such as a test panel in NI MAX",
}


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turn every failure of nidaqmx into one line."""
    try:
        yield
    except (errors.DaqNotFoundError, errors.DaqNotSupportedError) as error:
        raise RotorkitError(
            "the NI-DAQmx driver is not installed; install it (Windows or Linux), or give "
            f"`server=` for a device on another computer; {_TRY_SIM}"
        ) from error
    except errors.RpcError as error:
        raise RotorkitError(
            f"{where}: the NI gRPC device server gave no answer ({error.description}); "
            "check `server=`, the network, and that the server is running"
        ) from error
    except errors.Error as error:
        code = getattr(error, "error_code", 0)
        cause = _CAUSES.get(code) or " ".join(str(error).split())
        raise RotorkitError(f"{where}: {cause} (NI error {code})") from error


class _Deadline(grpc.UnaryUnaryClientInterceptor):
    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(details._replace(timeout=DEADLINE_S), request)


@contextmanager
def transport(server: str | None) -> Iterator[GrpcSessionOptions | None]:
    """The options that lead to ``HOST[:PORT]``, or None for this computer's own driver."""
    if not server:
        yield None
        return
    address = server if server.rpartition(":")[2].isdecimal() else f"{server}:{DEFAULT_PORT}"
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield GrpcSessionOptions(grpc.intercept_channel(channel, _Deadline()), "")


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


def find_devices(options: GrpcSessionOptions | None) -> list[Device]:
    """Those that can sample a voltage on a clock. A chassis or a thermocouple module cannot."""
    system = System.remote(options) if options else System.local()
    devices = map(_describe, system.devices)
    return [d for d in devices if d.terminals and d.ranges_v and d.highest_single_rate_hz]


def _describe(device: Any) -> Device:
    def ask(attribute: str, default: Any) -> Any:
        try:
            return getattr(device, attribute)
        except errors.DaqError:  # a device refuses to be asked about what it lacks
            return default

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


def pick_device(devices: Sequence[Device], names: set[str], iepe: bool) -> Device:
    """The device that ``names`` agree on or, without any, the one real device that suits."""
    if len({name.lower() for name in names}) > 1:
        raise UsageError(f"all inputs must be on one device, not on {' and '.join(sorted(names))}")
    attached = ", ".join(f"{device.name} ({device.product})" for device in devices) or "none"
    if names:
        name = next(iter(names))
        fitting = [device for device in devices if device.name.lower() == name.lower()]
        lacking = f"no device is named {name!r}"
    else:
        fitting = [d for d in devices if not d.simulated and (d.iepe_a or not iepe)]
        lacking = f"no real device with {'IEPE' if iepe else 'analog'} inputs was found"
    if not fitting:
        raise RotorkitError(f"{lacking} (attached: {attached}); name one as `device=`; {_TRY_SIM}")
    if len(fitting) > 1:
        raise RotorkitError(f"several devices would do ({attached}); choose one with `device=`")
    return fitting[0]
