import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from nets.waves import SMALL, tones

from rotorkit.data.rows import LazyRows
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.learn.interface import Training
from rotorkit.nets import batches, cnn1d
from rotorkit.nets.architecture import PRESETS, Architecture

TRAINING = Training("cnn1d", architecture=SMALL.to_json())


def with_x(data, x):
    return replace(data, inputs=replace(data.inputs, x=x))


def accuracy(fitted, data):
    return np.mean(cnn1d.score(fitted, data.inputs).probability.argmax(axis=1) == data.y)


@pytest.fixture(scope="module")
def fitted():
    return cnn1d.fit(tones([32] * 4, 0), TRAINING)


def test_the_papers_network_has_the_size_that_table_4_implies():
    table_4 = PRESETS["go-cnn1d"]
    assert table_4.parameter_count(1, 2000, 6) == 3_062_661 + 1_168  # the second is batch norm's
    assert (table_4.embedding_size(2000), table_4.shortest_input) == (68, 1425)
    with pytest.raises(RotorkitError, match=r"at least 1425 samples.*have 1424"):
        table_4.cost(1, 1424, 6)


@pytest.mark.parametrize("architecture", PRESETS.values())
def test_a_description_matches_the_network_built_from_it(architecture):
    stored = json.loads(json.dumps(architecture.to_json()))
    assert Architecture.from_json(stored) == architecture
    length = architecture.shortest_input
    network = cnn1d.build({"architecture": stored, "channels": 3, "samples": length, "classes": 4})
    size = sum(weight.numel() for weight in network.parameters())
    assert size == architecture.parameter_count(3, length, 4)
    assert network(torch.randn(2, 3, length)).shape == (2, 4)


@pytest.mark.parametrize("change", [{"blocks": []}, {"dropout": 1}, {"epochs": 0}, {"width": 3}])
def test_a_wrong_description_is_refused(change):
    with pytest.raises(RotorkitError, match="network"):
        Architecture.from_json(SMALL.to_json() | change)


def test_descriptions_need_no_torch():
    code = "import sys, rotorkit.nets.architecture; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_amplitude_alone_is_learnt_and_curves_are_kept(fitted):
    assert accuracy(fitted, tones([32] * 4, 1)) > 0.95
    assert len(fitted.curves["accuracy"]) == SMALL.epochs
    assert fitted.curves["loss"][-1] < fitted.curves["loss"][0] / 3


def test_a_rare_class_is_not_outvoted():
    fitted = cnn1d.fit(tones([120, 3, 120, 3], 0), TRAINING)
    assert accuracy(fitted, tones([32] * 4, 1)) > 0.95


def test_a_score_ignores_other_rows_and_the_offset(fitted):
    test = tones([40] * 4, 1).inputs
    whole = cnn1d.score(fitted, test).probability
    few = cnn1d.score(fitted, replace(test, x=test.x[[150, 3]] + 5)).probability
    np.testing.assert_allclose(few, whole[[150, 3]], atol=1e-4)


def test_the_unit_does_not_matter(fitted):
    tiny = cnn1d.fit(tones([32] * 4, 0, gain=2.0**-30), TRAINING)
    np.testing.assert_allclose(tiny.curves["loss"], fitted.curves["loss"], atol=1e-5)


def test_the_seed_decides_the_weights_and_leaves_torch_alone(fitted):
    state = torch.random.get_rng_state()
    again, other = (cnn1d.fit(tones([32] * 4, 0), replace(TRAINING, seed=s)) for s in (0, 1))
    assert all(np.array_equal(again.arrays[name], fitted.arrays[name]) for name in fitted.arrays)
    assert not np.array_equal(other.arrays["head.1.weight"], fitted.arrays["head.1.weight"])
    assert torch.equal(state, torch.random.get_rng_state())


def test_rows_beyond_the_buffer_are_read_in_blocks_to_the_same_result(fitted, monkeypatch):
    data, reads = tones([32] * 4, 0), []
    x = data.inputs.x

    def read(rows):
        reads.append(len(rows))
        return x[rows]

    monkeypatch.setattr("rotorkit.data.rows.MOST_BYTES_IN_MEMORY", x.nbytes // 2)
    lazy = LazyRows(x.shape, x.dtype, read, work_bytes=2**16)
    streamed = cnn1d.fit(with_x(data, lazy), TRAINING)
    assert max(reads) <= len(x) // 2 and sum(reads) > SMALL.epochs * len(x)
    np.testing.assert_allclose(streamed.curves["loss"], fitted.curves["loss"], atol=1e-5)


def test_a_callback_sees_validation_scores_and_can_stop():
    seen = []

    def watch(epoch, figures):
        seen.append(figures["validation_accuracy"])
        return epoch == 2

    stopped = cnn1d.fit(tones([32] * 4, 0), TRAINING, validation=tones([8] * 4, 1), on_epoch=watch)
    assert stopped.curves["validation_accuracy"].tolist() == seen and len(seen) == 3


def test_draws_follow_the_weights_to_within_one():
    rows = batches.draw_rows(np.array([1, 0, 2.5, 6.5]), 100, np.random.default_rng(0))
    assert np.bincount(rows).tolist() == [10, 0, 25, 65]


def test_damaged_weights_and_missing_devices_are_named(fitted):
    damaged = replace(fitted, arrays=fitted.arrays | {"head.1.bias": np.zeros(9)})
    with pytest.raises(RotorkitError, match=r"head\.1\.bias"):
        cnn1d.score(damaged, tones([1] * 4, 0).inputs)
    with pytest.raises(UsageError, match=r"cuda:99.*cpu"):
        cnn1d.fit(tones([2] * 4, 0), replace(TRAINING, device="cuda:99"))


def test_rows_far_outside_the_training_range_are_novel(fitted):
    assert cnn1d.score(fitted, tones([32] * 4, 1).inputs).novelty.max() < 1
    assert cnn1d.score(fitted, tones([32] * 4, 1, gain=1000).inputs).novelty.min() > 1


def test_without_balancing_classes_come_as_often_as_they_are():
    data = tones([120, 3, 120, 3], 0)
    noise = with_x(data, np.random.default_rng(0).normal(size=data.inputs.x.shape).astype("f4"))
    rare = {}
    for balance in ("auto", "none"):
        fitted = cnn1d.fit(noise, replace(TRAINING, balance=balance, epochs=3))
        rare[balance] = cnn1d.score(fitted, noise.inputs).probability[:, [1, 3]].sum(axis=1).mean()
    assert rare["none"] < 0.15 < 0.3 < rare["auto"]


def test_the_schedule_is_the_one_given_and_is_stored():
    given = {"epochs": 2, "batch_size": 7, "learning_rate": 1e-9}
    still, start = (
        cnn1d.fit(tones([8] * 4, 0), replace(TRAINING, **given | {"epochs": n})) for n in (2, 1)
    )
    assert given.items() <= still.settings["architecture"].items()
    np.testing.assert_allclose(
        still.arrays["head.1.weight"], start.arrays["head.1.weight"], atol=1e-7
    )
