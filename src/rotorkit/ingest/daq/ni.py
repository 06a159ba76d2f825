"""One continuous NI-DAQmx task, from which the takes are cut."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from typing import Any

import numpy as np
from nidaqmx import GrpcSessionOptions, errors
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_readers import AnalogMultiChannelReader

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.ingest.daq import ni_driver
from rotorkit.ingest.daq.ni_devices import device_names, modules_of
from rotorkit.ingest.daq.ni_driver import explained
from rotorkit.ingest.daq.ni_inputs import NiInput
from rotorkit.ingest.daq.settling import Settling, rests_on_the_rail
from rotorkit.ingest.daq.wiring import SENSORS, Wiring

_BLOCK_S = 0.1
_BLOCK_VALUES = 200_000  # a gRPC reply holds 4 MiB
_TIMEOUT_S = 10
_MOST_SETTLING_S = 60


@contextmanager
def open_ni(wiring: Wiring) -> Iterator["NiSampler"]:
    """Configure and start the devices, and release them afterwards whatever happens."""
    with ni_driver.transport(wiring.server) as options:
        with explained(wiring.server or "NI-DAQmx"):
            wired = zip(modules_of(wiring, options), wiring.inputs, strict=True)
        sampler = NiSampler([NiInput(module, wire, wiring.iepe) for module, wire in wired])
        with closing(sampler):
            with explained(sampler.name):
                try:
                    sampler.start(options, wiring.wanted_rate_hz)
                except errors.Error as error:
                    sampler.close()
                    busy = options is not None and ni_driver.is_busy(error)
                    if not (busy and ni_driver.clear_abandoned(options, device_names(options))):
                        raise
                    sampler.start(options, wiring.wanted_rate_hz)
            sampler.describe(wiring.wanted_rate_hz)
            yield sampler


class NiSampler:
    """See ``Sampler``. The driver puts all the modules of a task on one clock."""

    def __init__(self, inputs: list[NiInput]) -> None:
        places = [one.place for one in inputs]
        for place in {place for place in places if places.count(place) > 1}:
            raise UsageError(
                f"two inputs are on {place}; change one, or name the sensors' module with `device=`"
            )
        # The driver's own names stay plain: it reads commas and colons in them as lists.
        self._inputs = {f"input{i}": one for i, one in enumerate(inputs)}
        self._gains = np.array([[one.gain] for one in inputs])
        self._modules = list({one.device.name: one.device for one in inputs}.values())
        self._task: Any = None
        self.name = " and ".join(module.name for module in self._modules)
        self.facts: dict[str, Any] = {
            "device": "; ".join(
                f"{module.product} {module.name}, serial {module.serial:08X}"
                for module in self._modules
            ),
            "simulated": any(module.simulated for module in self._modules),
        }

    def start(self, options: GrpcSessionOptions | None, wanted_hz: float) -> None:
        self._task = task = ni_driver.new_task(options, self._modules[0].name)
        for alias, one in self._inputs.items():
            one.add_to(task, alias)
        used = [one.device for one in self._inputs.values()]
        lowest_hz = max(module.lowest_rate_hz for module in used)
        highest_hz = min(module.highest_rate_hz(used.count(module)) for module in used)
        rate_hz = min(max(wanted_hz, lowest_hz), highest_hz)
        task.timing.cfg_samp_clk_timing(
            rate_hz,
            sample_mode=AcquisitionType.CONTINUOUS,
            samps_per_chan=int(ni_driver.BUFFER_S * rate_hz),
        )
        self.rate_hz = float(task.timing.samp_clk_rate)
        self._reader = AnalogMultiChannelReader(task.in_stream)
        task.start()

    def close(self) -> None:
        task, self._task = self._task, None
        if task is not None:
            with suppress(errors.Error):  # an unplugged device must not hide the first failure
                task.close()

    def describe(self, wanted_hz: float) -> None:
        for one in self._inputs.values():
            note(str(one))
        products = " with ".join(dict.fromkeys(module.product for module in self._modules))
        if abs(self.rate_hz / wanted_hz - 1) > 1e-6:
            note(f"{products} cannot sample at {wanted_hz:g} Hz; using {self.rate_hz:g} Hz")
        if len({module.product for module in self._modules}) > 1:
            note(f"{products}: their filters' delays differ, which shifts phase between them")

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        """A read that fails is dropped whole, since the driver does not say which part is sound."""
        size = max(1, min(round(_BLOCK_S * self.rate_hz), _BLOCK_VALUES // len(self._gains)))
        for start in range(0, samples, size):
            block = np.empty((len(self._gains), min(size, samples - start)))
            with explained(self.name):
                read = self._reader.read_many_sample(block, block.shape[1], _TIMEOUT_S)
            if read != block.shape[1]:
                raise RotorkitError(f"{self.name}: sent too few samples; check its cable")
            yield block * self._gains

    def settle(self, least_s: float) -> list[str]:
        inputs = list(self._inputs.values())
        settling = Settling(np.array([one.limit for one in inputs]))
        for waited_s in count(1):
            second = np.hstack([*self.blocks(max(1, round(self.rate_hz)))])
            if waited_s == 1 and self._recoupled(inputs[-1], second[-1]):
                return self.settle(least_s)
            watched = zip(inputs, settling.drifting(second), strict=True)
            drifting = [one.wire for one, drifts in watched if drifts and one.blocks_dc]
            if waited_s >= least_s and (not drifting or waited_s >= _MOST_SETTLING_S):
                break
            if waited_s == max(3, np.ceil(least_s)):
                note(f"waiting for {', '.join(wire.name for wire in drifting)} to settle")
        self.overloaded()  # asking clears what switching on has left
        return [wire.name for wire in drifting if wire.kind in SENSORS]

    def _recoupled(self, tach: NiInput, volts: np.ndarray) -> bool:
        """Restart with AC coupling if a tachometer rests outside the range, as a keyphasor may."""
        if (
            tach.wire.kind in SENSORS
            or tach.blocks_dc
            or not rests_on_the_rail(volts, tach.range_v)
        ):
            return False
        outside = f"{tach.place}: the tachometer lies outside the range of {tach.range_v:g} V peak"
        if not tach.can_block_dc:
            note(f"{outside}; use a voltage divider, or a module with AC coupling or a wider range")
            return False
        note(f"{outside}, so it is now AC-coupled")
        with explained(self.name):
            self._task.stop()
            tach.couple(blocks_dc=True)
            self._task.start()
        return True

    def discard(self, seconds: float) -> None:
        for _ in self.blocks(round(seconds * self.rate_hz)):
            pass
        self.overloaded()

    def overloaded(self) -> list[str]:
        stream = self._task.in_stream
        with suppress(errors.Error):  # not every device can tell
            if stream.overloaded_chans_exist:
                found = (self._inputs[alias].wire for alias in stream.overloaded_chans)
                return [wire.name for wire in found if wire.kind in SENSORS]  # pulses may clip
        return []
