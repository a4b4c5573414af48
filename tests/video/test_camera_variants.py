"""One drive in each form that cameras produce."""

import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

from roadsight import LoadModel, watch
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("variants")


@pytest.fixture(scope="module")
def outcome(shared_data, ffmpeg, run_cli, folder):
    tool, source = shared_data.parent / "tools/video_variants.py", "drives/street_1080p_a.mp4"
    subprocess.run([sys.executable, tool, shared_data / source, folder / "in"], check=True)
    result = run_cli("score", folder / "in", "-o", folder / "out", "--no-report")
    expected = pd.read_csv(folder / "in/expected.tsv", sep="\t").groupby("expect")["file"].agg(list)
    return expected, pd.read_csv(folder / "out/scores.csv").set_index("video"), result


def test_whole_files_show_the_references_pictures(outcome, folder):
    times_s, size = [0, 0.4, 1.6, 2.9, 3.0, 4.4, 5.9], (90, 160)
    reference = Video(folder / "in/reference.mp4").read(times_s, size).pixels.astype(float)
    for name in outcome[0]["same"]:
        pictures = Video(folder / "in" / name).read(times_s, size).pixels
        assert abs(pictures - reference).mean(axis=(1, 2, 3, 4)).max() < 3, name


def test_copies_keep_each_files_pictures(outcome, folder):
    times_s, size = [0, 0.4], (90, 160)
    for name in outcome[0]["same"]:
        video = Video(folder / "in" / name)
        pictures = (picture for _, picture, _ in video.for_encoder(times_s, (270, 480)))
        write_video(folder / "copy.mp4", pictures, frame_rate=1, crf=10)
        error = Video(folder / "copy.mp4").read([0, 1], size).pixels - video.read(
            times_s, size
        ).pixels.astype(int)
        assert abs(error).mean() < 2 and abs(error.mean(axis=(0, 1, 2, 3))).max() < 1.5, name


def test_whole_files_score_like_the_reference(outcome):
    expected, scores, result = outcome
    for name in expected["same"]:
        assert scores.loc[name, "start_s"].tolist() == [0, 2, 4], name
        assert f" {name}" not in result.stderr and f"/{name}" not in result.stderr
    loads = scores.loc[expected["same"]].pivot(columns="start_s", values="load")
    errors = (loads - loads.loc["reference.mp4"]).abs().mean(axis=1)
    errors /= LoadModel.load().card["rating_sd"]
    assert errors.max() < 0.1


def test_whole_files_score_live_as_they_do_offline(outcome, folder):
    expected, scores, _ = outcome
    for name in expected["same"]:
        with closing(watch(folder / "in" / name, hop_s=2)) as events:
            assert next(events)["load"] == scores.loc[name, "load"].iloc[0], name


def test_damaged_files_give_their_readable_part(outcome):
    expected, scores, result = outcome
    for name in expected["partial"]:
        rows = scores.loc[[name]]
        damaged = rows["status"] == "damaged"
        assert damaged.any() and not damaged.all(), name
        assert rows["load"].isna().tolist() == damaged.tolist()
        assert f"{name}: the file is damaged" in result.stderr


def test_unreadable_files_are_named(outcome):
    expected, scores, result = outcome
    assert result.returncode == 1
    for name in expected["refuse"]:
        assert name not in scores.index
        assert f"{name}: the " in result.stderr
