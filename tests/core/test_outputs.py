"""Every command treats its output alike."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from footage import write_street

import roadsight

IN_A_FOLDER = {
    "demo": lambda out: roadsight.demo(out),
    "score": lambda out: roadsight.score("drive.mp4", out=out),
    "explain": lambda out: roadsight.explain("drive.mp4", at_s=0, out=out),
    "clips": lambda out: roadsight.clips("drive.mp4", out=out),
    "evaluate": lambda out: roadsight.evaluate("starter", ".", "predictions.csv", out=out),
    "compare": lambda out: roadsight.compare(".", "predictions.csv", out=out),
    "driver evaluate": lambda out: roadsight.evaluate_driver("demo", "predictions.csv", out=out),
    "probe": lambda out: roadsight.probe("demo", out=out),
}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("drive.mp4", "predictions.csv"):
        (tmp_path / name).write_text("not read")


@pytest.mark.parametrize("command", IN_A_FOLDER)
def test_a_file_in_place_of_a_folder_is_refused_before_any_work(command):
    with pytest.raises(roadsight.InputError, match="this is a file; give a folder"):
        IN_A_FOLDER[command]("drive.mp4")


@pytest.mark.parametrize("command", ["evaluate", "compare", "driver evaluate"])
def test_a_result_does_not_replace_an_input(command):
    with pytest.raises(roadsight.InputError, match="part of the input"):
        IN_A_FOLDER[command](".")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    roadsight.rate(pd.DataFrame({"winner": ["a"], "loser": ["b"]}), out="~/ratings.csv")
    assert (tmp_path / "home/ratings.csv").exists() and not (tmp_path / "~").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_stopped_command_leaves_no_scratch_files(tmp_path):
    command = [sys.executable, "-m", "roadsight", "simulate", "-o", "tub", "--minutes", "60"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.glob("tub/*/images/*")):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert b"Interrupted" in process.stderr.read()
    assert process.returncode == 130 and not any((tmp_path / "tub").iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal")
def test_a_terminal_shows_progress(tmp_path):
    write_street(tmp_path / "drive.mp4")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "roadsight", "score", "drive.mp4", "-o", "out", "--no-report"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Scoring" in os.read(screen, 1 << 16)
