import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")  # test workers already fill the cores

from hypothesis import settings

from rotorkit.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@dataclass
class Done:
    code: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command line in this process, in a scratch folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, code=0, stdin=b""):
        streams = {
            name: io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)
            for name, data in {"stdin": stdin, "stdout": b"", "stderr": b""}.items()
        }
        with monkeypatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            exit_code = run([str(argument) for argument in arguments])
        out, err = (streams[name].buffer.getvalue() for name in ("stdout", "stderr"))
        assert exit_code == code, err.decode()
        return Done(exit_code, out, err.decode())

    return call


@dataclass
class DataSets:
    root: Path

    def __truediv__(self, name):
        if not (self.root / Path(name).parts[0]).is_dir():
            pytest.skip(f"ROTORKIT_DATA has no {name}")
        return self.root / name


@pytest.fixture(scope="session")
def real_data():
    """The public data: `real_data / NAME` is a path, or skips the test if that set is absent."""
    folder = os.environ.get("ROTORKIT_DATA")
    if not folder:
        pytest.skip("ROTORKIT_DATA is not set")
    return DataSets(Path(folder))
