import json

import numpy as np
import pandas as pd
import pytest

import roadsight
from roadsight import InputError, InputSpec
from roadsight.closed_loop import verdicts
from roadsight.closed_loop.model_driver import ModelDriver
from roadsight.closed_loop.run import CONDITIONS
from roadsight.driver.model import BUILT_IN
from roadsight.reports.drive import path_figure
from roadsight.simulator.expert import demonstration


class Follower:
    """Steers toward the asphalt in the newest left picture, so it needs no other cue."""

    outputs = ("steer",)

    def __init__(self, frames=1, cameras=1):
        times_s = tuple(frame / 20 for frame in range(frames))
        self.spec = InputSpec(
            times_s=times_s, duration_s=frames / 20, height=24, width=42, cameras=cameras
        )

    def predict(self, windows):
        near = windows[:, -1, 0, 14:17].astype(int)
        asphalt = (near[..., 2] >= near[..., 0]).sum(1)
        return {"steer": 1.2 * asphalt @ np.linspace(-1, 1, 42) / (asphalt.sum(1) + 1e-9)}


def test_any_model_drives_and_the_page_shows_how(browser, tmp_path):
    result = roadsight.drive(Follower(), minutes=0.2, seed=1, out=tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["autonomy"], metrics["throttle_by"]) == (1, "expert")
    assert metrics["straight"]["autonomy"] == 0
    path = pd.read_csv(tmp_path / "path.csv")
    assert path["distance_m"].iloc[-1] == pytest.approx(metrics["distance_m"], abs=0.1)
    off_m = path["cross_track_m"].abs().mean()
    assert off_m == pytest.approx(metrics["cross_track_mean_m"], abs=1e-3)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text(".card").startswith("It drives this road: autonomy 1.00")
    film = "document.querySelector('video')"
    assert page.evaluate(f"{film}.play().then(() => {film}.duration)") == pytest.approx(12, abs=0.2)
    page.close()
    figure = path_figure(result)
    figure.draw_without_rendering()
    assert min(axes.get_position().height for axes in figure.axes) > 0.15


def test_a_probe_drives_again_under_each_condition():
    metrics = roadsight.drive(Follower(frames=4, cameras=2), minutes=0.05, probe=True).metrics
    drives = {name: one["cross_track_rms_m"] for name, one in metrics["conditions"].items()}
    assert list(drives) == list(CONDITIONS)
    changed = {name for name, off_m in drives.items() if off_m != metrics["cross_track_rms_m"]}
    assert changed == {"reversed", "shuffled", "stereo swapped"}
    assert metrics["needs"] == []


@pytest.mark.parametrize(
    ("name", "ages", "cameras"),
    [
        ("reversed", [0, 1, 2, 3], [0, 1]),
        ("frozen", [0, 0, 0, 0], [0, 1]),
        ("slower", [1.5, 1, 0.5, 0], [0, 1]),
        ("faster", [6, 4, 2, 0], [0, 1]),
        ("stereo swapped", [3, 2, 1, 0], [1, 0]),
        ("stereo removed", [3, 2, 1, 0], [0, 0]),
    ],
)
def test_a_changed_window_holds_only_the_past(name, ages, cameras):
    model, lesson = Follower(frames=4, cameras=2), demonstration(1, seed=0)
    views = [lesson.views(round(1 - age / 20, 6), model.spec.size, 2)[cameras] for age in ages]
    assert np.array_equal(ModelDriver(model, CONDITIONS[name]).stimulus(lesson), views)


@pytest.mark.parametrize(
    ("failing", "needs", "words"),
    [
        ([], [], "needs only the look of the road"),
        (["reversed"], [], "It is disturbed by a change in the order of the frames"),
        (["frozen"], ["motion"], "It needs motion: on the newest frame alone, it stalled 9 times"),
        (["frozen", "shuffled"], ["motion", "the order of the frames"], "needs motion and the"),
        (["stereo swapped"], [], "It does not need stereo"),
        (["stereo removed"], ["stereo"], "To drive, it needs stereo"),
    ],
)
def test_only_a_cue_whose_removal_ends_the_driving_is_needed(failing, needs, words):
    def measures(count):
        drive = {"autonomy": 1 - count / 10, "interventions": count, "ended": None}
        drive |= {"distance_m": 400, "share_of_expert_speed": 0.9}
        return drive | {"interventions_by_cause": {"stalled": count}}

    drives = {name: measures(9 * (name in failing)) for name in CONDITIONS}
    for drive in drives.values():
        drive["outcome"] = verdicts.outcome(measures(0), drive, 60)
    found, findings = verdicts.cues_needed(measures(0), drives)
    assert found == needs
    assert words in " ".join(findings)
    assert verdicts.cues_needed(measures(9), drives)[0] is None


def test_a_nan_ends_the_drive_with_that_cause(tmp_path):
    class Failing(Follower):
        calls = 0

        def predict(self, windows):
            self.calls += 1
            return {"steer": np.full(len(windows), np.nan if self.calls > 12 else 0)}

    with pytest.raises(InputError, match=r"ended after 0\.50 s, the model returned NaN for steer"):
        roadsight.drive(Failing(), out=tmp_path)


@pytest.mark.parametrize(
    ("model", "minutes", "message"),
    [("starter", 1, "needs an output named steer"), (Follower(), 0, "lasts more than 0")],
)
def test_bad_input_is_named(model, minutes, message):
    with pytest.raises(InputError, match=message):
        roadsight.drive(model, minutes=minutes)


@pytest.mark.extra
def test_the_built_in_pilot_drives_an_unseen_road():
    assert BUILT_IN["pilot"].stat().st_size < 4e6
    result = roadsight.drive("pilot", minutes=0.6, seed=7)
    assert result.metrics["autonomy"] == 1
    assert result.metrics["share_of_expert_speed"] > 0.8
    passed = result.trials["model"].road.obstacles[1]
    assert result.metrics["distance_m"] > passed.along_m
