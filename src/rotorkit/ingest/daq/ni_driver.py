"""Reach NI's driver, here or through its gRPC device server, and put its errors in words."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc
from nidaqmx import GrpcSessionOptions, SessionInitializationBehavior, Task, errors

from rotorkit.errors import RotorkitError
from rotorkit.feedback import note

DEFAULT_PORT = 31763
DEADLINE_S = 30.0  # for each remote call; nidaqmx would wait for ever on a cut cable
BUFFER_S = 10  # how long the disk may stall without a loss
#: NI's codes for a device that is unplugged, switched off, or off the network.
UNREACHABLE = (-201003, -88705, -201401, -201423)

TRY_SIM = "to try rotorkit without hardware, give `device=sim`"
_OVERFLOW = "samples were lost in an overflow; lower `rate_hz=`, or close other programs"
_IN_USE = "is in use by another program; close that one, such as a test panel in NI MAX"
_BUSY = (-50103, -200089)
_APART = "cannot be sampled together; put every input on one device, or in one chassis"
_CAUSES = {
    -200279: _OVERFLOW,
    -200361: _OVERFLOW,
    -200010: _OVERFLOW,
    -200284: "stopped sending samples; check its cable and power",
    **dict.fromkeys(UNREACHABLE, "cannot be reached; check its cable and power"),
    **dict.fromkeys((-200558, -201207), _APART),
    **dict.fromkeys(_BUSY, _IN_USE),
}


@contextmanager
def explained(where: str) -> Iterator[None]:
    """Turn every failure of nidaqmx into one line."""
    try:
        yield
    except (errors.DaqNotFoundError, errors.DaqNotSupportedError) as error:
        raise RotorkitError(
            "the NI-DAQmx driver is not installed; install it (Windows or Linux), or give "
            f"`server=` for a device on another computer; {TRY_SIM}"
        ) from error
    except errors.RpcError as error:
        if is_busy(error):
            raise RotorkitError(f"{where}: is in use by another capture; let it finish") from error
        raise RotorkitError(
            f"{where}: the NI gRPC device server gave no answer ({error.description}); "
            "check `server=`, the network, and that the server is running. As installed, it "
            'serves only its own computer: set "address" to "[::]" in its server_config.json'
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


def new_task(options: GrpcSessionOptions | None, device: str) -> Task:
    """A server keeps a task after its client is gone, so there it has a name to be found by."""
    if options is None:
        return Task()
    return _named_task(options, device, SessionInitializationBehavior.INITIALIZE_SERVER_SESSION)


def _named_task(options: GrpcSessionOptions, device: str, how: Any) -> Task:
    name = f"rotorkit-{device}"
    named = GrpcSessionOptions(options.grpc_channel, name, initialization_behavior=how)
    return Task(name, grpc_options=named)


def is_busy(error: errors.Error) -> bool:
    """Whether another task has the device, or the name that ours would have."""
    exists = isinstance(error, errors.RpcError) and error.rpc_code == grpc.StatusCode.ALREADY_EXISTS
    return exists or getattr(error, "error_code", 0) in _BUSY


def clear_abandoned(options: GrpcSessionOptions, devices: Iterable[str]) -> bool:
    """Clear the tasks that killed captures left on the server. Returns whether there were any.

    A task that nobody reads for as long as its buffer lasts has lost its samples anyway.
    """
    cleared = False
    for device in devices:
        with suppress(errors.Error):  # there is no such task, or it has just ended
            task = _named_task(
                options, device, SessionInitializationBehavior.ATTACH_TO_SERVER_SESSION
            )
            note(
                f"{device}: has an earlier task; waiting up to {BUFFER_S} s to see if it is in use"
            )
            if not _is_being_read(task):
                task.close()
                note(f"{device}: released it, since its capture was killed")
                cleared = True
    return cleared


def _is_being_read(task: Task) -> bool:
    positions, deadline = set[int](), time.monotonic() + BUFFER_S
    while len(positions) < 2 and time.monotonic() < deadline:
        with suppress(errors.DaqError):  # it has not started yet, or has overflowed
            positions.add(task.in_stream.curr_read_pos)
        time.sleep(0.05)
    return len(positions) > 1
