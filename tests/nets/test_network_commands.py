import json

import numpy as np
import pytest

import rotorkit


@pytest.fixture(scope="module")
def rigs():
    made = rotorkit.simulate(
        "healthy", "crack:5", "unbalance:10", rpm=[1500, 1750], takes=3, seconds=0.8, rate_hz=5000
    )
    return [rotorkit.select(made, where=f"rpm={rpm}") for rpm in (1500, 1750)]


def test_only_the_oracle_reads_target_labels_and_its_scores_are_marked(cli, rigs):
    rotorkit.save(rigs[0], "source.h5")
    rotorkit.save(rigs[1], "target.h5")
    cli("pretrain", "source.h5", "--model", "cnn1d", "--epochs", 4, "-o", "model.h5")
    cli("select", "target.h5", "--set", "label=healthy", "-o", "wrong.h5")

    def adapted(target, *options):
        common = ("--source", "source.h5", "--balance", "smote", "--epochs", 1)
        cli("adapt", "model.h5", target, *common, *options, "-o", "adapted.h5")
        return rotorkit.load("adapted.h5").fitted

    honest, misled = adapted("target.h5"), adapted("wrong.h5")
    assert "discriminator_loss" in honest.curves and "loss" in honest.curves
    assert all(np.array_equal(honest.arrays[name], misled.arrays[name]) for name in honest.arrays)
    assert "1 of the 3" in adapted("wrong.h5", "--oracle-target-labels").settings["kept_source"]
    assert "oracle" in json.loads(cli("evaluate", "adapted.h5", "target.h5", "--json").out)["marks"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--learning-rate 0.1", "--learning-rate is for networks"),
        ("--model cnn1d --batch-size 1", "--batch-size is 1"),
        ("--model cnn1d --learning-rate nan", "--learning-rate is nan"),
        ("--model cnn1d --balance smote", "auto, none"),
    ],
)
def test_a_wrong_training_option_is_refused(cli, rigs, options, message):
    rotorkit.save(rigs[0], "source.h5")
    assert message in cli("pretrain", "source.h5", *options.split(), "-o", "m.h5", code=2).err
