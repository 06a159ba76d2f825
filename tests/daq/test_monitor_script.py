"""shell/monitor.sh, with the real commands on the simulated rig, and its rules with a stand-in."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import rotorkit

SCRIPT = Path(__file__).parents[2] / "shell" / "monitor.sh"
SIM = ("--", "--device", "sim", "--rpm", 1750, "--rate", 4000, "--seed", 1)
pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("monitor") / "a model.h5"
    known = rotorkit.simulate("healthy", "crack:3", "crack:5", rpm=1750, takes=12, rate_hz=4000)
    rotorkit.save(rotorkit.pretrain(known), path)
    return path


def monitor(folder, *arguments, code=0):
    command = ["sh", SCRIPT, "--interval", "0", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_a_growing_crack_raises_the_alarm(tmp_path, model):
    options = ("--count", 3, "--grow-crack", 3, "--alarm", "2/3", "--hook", "cat > called")
    lines, _ = monitor(tmp_path, model, *options, "--folder", "my takes", *SIM, code=10)
    assert [line["verdict"]["closest"] for line in lines] == ["healthy", "crack_3mm", "crack_5mm"]
    assert [line["status"] for line in lines] == ["ok", "fault", "fault"]
    assert [line["alarm"] for line in lines] == [False, False, True]
    assert json.loads((tmp_path / "called").read_text()) == lines[2]
    assert all((tmp_path / line["verdict"]["source"]).exists() for line in lines)


@pytest.mark.parametrize("failure", ["dead-sensor", "stopped"])
def test_a_failed_measurement_is_never_green(tmp_path, model, failure):
    (line,), _ = monitor(tmp_path, model, "--count", 1, *SIM, "--fault", failure)
    assert line["status"] == "no-verdict"
    assert line["verdict"]["closest"] is None


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Put on the PATH a rotorkit whose `predict` exits with these codes in turn."""

    def script(*codes):
        (tmp_path / "codes").write_text("".join(f"{code}\n" for code in codes))
        (tmp_path / "rotorkit").write_text(
            '#!/bin/sh\ncase $1 in\nacquire) for last; do :; done; touch "$last" ;;\n'
            "predict) echo >> calls; code=$(head -n $(wc -l < calls) codes | tail -n 1)\n"
            '[ $code = 1 ] || echo "{}"; exit $code ;;\nesac\n'
        )
        (tmp_path / "rotorkit").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return script


def test_the_alarm_follows_the_last_takes_and_calls_once_for_each(tmp_path, scripted):
    scripted(10, 0, 0, 11, 1, 10, 0, 0, 10, 10)
    options = ("--count", 10, "--alarm", "2/3", "--hook", "cat >> called", "--discard-ok")
    lines, _ = monitor(tmp_path, "model.h5", *options, code=10)
    assert [line["status"] for line in lines[2:6]] == ["ok", "no-verdict", "error", "fault"]
    assert [line["take"] for line in lines if line["alarm"]] == [5, 6, 7, 10]
    called = (tmp_path / "called").read_text().splitlines()
    assert [json.loads(line)["take"] for line in called] == [5, 10]
    assert len(list((tmp_path / "takes").iterdir())) == 6


def test_a_hook_that_fails_is_tried_again(tmp_path, scripted):
    scripted(10, 10)
    _, said = monitor(tmp_path, "m.h5", "--count", 2, "--alarm", "1/1", "--hook", "false", code=10)
    assert said.count("the hook failed") == 2


@pytest.mark.parametrize(
    "arguments",
    [(), ("m", "--alarm", "4/3"), ("m", "--count", "x"), ("m", "--rpm", 5), ("m", "--hook")],
)
def test_wrong_usage_is_one_message(tmp_path, arguments):
    lines, said = monitor(tmp_path, *arguments, code=2)
    assert not lines
    assert len(said.splitlines()) == 1
