"""A stand-in for NI's gRPC device server on loopback, for the real nidaqmx client to talk to.

It decides rate coercion and overflow itself, so it proves nothing about NI's driver.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
import numpy as np
from nidaqmx._stubs import nidaqmx_pb2 as messages

SHAFT_HZ = 30


@dataclass
class Module:
    product: str = "NI 9234"
    inputs: int = 4
    top_hz: float = 51_200
    volts: float = 5
    currents: tuple = (0, 0.002)
    simulated: bool = False


NI_9230 = Module("NI 9230", 3, 12_800, 30, (0, 0.004))
CHASSIS = Module("cDAQ-9171", 0, 0, 0, ())


class Refusal(Exception):
    pass


def volts(terminal, seconds):
    """0.1 V at 30 Hz on ai0 and ai1, with harmonics and noise, and two pulses a turn on ai2."""
    turn = 2 * np.pi * SHAFT_HZ * seconds
    if terminal == "ai2":
        return np.clip(10 * np.sin(2 * turn) - 5, 0, 4)
    phase = turn + int(terminal[2:]) * np.pi / 2
    noise = np.random.default_rng(round(1e6 * seconds[0])).normal(0, 1e-3, len(seconds))
    return 0.1 * np.sin(phase) + 0.02 * np.sin(2 * phase) + 0.01 * np.sin(3 * phase) + noise


class FakeServer(grpc.GenericRpcHandler):
    def __init__(self):
        self.modules = {"cDAQ1": CHASSIS, "Mod1": Module()}
        self.calls = []
        self.refuse = {}  # the error code for a call, by its name
        self.before_read = lambda: None
        self.overloads = []  # answers to the next questions about overload
        self.channels, self.position, self.rate_hz = [], 0, 0
        self.closing = threading.Event()
        self.server = grpc.server(ThreadPoolExecutor(2), handlers=[self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def close(self):
        self.closing.set()
        self.server.stop(None).wait()

    @property
    def seconds(self):
        return self.position / self.rate_hz if self.rate_hz else 0

    def requests(self, name):
        return [request for called, request in self.calls if called == name]

    def at(self, seconds, action):
        """Run ``action`` once, before the first read from this time on."""

        def check():
            if self.seconds >= seconds:
                self.before_read = lambda: None
                return action()
            return None

        self.before_read = check

    def wait_for(self, seconds):
        deadline = time.monotonic() + 60
        while self.seconds < seconds and time.monotonic() < deadline:
            time.sleep(0.01)

    def service(self, details):
        name = details.method.rpartition("/")[2]
        reply = getattr(messages, f"{name}Response")

        def handle(request, context):
            self.calls.append((name, request))
            try:
                if name in self.refuse:
                    raise Refusal(self.refuse[name])
                return reply(**getattr(self, name, lambda _: {})(request) or {})
            except Refusal as refusal:
                context.set_trailing_metadata([("ni-error", str(refusal))])
                context.abort(grpc.StatusCode.UNKNOWN, "The driver says no.\n\nTask Name: task")

        parse = getattr(messages, f"{name}Request").FromString
        return grpc.unary_unary_rpc_method_handler(handle, parse, reply.SerializeToString)

    def GetSystemInfoAttributeString(self, request):
        return {"value": ", ".join(self.modules)}

    def device_attribute(self, request):
        name, module = request.device_name, self.modules[request.device_name]
        known = {
            0x631: module.product,
            0x632: 0x1ABCDEF,
            0x22CA: module.simulated,
            0x231E: ", ".join(f"{name}/ai{i}" for i in range(module.inputs)),
        }
        if module.inputs:
            known |= {0x298C: module.top_hz, 0x298D: module.top_hz, 0x298E: module.top_hz / 31}
            known |= {0x298F: True, 0x2990: [-module.volts, module.volts], 0x2994: 3}
            known |= {0x29CB: module.currents}
        if request.attribute_raw not in known:
            raise Refusal(-200197)
        return {"value": known[request.attribute_raw]}

    GetDeviceAttributeString = GetDeviceAttributeDouble = GetDeviceAttributeBool = device_attribute
    GetDeviceAttributeDoubleArray = GetDeviceAttributeUInt32 = device_attribute

    def GetDeviceAttributeInt32(self, request):
        return {"value_raw": self.device_attribute(request)["value"]}

    def CreateTask(self, request):
        self.channels, self.position = [], 0
        return {"task": {"name": "task"}, "new_session_initialized": True}

    def GetTaskAttributeString(self, request):
        return {"value": "task"}

    def add_channel(self, request, units_per_volt):
        device, terminal = request.physical_channel.split("/")
        self.module = self.modules[device]
        if request.max_val / units_per_volt > self.module.volts:
            raise Refusal(-200077)
        self.channels.append((terminal, units_per_volt))

    def CreateAIAccelChan(self, request):
        self.add_channel(request, 1000 / request.sensitivity)
        if request.current_excit_val not in self.module.currents:
            raise Refusal(-200077)

    def CreateAIVoltageChan(self, request):
        self.add_channel(request, 1)

    def CfgSampClkTiming(self, request):
        if request.rate > self.module.top_hz:
            raise Refusal(-200077)
        self.rate_hz = self.module.top_hz / int(self.module.top_hz / request.rate)

    def GetTimingAttributeDouble(self, request):
        return {"value": self.rate_hz}

    def GetReadAttributeUInt32(self, request):
        return {"value": len(self.channels)}

    def GetReadAttributeBool(self, request):
        self.overloaded = self.overloads.pop(0) if self.overloads else ""
        return {"value": bool(self.overloaded)}

    def GetReadAttributeString(self, request):
        return {"value": self.overloaded}

    def ReadAnalogF64(self, request):
        if early := self.before_read():
            return early
        count = request.num_samps_per_chan
        seconds = (self.position + np.arange(count)) / self.rate_hz
        self.position += count
        bias = 12 * np.exp(-seconds / 0.3)  # leaking away through the AC coupling
        rows = [gain * (volts(terminal, seconds) + bias) for terminal, gain in self.channels]
        return {"read_array": np.concatenate(rows), "samps_per_chan_read": count}
