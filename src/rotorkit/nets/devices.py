"""Where a network runs, and with which random numbers. Nothing on the CPU touches CUDA."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note

CPU = torch.device("cpu")
_ONE_AT_A_TIME = threading.Lock()  # torch's seed and thread count belong to the whole process


class GpuError(RotorkitError):
    """The GPU ran out of memory, or failed in some other way that the CPU would not."""


@cache
def gpu_fault(name: str) -> str | None:
    """Why the GPU ``name`` cannot compute: None if it can, and empty if there is no GPU at all.

    PyTorch counts a GPU even when its driver is too old, so only a trial can tell.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the error below says the same
        if not torch.cuda.device_count():
            return ""
        try:
            torch.cuda.init()
            torch.ones(1, device=name).add(1).item()
        except RuntimeError as error:
            return str(error).partition("\n")[0]
    return None


def pick_device(name: str) -> torch.device:
    """The device called ``cpu``, ``cuda`` or ``cuda:N``; ``auto`` is CUDA where that works."""
    if name == "cpu":
        return CPU
    if name == "auto":
        if fault := gpu_fault("cuda"):
            note(f"using the CPU, since the GPU cannot be used: {fault}")
        return torch.device("cuda") if fault is None else CPU
    names = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    allowed = ["auto", "cpu", *(["cuda"] if names else []), *names]
    if name not in allowed:
        raise UsageError(f"PyTorch finds no device {name!r} here; choose from {', '.join(allowed)}")
    if fault := gpu_fault(name):
        raise GpuError(f"{name} cannot be used ({fault}); mend that, or give `device=cpu`")
    return torch.device(name)


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[np.random.Generator]:
    """Seed torch inside the block only, and give a NumPy generator from the same seed."""
    rng = np.random.default_rng(seed)
    number, gpus = int(rng.integers(2**63)), [] if device == CPU else [device.index or 0]
    with (
        torch.random.fork_rng(gpus, device_type="cuda"),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
    ):
        torch.default_generator.manual_seed(number)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(number)
        yield rng


@contextmanager
def running(name: str, seed: int) -> Iterator[tuple[torch.device, np.random.Generator]]:
    """`pick_device` and `seeded`. A failure of the GPU inside the block becomes a `GpuError`."""
    device = pick_device(name)
    try:
        with seeded(seed, device) as rng:
            yield device, rng
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if "can't allocate memory" in cause or "not enough memory" in cause:
            raise MemoryError(cause) from error
        if re.search("out of memory|ALLOC_FAILED", cause):
            raise GpuError(
                "the GPU is out of memory; give a smaller `batch_size=`, or `device=cpu`"
            ) from error
        if re.search("CUDA|CUBLAS|CUDNN|cuDNN", cause):
            raise GpuError(f"the GPU failed ({cause}); give `device=cpu`") from error
        raise
    finally:
        if device != CPU:
            torch.cuda.empty_cache()  # other processes may be waiting for this memory


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute on one thread inside the block, so that sums are rounded alike on any machine."""
    with _ONE_AT_A_TIME:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
