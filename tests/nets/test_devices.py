"""The ways in which a GPU fails, acted out by stand-ins for PyTorch's CUDA functions."""

from dataclasses import replace
from importlib import import_module

import pytest
import torch
from nets.waves import CLASSES, SMALL, tones

from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Adaptation, Training
from rotorkit.nets import adda, cnn1d, devices
from rotorkit.search import networks
from rotorkit.search.fitness import Fitness
from rotorkit.search.inputs import Input
from rotorkit.search.interface import Task

ROWS = tones([16] * 4, 0)
TRAINING = Training("cnn1d", epochs=1, architecture=SMALL.to_json())
TOO_OLD = "The NVIDIA driver on your system is too old (found version 10020).\nPlease update"


@pytest.fixture
def old_driver(monkeypatch):
    """As with a real one, the GPU is counted, and whatever starts CUDA fails."""

    def start(*_):
        raise RuntimeError(TOO_OLD)

    import_module("torch._dynamo")  # optimisers load it, and it must not list the stand-ins

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("init", "_lazy_init", "get_rng_state"):
        monkeypatch.setattr(torch.cuda, name, start)
    devices.gpu_fault.cache_clear()
    yield
    devices.gpu_fault.cache_clear()


@pytest.mark.parametrize("device", ["cpu", "auto"])
def test_with_an_old_driver_networks_run_on_the_cpu(old_driver, device, caplog):
    fitted = cnn1d.fit(ROWS, replace(TRAINING, device=device))
    options = Adaptation(CLASSES, ROWS, balance="none", epochs=1, device=device)
    adapted = adda.adapt(fitted, tones([16] * 4, 1).inputs, options)
    assert cnn1d.score(adapted, ROWS.inputs).probability.shape == (64, 4)
    assert ("too old" in caplog.text) == (device == "auto")


def test_with_an_old_driver_cuda_is_refused_with_the_cause(old_driver):
    with pytest.raises(RotorkitError, match=r"too old.*device=cpu"):
        cnn1d.fit(ROWS, replace(TRAINING, device="cuda"))


@pytest.mark.parametrize(
    ("error", "kind", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried"), devices.GpuError, "batch_size"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), devices.GpuError, "out of memory"),
        (RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"), devices.GpuError, "device=cpu"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), MemoryError, "allocate"),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError, "shapes"),
    ],
)
def test_a_failure_in_training_is_named(error, kind, message):
    with pytest.raises(kind, match=message), devices.running("cpu", 0):
        raise error


def test_a_candidate_that_the_gpu_has_no_room_for_is_trained_on_the_cpu(monkeypatch):
    design = {"input": "time", "window": 1, "architecture": SMALL.to_json() | {"epochs": 2}}
    fitness, fit = Fitness({Input("time", 1): (ROWS, ROWS)}, device="cpu"), cnn1d.fit
    expected = fitness(Task(design, 0))

    def full(data, options, *more):
        with devices.running("cpu", 0):
            if options.device == "cuda":
                raise torch.OutOfMemoryError("CUDA out of memory.")
        return fit(data, options, *more)

    monkeypatch.setattr(cnn1d, "fit", full)
    outcome = replace(fitness, device="cuda")(Task(design, 0))
    assert (outcome.state, outcome.loss) == ("finished", expected.loss)
    assert outcome.reason == "the GPU is out of memory"


@pytest.mark.parametrize(
    ("fault", "jobs", "processes"),
    [(None, None, 2), (None, 5, 5), ("", None, 16), ("old", None, 16)],
)
def test_few_processes_share_a_gpu_unless_more_are_asked_for(monkeypatch, fault, jobs, processes):
    monkeypatch.setattr(devices, "gpu_fault", lambda _: fault)
    monkeypatch.setattr(networks, "cores", lambda: 16)
    assert len(networks._workers(Fitness({}), jobs, None).names()) == processes
