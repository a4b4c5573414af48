import shutil

import numpy as np
import pandas as pd
import pytest
from footage import RATE, street_frames, write_street
from hypothesis import given
from hypothesis import strategies as st

import roadsight
from roadsight.recordings.writer import write_video
from roadsight.scoring.drives import Survey, group_drives
from roadsight.scoring.pieces import choose_cuts, split_drive
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.window import window_starts


@given(duration_s=st.floats(2, 500), hop_s=st.floats(0.05, 2))
def test_windows_cover_the_video_and_stay_inside_it(duration_s, hop_s):
    starts = np.array(window_starts(duration_s, 2, hop_s))
    assert starts[0] == 0
    assert (np.diff(starts) > 0).all() and (np.diff(starts) <= hop_s + 1e-3).all()
    assert duration_s - 0.101 <= starts[-1] + 2 <= duration_s + 1e-3


def test_the_last_partial_window_ends_with_the_video(tmp_path):
    scores = roadsight.score(write_street(tmp_path / "drive.mp4", seconds=5))
    assert ",".join(scores) == "video,start_s,end_s,load,percentile,status,motion,tags,why"
    assert scores[["start_s", "end_s"]].to_numpy().tolist() == [[0, 2], [2, 4], [3, 5]]
    assert scores["load"].notna().all()


def test_overlapping_windows_equal_windows_scored_alone(tmp_path):
    video = write_street(tmp_path / "drive.mp4", start_s=14)
    dense = roadsight.score(video, hop_s=0.5).set_index("start_s")["load"]
    assert dense[[0, 2]].tolist() == roadsight.score(video)["load"].tolist()


@pytest.mark.parametrize("rate", [1, 5])
def test_one_frame_a_second_is_not_taken_to_show_motion(tmp_path, rate):
    frames = street_frames()[20 * RATE : 24 * RATE : RATE // rate]
    write_video(tmp_path / "slow.mp4", frames, frame_rate=rate)
    window = roadsight.score(tmp_path / "slow.mp4").iloc[0]
    assert ("too few frames" in window["why"]) == pd.isna(window["motion"]) == (rate == 1)
    assert window["status"] == "unfamiliar" or rate > 1


def test_any_recording_is_scored(tmp_path):
    drive = roadsight.simulate(minutes=0.1, out=tmp_path / "tub")
    video = write_street(tmp_path / "drive.mp4", seconds=2)
    scores = roadsight.score([drive, video, tmp_path / "tub"], out=tmp_path / "out")
    loads = scores.groupby("video")["load"].agg(list)
    assert loads.map(len).to_dict() == {"drive.mp4": 1, "tub": 3, drive.name: 3}
    assert loads["tub"] == pytest.approx(loads[drive.name], abs=4)
    with pytest.raises(roadsight.InputError, match="a path or a recording is needed, not a int"):
        roadsight.score(3)


def test_a_short_video_gets_a_row_and_no_load(tmp_path):
    with pytest.warns(roadsight.RoadsightWarning, match="shorter than a window"):
        scores = roadsight.score(write_street(tmp_path / "short.mp4", seconds=1))
    assert scores["status"].tolist() == ["short"]
    assert scores["load"].isna().all()


def test_pictures_of_no_road_get_a_status(tmp_path):
    random = np.random.default_rng(0)
    street = street_frames()[: 2 * RATE]
    black = random.integers(0, 12, street.shape, np.uint8)
    black[:, -14:-6, 20:200:3] = 255  # a burnt-in clock
    covered = (np.linspace(60, 140, 320)[:, None] + random.normal(0, 2, street.shape)).astype("u1")
    tiles = random.integers(0, 255, (9, 16, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    frames = [*black, *covered, *[tiles] * len(street), *street]
    write_video(tmp_path / "drive.mp4", frames, frame_rate=RATE)
    scores = roadsight.score(tmp_path / "drive.mp4")
    assert scores["status"][:3].tolist() == ["black", "blocked", "unfamiliar"]
    assert scores["load"].isna().tolist() == [True, True, False, False]
    assert scores["percentile"].isna().tolist() == [True, True, False, False]


def test_a_bad_file_is_named_and_equal_names_stay_apart(tmp_path, run_cli):
    write_street(tmp_path / "in/a/drive.mp4", 0, 2)
    write_street(tmp_path / "in/b/drive.mp4", 20, 2)
    (tmp_path / "in/broken.mp4").write_text("not a video")
    result = run_cli("score", tmp_path / "in", "-o", tmp_path / "out", "--no-report", "--parquet")
    assert result.returncode == 1
    assert "broken.mp4: this is not a video" in result.stderr
    scores = pd.read_csv(tmp_path / "out/scores.csv")
    assert scores["video"].tolist() == ["a/drive.mp4", "b/drive.mp4"]
    assert pd.read_parquet(tmp_path / "out/scores.parquet")["load"].equals(scores["load"])
    assert pd.read_csv(tmp_path / "out/failures.csv")["video"].tolist() == ["broken.mp4"]


def test_first_use_without_a_network_is_one_line(tmp_path, run_cli, monkeypatch):
    video = write_street(tmp_path / "drive.mp4", seconds=2)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("ROADSIGHT_CACHE", str(tmp_path / "cache"))
    result = run_cli("score", video, "-o", tmp_path / "out")
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and "needs the network" in result.stderr
    assert not (tmp_path / "out/scores.csv").exists()


def test_consecutive_files_score_as_one_drive(tmp_path):
    for second, name in [(12, "120000"), (15, "120003"), (18, "130000")]:
        write_street(tmp_path / f"in/20260101_{name}_F.mp4", second, 3)
    shutil.copy(tmp_path / "in/20260101_120000_F.mp4", tmp_path / "in/20260101_120000_R.mp4")
    with pytest.warns(roadsight.RoadsightWarning, match="120000_R.mp4: passed over as a rear"):
        scores = roadsight.score(tmp_path / "in", join=True)
    assert scores.groupby("video")["end_s"].max().to_dict() == {
        "20260101_120000_F.mp4": 6,
        "20260101_130000_F.mp4": 3,
    }
    whole = roadsight.score(write_street(tmp_path / "whole.mp4", 12, 6))
    np.testing.assert_allclose(scores["load"][:3], whole["load"], atol=1.0)


def test_gps_adds_positions_and_a_route(tmp_path):
    video = write_street(tmp_path / "drive.mp4")
    rows = [f"{second},{45 + second * 1e-4},9" for second in range(5)]
    (tmp_path / "drive.csv").write_text("\n".join(["time_s,latitude,longitude", *rows]))
    scores = roadsight.score(video, out=tmp_path / "out", report=False)
    assert scores["latitude"].tolist() == pytest.approx([45.0001, 45.0003])
    assert scores["speed_kmh"].tolist() == pytest.approx([40, 40], abs=0.1)
    assert "LineString" in (tmp_path / "out/route.geojson").read_text()


def test_only_our_own_stale_results_are_removed(tmp_path):
    video = write_street(tmp_path / "drive.mp4", seconds=2)
    (tmp_path / "route.geojson").write_text("the user's own")
    roadsight.score(video, out=tmp_path, report=False, parquet=True)
    roadsight.score(video, out=tmp_path, report=False)
    assert (tmp_path / "route.geojson").exists()
    assert not (tmp_path / "scores.parquet").exists()


@given(lengths_s=st.lists(st.floats(2, 400), min_size=1, max_size=3), fine=st.booleans())
def test_pieces_hold_each_window_once(lengths_s, fine):
    surveys = [
        Survey(
            SourceFile("", f"{number}.mp4", 0, ""),
            duration_s=length_s,
            cuts_s=choose_cuts(np.arange(0, length_s, 1.3), length_s),
        )
        for number, length_s in enumerate(lengths_s)
    ]
    (drive,) = group_drives(surveys, join=True)
    starts = [start for piece in split_drive(drive, 2, 2, fine=fine) for start in piece.starts_s]
    assert starts == window_starts(drive[-1].end_s, 2, 2)
