"""The encoders that the study compares, and their features of each target, computed once."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import rotorkit
from rotorkit.data.model import Model
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import Samples
from rotorkit.io.atomic import replacing
from rotorkit.nets.cnn2d import stored_front
from rotorkit.nets.devices import seeded
from rotorkit.nets.encoder2d import Front
from rotorkit.recipe.embed import BUILTIN_FILE

PAPER, BUILTIN, UNTRAINED = "paper", "builtin", "untrained"
OURS = (PAPER, BUILTIN, UNTRAINED)
DEFAULT_MODEL = "default model"
OVERLAP = 0.5


def remembered(path: Path, make: Callable[[], object]):
    """The JSON value in ``path``, which ``make`` gives the first time."""
    if not path.exists():
        text = json.dumps(make())
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def untrained(seed: int) -> Model:
    """The same network with its starting weights: the control for pretraining."""
    with seeded(seed):
        return replace(rotorkit.load(BUILTIN_FILE), name=UNTRAINED, fitted=stored_front(Front()))


@dataclass(frozen=True)
class Study:
    folder: Path
    full: bool

    def target(self, name: str) -> Recordings | None:
        path = self.folder / f"{name}.h5"
        return rotorkit.load(path) if path.exists() else None

    def has_imagenet(self) -> bool:
        return self.full and all(map(find_spec, ("torchvision", "timm")))

    def weights(self, name: str) -> Path | None:
        """A file such as weights/alexnet.pth in the study's folder, to use instead of a hub."""
        return next(self.folder.glob(f"weights/{name}.*"), None)

    def encoder(self, name: str) -> Model | Path | str:
        """``untrained`` may be followed by a seed."""
        if name.startswith(UNTRAINED):
            return untrained(int(name.removeprefix(UNTRAINED) or 0))
        return self.folder / "paper.h5" if name == PAPER else name

    def embed(self, name: str, rows: Recordings) -> Samples:
        """Features that are not yet computed."""
        return rotorkit.embed(self.encoder(name), rows, overlap=OVERLAP, weights=self.weights(name))

    def features(self, name: str, rows: Recordings, key: str) -> tuple[Samples, float]:
        """The features of ``rows``, kept under ``key``, and the CPU seconds that they took."""
        path = self.folder / "features" / f"{key}-{name}.h5"

        def compute() -> float:
            waiting, started = self.embed(name, rows), time.process_time()
            done = waiting.in_memory()
            seconds = time.process_time() - started
            path.parent.mkdir(exist_ok=True)
            rotorkit.save(done, path)
            return seconds

        seconds = remembered(path.with_suffix(".json"), compute)
        return rotorkit.load(path).in_memory(), seconds
