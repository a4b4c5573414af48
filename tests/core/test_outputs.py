"""Every command treats its output alike."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import pandas as pd
import pytest
from footage import write_street

import roadsight
from roadsight.outputs.record import RECORD, publish
from roadsight.recordings.find import find_media

extra = partial(pytest.param, marks=pytest.mark.extra)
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


def test_results_never_cost_a_users_file(tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}

    publish("out", "first", {"a.csv": b"1", "b.csv": b"1", "c.csv": b"1", "d.csv": b"1"})
    for name in ("b.csv", "d.csv", "own.csv"):
        (tmp_path / "out" / name).write_bytes(b"mine")
    with pytest.warns(roadsight.RoadsightWarning, match=r"kept as (b|own)\.csv\.1\.bak") as notices:
        publish("out", "first", {"a.csv": b"2", "b.csv": b"2", "own.csv": b"2"})
    assert len(notices) == 2
    mine = dict.fromkeys(["b.csv.1.bak", "own.csv.1.bak", "d.csv"], b"mine")
    assert files() == mine | dict.fromkeys(["a.csv", "b.csv", "own.csv"], b"2")
    with pytest.warns(roadsight.RoadsightWarning, match="not from `second`"):
        publish("out", "second", {"a.csv": b"3"})
    assert files()["a.csv.1.bak"] == b"2" and files()["b.csv"] == b"2"


def test_a_record_cannot_name_a_file_outside_its_folder(tmp_path):
    publish("out", "first", {"a.csv": b"not read"})
    record = tmp_path / "out" / RECORD
    record.write_text(record.read_text().replace("a.csv", "../drive.mp4"))
    publish("out", "first", {})
    assert (tmp_path / "drive.mp4").exists()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: roadsight.train("clips", "mu.csv", out="drive.mp4"), "not a model"),
        extra(lambda: roadsight.train_driver("tub", out="predictions.csv"), "not a model"),
        (lambda: roadsight.predict_driver("demo", "tub", out="drive.mp4"), "is a table"),
        (lambda: roadsight.predict_driver("demo", "drive.mp4", out="drive.csv"), "the input"),
        (lambda: roadsight.extract_features("clips", out="clips.csv"), "the input"),
        extra(lambda: roadsight.export_driver("demo", out="config.onnx"), "would replace this"),
        (lambda: roadsight.rate("predictions.csv", out=os.devnull), "a device"),
    ],
)
def test_a_file_of_another_kind_is_not_replaced(tmp_path, write, cause):
    (tmp_path / "clips").mkdir()
    for name in ("clips/a.jpg", "clips.csv", "drive.csv", "config.toml"):
        (tmp_path / name).write_text("clip,drive\na,monday\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(roadsight.InputError, match=cause):
        write()
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_results_are_not_taken_for_drives(tmp_path):
    publish("why", "explain", {"overlay.mp4": b"1"})
    publish("cut", "clips", {"clip.mp4": b"1"})
    assert [path.name for path in find_media(".")] == ["drive.mp4"]
    assert [path.name for path in find_media(".", stills=True)] == ["clip.mp4", "drive.mp4"]
    assert [path.name for path in find_media("cut")] == ["clip.mp4"]
