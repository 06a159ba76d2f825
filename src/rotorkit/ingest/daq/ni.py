"""One continuous NI-DAQmx task, from which the takes are cut."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from nidaqmx import Task, errors
from nidaqmx.constants import AccelSensitivityUnits, AcquisitionType, Coupling, ExcitationSource
from nidaqmx.stream_readers import AnalogMultiChannelReader

from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.ingest.daq.ni_devices import Device, explained, find_devices, pick_device, transport
from rotorkit.ingest.daq.wiring import SENSORS, Wiring, sensitivity_mv, sensitivity_text
from rotorkit.physics.rig import Input

_BLOCK_S = 0.1
_BLOCK_VALUES = 200_000  # a gRPC reply holds 4 MiB
_BUFFER_S = 10  # how long the disk may stall without a loss
_TIMEOUT_S = 10
_SWING_V = {"accelerometer": 5, "probe": 24, "tachometer": 24}


@contextmanager
def open_ni(wiring: Wiring) -> Iterator["NiSampler"]:
    """Configure and start the device, and release it afterwards whatever happens."""
    names = {wire.terminal.rpartition("/")[0].strip("/") for wire in wiring.inputs}
    names.add(wiring.device or "")
    powered = wiring.iepe and any(wire.kind == "accelerometer" for wire in wiring.inputs)
    with transport(wiring.server) as options:
        with explained(wiring.server or "NI-DAQmx"):
            device = pick_device(find_devices(options), names - {""}, powered)
            task = Task(grpc_options=options)
        try:
            with explained(device.name):
                sampler = NiSampler(task, device, wiring)
            yield sampler
        finally:
            with suppress(errors.Error):  # an unplugged device must not hide the first failure
                task.close()


class NiSampler:
    """See ``Sampler``."""

    def __init__(self, task: Task, device: Device, wiring: Wiring) -> None:
        self._task, self._name = task, device.name
        # The driver's own names stay plain: it reads commas and colons in them as lists.
        self._names = {f"input{i}": wire.name for i, wire in enumerate(wiring.inputs)}
        gains = [
            _add_input(task, device, wire, alias, wiring.iepe)
            for alias, wire in zip(self._names, wiring.inputs, strict=True)
        ]
        self._gains = np.array(gains)[:, None]
        wanted_hz, highest_hz = wiring.wanted_rate_hz, device.highest_rate_hz(len(gains))
        rate_hz = min(max(wanted_hz, device.lowest_rate_hz), highest_hz)
        task.timing.cfg_samp_clk_timing(
            rate_hz, sample_mode=AcquisitionType.CONTINUOUS, samps_per_chan=int(_BUFFER_S * rate_hz)
        )
        self.rate_hz = float(task.timing.samp_clk_rate)
        if abs(self.rate_hz / wanted_hz - 1) > 1e-6:
            note(f"{device.product} cannot sample at {wanted_hz:g} Hz; using {self.rate_hz:g} Hz")
        self.facts: dict[str, Any] = {
            "device": f"{device.product} {device.name}, serial {device.serial:08X}",
            "simulated": device.simulated,
        }
        self._reader = AnalogMultiChannelReader(task.in_stream)
        task.start()

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        """A read that fails is dropped whole, since the driver does not say which part is sound."""
        size = max(1, min(round(_BLOCK_S * self.rate_hz), _BLOCK_VALUES // len(self._gains)))
        for start in range(0, samples, size):
            block = np.empty((len(self._gains), min(size, samples - start)))
            with explained(self._name):
                count = self._reader.read_many_sample(block, block.shape[1], _TIMEOUT_S)
            if count != block.shape[1]:
                raise RotorkitError(f"{self._name}: sent too few samples; check its cable")
            yield block * self._gains

    def discard(self, seconds: float) -> None:
        for _ in self.blocks(round(seconds * self.rate_hz)):
            pass
        self.overloaded()  # asking clears what switching on has left

    def overloaded(self) -> list[str]:
        stream = self._task.in_stream
        with suppress(errors.Error):  # not every device can tell
            if stream.overloaded_chans_exist:
                return [self._names[alias] for alias in stream.overloaded_chans]
        return []


def _add_input(task: Task, device: Device, wire: Input, alias: str, iepe: bool) -> float:
    """Add one channel. Returns what is left to multiply by: the driver scales IEPE sensors."""
    terminal = wire.terminal.rpartition("/")[2].lower()
    if terminal not in device.terminals:
        raise RotorkitError(
            f"{device.name}: has no input {terminal!r}; choose from {', '.join(device.terminals)}"
        )
    powered, gain = iepe and wire.kind == "accelerometer", 1000 / sensitivity_mv(wire)
    if powered and not device.iepe_a:
        raise RotorkitError(
            f"{device.name}: cannot power an IEPE sensor; give `iepe=False` if it has a supply"
        )
    if not powered and device.currents_a and 0 not in device.currents_a:
        raise RotorkitError(
            f"{device.name}: cannot switch its IEPE current off, which could harm the {wire.kind} "
            f"on {terminal}; use another module"
        )
    volts = next((v for v in device.ranges_v if v >= _SWING_V[wire.kind]), device.ranges_v[-1])
    place = f"{device.name}/{terminal}"
    if powered:
        limit_g = 0.999 * volts * gain  # rounding must not carry it past the range
        channel = task.ai_channels.add_ai_accel_chan(
            place,
            alias,
            min_val=-limit_g,
            max_val=limit_g,
            sensitivity=sensitivity_mv(wire),
            sensitivity_units=AccelSensitivityUnits.MILLIVOLTS_PER_G,
            current_excit_source=ExcitationSource.INTERNAL,
            current_excit_val=device.iepe_a,
        )
    else:
        channel = task.ai_channels.add_ai_voltage_chan(place, alias, min_val=-volts, max_val=volts)
        if device.currents_a:
            channel.ai_excit_val = 0
    coupling = Coupling.AC if wire.kind in SENSORS else Coupling.DC
    if len(device.couplings) > 1 and coupling in device.couplings:
        channel.ai_coupling = coupling
    scale = f" at {sensitivity_text(wire)}" * (wire.kind in SENSORS)
    power = f"IEPE on at {1e3 * device.iepe_a:g} mA" if powered else "IEPE off"
    note(f"{place} is {wire.name}: {wire.kind}{scale}, {power}")
    return 1 if powered else gain
