"""One input of an NI task: its range, its excitation and its coupling."""

from nidaqmx import Task
from nidaqmx.constants import AccelSensitivityUnits, Coupling, ExcitationSource

from rotorkit.errors import RotorkitError
from rotorkit.ingest.daq.ni_devices import Device
from rotorkit.ingest.daq.wiring import SENSORS, sensitivity_mv, sensitivity_text
from rotorkit.physics.rig import Input

_SWING_V = {"accelerometer": 5, "probe": 24, "tachometer": 24}


class NiInput:
    """``limit`` is the end of the range, and ``gain`` turns a reading into the channel's unit."""

    def __init__(self, device: Device, wire: Input, iepe: bool) -> None:
        self.device, self.wire = device, wire
        terminal = wire.terminal.rpartition("/")[2].lower()
        self.place = f"{device.name}/{terminal}"
        self.powered = iepe and wire.kind == "accelerometer"
        if terminal not in device.terminals:
            raise RotorkitError(
                f"{device.name}: has no input {terminal!r}; "
                f"choose from {', '.join(device.terminals)}"
            )
        if self.powered and not device.iepe_a:
            raise RotorkitError(
                f"{device.name}: cannot power an IEPE sensor; give `iepe=False` if it has a supply"
            )
        if not self.powered and device.currents_a and 0 not in device.currents_a:
            raise RotorkitError(
                f"{device.name}: cannot switch its IEPE current off, which could harm the "
                f"{wire.kind} on {terminal}; use another module"
            )
        ranges_v = device.ranges_v
        self.range_v = next((v for v in ranges_v if v >= _SWING_V[wire.kind]), ranges_v[-1])
        per_volt = 1000 / sensitivity_mv(wire)
        self.limit = self.range_v * per_volt
        self.gain = 1 if self.powered else per_volt  # the driver scales IEPE sensors
        self.can_block_dc = Coupling.AC in device.couplings
        wanted = wire.kind in SENSORS or Coupling.DC not in device.couplings
        self.blocks_dc = self.powered or (self.can_block_dc and wanted)

    def add_to(self, task: Task, alias: str) -> None:
        if self.powered:
            limit_g = 0.999 * self.limit  # rounding must not carry it past the range
            channel = task.ai_channels.add_ai_accel_chan(
                self.place,
                alias,
                min_val=-limit_g,
                max_val=limit_g,
                sensitivity=sensitivity_mv(self.wire),
                sensitivity_units=AccelSensitivityUnits.MILLIVOLTS_PER_G,
                current_excit_source=ExcitationSource.INTERNAL,
                current_excit_val=self.device.iepe_a,
            )
        else:
            channel = task.ai_channels.add_ai_voltage_chan(
                self.place, alias, min_val=-self.range_v, max_val=self.range_v
            )
            if self.device.currents_a:
                channel.ai_excit_val = 0
        self._channel = channel
        self.couple(self.blocks_dc)

    def couple(self, blocks_dc: bool) -> None:
        """Choose AC or DC coupling, if the device has both. Its task must not be running."""
        self.blocks_dc = blocks_dc
        if self.can_block_dc and Coupling.DC in self.device.couplings:
            self._channel.ai_coupling = Coupling.AC if blocks_dc else Coupling.DC

    def __str__(self) -> str:
        scale = f" at {sensitivity_text(self.wire)}" * (self.wire.kind in SENSORS)
        power = f"IEPE on at {1e3 * self.device.iepe_a:g} mA" if self.powered else "IEPE off"
        return (
            f"{self.place} is {self.wire.name}: {self.wire.kind}{scale}, {power}, "
            f"{'AC' if self.blocks_dc else 'DC'}-coupled, up to {self.range_v:g} V peak"
        )
