"""Results and predictions with chosen scores, for tests of tables and figures."""

import numpy as np

from rotorkit.data.history import logged, plain
from rotorkit.data.model import Document
from rotorkit.learn import metrics

AWKWARD = ["<b>", "=1+1", "a_b%", "$x$", "[g]", "_a|b", r"\alpha & #{~^}", "*x*--`y`"]


def scores(right, labels):
    """Ten rows of each class, of which ``right`` are given their own and the rest the next."""
    truth = np.repeat(np.arange(len(labels)), 10)
    said = (truth + (np.arange(len(truth)) % 10 >= right)) % len(labels)
    probability = 0.5 * np.eye(len(labels))[said] + 0.5 / len(labels)
    found = metrics.summary(truth, said, probability, labels)
    found["interval"] = {"accuracy": None, "balanced_accuracy": None}
    return found, {"truth": truth, "predicted": said, "probability": probability}


def result(name="m", task="t", right=8, *, before=None, labels=("a", "b"), **given):
    content, arrays = scores(right, labels)
    content |= {
        "source_only": None if before is None else scores(before, labels)[0],
        "labels": list(labels),
        "rows": 10 * len(labels),
        "recordings": len(labels),
        "independence": "other groups",
        "name": name,
        "task": task,
        "model": name.partition("+")[0],
        "seed": 0,
        "marks": [],
        "tags": {},
    }
    history = logged("evaluate", note=name)
    return Document(kind="result", content=plain(content | given), arrays=arrays, history=history)


def predictions(*changes):
    usual = {
        "prediction": "healthy",
        "closest": "healthy",
        "probability": 0.9,
        "rpm": 1500.0,
        "label": "",
        "reason": None,
        "evidence": [],
        "novelty": 0.2,
        "velocity_rms_mm_s": 1.0,
        "time": None,
    }
    verdicts = [usual | {"source": f"take{i}"} | change for i, change in enumerate(changes)]
    content = {"verdicts": verdicts, "marks": [], "model": "linear"}
    return Document(kind="predictions", content=content)
