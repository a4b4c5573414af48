import json

import numpy as np
import pandas as pd
import pytest

import roadsight
from roadsight.core.errors import InputError
from roadsight.core.model import VideoModel
from roadsight.driver.model import BUILT_IN, DriverModel
from roadsight.recordings.writer import write_video
from roadsight.simulator.drive import WorldDrive


@pytest.fixture(scope="module")
def demo():
    return DriverModel.load("demo", device="cpu")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs") / "<b>world"
    roadsight.simulate(out=folder, minutes=0.12, seed=5)
    return folder


def test_demo_predicts_an_unseen_world(demo):
    assert isinstance(demo, VideoModel)
    assert BUILT_IN["demo"].stat().st_size < 4e6
    drive, starts_s = WorldDrive(seconds=200, seed=77), np.arange(0, 195, 4.0)
    predicted = demo.predict(np.stack([drive.window(demo.spec, start) for start in starts_s]))
    for name, signal in drive.signals.items():
        truth = signal.at(starts_s[:, None] + np.arange(10, 20) / 20)
        assert 1 - np.mean((predicted[name] - truth) ** 2) / truth.var() > 0.9


def test_train_then_evaluate_from_the_command_line(run_cli, browser, world, tmp_path):
    trained = run_cli("driver", "train", world, "-o", tmp_path / "car", "--epochs", 0.5)
    assert "Held out, 5 windows" in trained.stdout
    assert run_cli("driver", "evaluate", "demo", world, "-o", tmp_path).returncode == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["steer_rmse"] < metrics["steer_rmse_predicting_mean"] / 2
    assert metrics["windows"] == len(pd.read_csv(tmp_path / "predictions.csv")) == 144 - 19
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("h1") == "Driving network on <b>world"
    assert f"{metrics['steer_r2']:.3f}" in page.inner_text("table")
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    page.close()


def test_predict_gives_a_row_after_each_whole_window(demo, tmp_path):
    drive = WorldDrive(seconds=1, seed=5)
    roadsight.predict_driver(demo, drive, out=tmp_path / "controls.csv")
    rows = pd.read_csv(tmp_path / "controls.csv")
    assert np.allclose(rows["time_s"], np.arange(9, 20) / 20)
    steps = demo.predict(drive.window(demo.spec, 0.5)[None])["throttle"][0]
    assert np.allclose(rows.filter(like="throttle").iloc[-1], [steps.mean(), *steps], atol=1e-4)


def test_unusable_video_is_named(demo, tmp_path):
    video = tmp_path / "mono.mp4"
    write_video(video, np.zeros((5, 16, 16, 3), np.uint8), frame_rate=20)
    with pytest.raises(InputError, match=r"mono\.mp4: the model needs stereo video"):
        roadsight.predict_driver(demo, video)
    with pytest.raises(InputError, match="too short"):
        roadsight.predict_driver(DriverModel(cameras=1), video)
    with pytest.raises(InputError, match="no steer and throttle are logged"):
        roadsight.evaluate_driver(demo, video)
    with pytest.raises(InputError, match="part of the input"):
        roadsight.predict_driver(demo, video, out=video)
