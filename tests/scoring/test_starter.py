"""What the shipped starter must go on doing on real footage."""

import subprocess

import numpy as np
import pandas as pd
import pytest

import roadsight
from roadsight.features.scene.describer import phrase
from roadsight.gps.positions import motion_at
from roadsight.load.metrics import agreement

pytestmark = pytest.mark.filterwarnings("ignore::roadsight.core.errors.RoadsightWarning")


@pytest.fixture(scope="module")
def sample(shared_data):
    """These are among its training items, so the figures pin it and do not measure it."""
    folder = shared_data / "demand"
    labels = pd.read_csv(folder / "labels.csv", index_col="item").fillna("")
    items = pd.read_csv(folder / "items.csv", index_col="item")
    items = items.assign(
        demand=labels.groupby("item")["demand"].mean(),
        stands=labels["motion"].eq("standing").groupby("item").mean(),
        dark=labels["tags"].str.contains("night").groupby("item").mean() >= 0.5,
    )
    chosen = pd.concat(
        [items.query("kind == 'clip'")[::12], items.query("kind == 'still'")[::60]]
    ).assign(path=lambda rows: [(folder / path).resolve() for path in rows["path"]])
    scores = roadsight.score(list(chosen["path"])).drop_duplicates("video")
    scores.index = scores["video"].str.extract(r"([^/]+)\.\w+$")[0]
    return chosen.join(scores)


def test_the_starter_keeps_its_accuracy(sample):
    for kind, items in sample.groupby("kind"):
        assert agreement(items["demand"].to_numpy(), items["load"].to_numpy())[3] > 0.87, kind
    assert (sample["tags"].str.contains("night") == sample["dark"]).mean() > 0.95
    clear = sample[sample["stands"].isin([0, 1])]
    assert (clear["motion"].eq("standing") == clear["stands"]).mean() > 0.95
    assert sample["load"][sample["kind"] == "clip"].mean() == pytest.approx(25, abs=2.5)


def test_high_moments_say_why(sample):
    highest = sample.nlargest(10, "load")
    assert highest["why"].str.len().gt(0).sum() >= 9
    for row in highest.itertuples():
        assert ("at night" in row.why) <= ("night" in row.tags)


@pytest.fixture(scope="module")
def altered(shared_data, ffmpeg, tmp_path_factory):
    def score(filters):
        copy = tmp_path_factory.mktemp("altered") / "copy.mp4"
        source = ["-ss", "2", "-t", "6", "-i", shared_data / "drives/street_1080p_a.mp4"]
        options = ["-vf", f"fps=10,scale=640:360,{filters}", "-preset", "ultrafast", "-crf", "16"]
        subprocess.run([ffmpeg, "-v", "error", *source, *options, copy], check=True)
        return roadsight.score(copy)

    return score, score("null")


@pytest.mark.parametrize(
    ("filters", "most_sd"),
    [
        ("pad=640:1136:0:388", 0.1),
        ("pad=800:480:80:60", 0.1),
        ("crop=640:270:0:90", 0.25),
        ("crop=640:270:0:0", 0.25),
    ],
)
def test_bars_and_tilt_hardly_move_the_load(altered, filters, most_sd):
    score, plain = altered
    assert (score(filters)["load"] - plain["load"]).abs().mean() < most_sd * 25 / 3


def test_a_camera_that_faces_backwards_is_marked(shared_data, ffmpeg, tmp_path):
    source = ["-t", "4", "-i", shared_data / "drives/highway_540p.mp4", "-preset", "ultrafast"]
    subprocess.run(
        [ffmpeg, "-v", "error", *source, "-vf", "reverse", tmp_path / "a.mp4"], check=True
    )
    scores = roadsight.score(tmp_path / "a.mp4")
    assert set(scores["status"]) == {"unfamiliar"}
    assert set(scores["why"]) == {"the camera seems to face backwards"}


def test_a_photo_scores_like_the_drive_that_it_shows(shared_data, ffmpeg, tmp_path):
    drive = shared_data / "drives/street_1080p_a.mp4"
    command = [ffmpeg, "-v", "error", "-ss", "3", "-i", drive, "-frames:v", "1", tmp_path / "a.png"]
    subprocess.run(command, check=True)
    photo, window = roadsight.score(tmp_path / "a.png").iloc[0], roadsight.score(drive).iloc[1]
    assert photo["motion"] == window["motion"] == "moving"
    assert photo["load"] == pytest.approx(window["load"], abs=4)
    assert roadsight.explain(tmp_path / "a.png", at_s=0, grid=(1, 1, 1)).value == pytest.approx(
        photo["load"], abs=0.01
    )


def test_a_demanding_clips_map_is_mostly_orange(shared_data):
    heat = roadsight.explain(shared_data / "load/clips/road_47_0.mp4", at_s=0).map
    assert -heat.clip(max=0).sum() < 0.5 * heat.clip(0).sum()


@pytest.mark.parametrize(
    ("causes", "words"),
    [
        (["pedestrians", "night", "close_vehicle"], "pedestrians and a close vehicle, at night"),
        (
            ["junction", "riders", "event", "turning"],
            "a junction, riders and sudden movement ahead",
        ),
        (["poor_visibility", "night"], "driving in poor visibility and at night"),
        ([], ""),
    ],
)
def test_reasons_keep_their_order(causes, words):
    assert phrase(causes) == words


def test_gps_speeds_name_the_motion():
    named = motion_at(pd.Series([0, 0.3, 1.4, 3, np.nan]))
    assert named.fillna("").tolist() == ["standing", "standing", "creeping", "moving", ""]


def test_a_wait_while_people_cross_gives_no_warning_and_no_clip(shared_data):
    drive = shared_data / "drives/city_720p_a.mp4"
    events = list(roadsight.watch(drive, hop_s=2, threshold=0.01, hysteresis=0))
    scores = [event for event in events if event["event"] == "score"]
    assert [event["motion"] for event in scores[1:3]] == ["standing"] * 2
    assert min(event["time_s"] for event in events if event["event"] == "high_load") >= 10
    # At so low a limit, the flow alone takes the whole wait for driving.
    assert not roadsight.clips(drive, min_speed_mph=0.1)["start_s"].between(2, 4).any()


def test_gps_at_rest_decides_over_the_picture(shared_data, tmp_path):
    log = pd.DataFrame({"time_s": range(10), "lat": 45, "lon": 9})
    log.to_csv(tmp_path / "log.csv", index=False)
    drive = shared_data / "drives/highway_540p.mp4"
    scores = roadsight.score(drive, gps=tmp_path / "log.csv", out=tmp_path / "out", report=False)
    assert set(scores["motion"]) == {"standing"} and scores["load"].notna().all()
    assert pd.read_csv(tmp_path / "out/drives.csv")["peak_load"].isna().all()
