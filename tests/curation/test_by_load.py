import numpy as np
import pandas as pd
import pytest
from footage import read_counter, write_counter
from hypothesis import given
from hypothesis import strategies as st
from scored_drives import drive, joined_counters, save, together

import roadsight
from roadsight.recordings.clip_folders import clips_by_item, read_clip_lists
from roadsight.recordings.video import Video
from roadsight.scoring.locate import FootageFinder
from roadsight.scoring.saved import read_results
from roadsight.scoring.stimuli import choose_by_load, clip_list, save_clips


def loads(scores, strategy, count, per_drive=None):
    chosen = choose_by_load(scores, strategy=strategy, count=count, per_drive=per_drive)
    return chosen["load"].tolist()


def test_extremes_and_spread_choose_the_right_loads():
    scores = drive("a", [*range(41), 99, -5], motion=["moving"] * 41 + ["standing"] * 2)
    assert loads(scores, "extremes", 5) == [40, 39, 38, 1, 0]
    assert loads(scores, "spread", 5) == [40, 30, 20, 10, 0]
    two = together(drive("a", [1, 2, 48, 49]), drive("b", [10, 11, 30, 31]))
    assert loads(two, "extremes", 6, per_drive=2) == [49, 31, 10, 1]


@given(
    st.lists(st.lists(st.floats(0, 50), min_size=1, max_size=30), min_size=1, max_size=4),
    st.sampled_from(["extremes", "spread"]),
    st.integers(1, 30),
    st.none() | st.integers(1, 3),
)
def test_chosen_clips_never_overlap(drives, strategy, count, per_drive):
    scores = together(*(drive(str(number), one) for number, one in enumerate(drives)))
    scores["start_s"] /= 4
    chosen = choose_by_load(scores, strategy=strategy, count=count, per_drive=per_drive)
    assert 1 <= len(chosen) <= count and chosen["load"].max() == scores["load"].max()
    for _, starts_s in chosen.groupby("video")["start_s"]:
        assert (np.diff(np.sort(starts_s)) >= 2).all() and len(starts_s) <= (per_drive or count)


def test_clips_are_cut_across_a_seam_and_carry_their_load(tmp_path, run_cli):
    scores = joined_counters(tmp_path / "card", [20, 45, 5]).assign(tags=["", "night;riders", ""])
    results, out = save(scores, tmp_path / "results", tmp_path / "card"), tmp_path / "clips"
    options = "--scores", results, "--strategy", "extremes", "--count", 2, "--per-drive", 2
    printed = run_cli("clips", tmp_path / "card", *options, "-o", out).stdout
    assert "Loads: 5.0 to 45.0" in printed
    listed = pd.read_csv(out / "clips.csv").fillna({"tags": ""})
    assert listed[["clip", "level", "load", "tags"]].to_numpy().tolist() == [
        ["0_00002000", "high", 45, "night;riders"],
        ["0_00004000", "low", 5, ""],
    ]
    frames = Video(out / "0_00002000.mp4").read(np.arange(20) / 10).pixels
    assert read_counter(frames) == [*range(20, 30), *range(10)]
    assert read_clip_lists(out, clips_by_item(out))["drive"].tolist() == ["0", "0"]


def test_only_the_videos_given_are_chosen_from(tmp_path):
    a, other = (write_counter(tmp_path / f"{name}.mp4", 60, 10) for name in ("a", "other"))
    scores = together(drive("a.mp4", [10, 20, 30], speed_kmh=[30, np.nan, 0]), drive("b.mp4", [49]))
    with pytest.warns(roadsight.RoadsightWarning, match="only 2 of the 40"):
        assert roadsight.clips(a, scores=scores)["load"].tolist() == [20, 10]
    for videos, options, words in (
        (other, {"scores": scores}, "none of these videos"),
        (a, {"scores": scores.assign(motion="standing")}, "under way"),
        (a, {"scores": scores, "strategy": "even"}, "chooses by load"),
        (a, {"strategy": "extremes"}, "needs --scores"),
        (a, {"per_drive": 2}, "needs --scores"),
    ):
        with pytest.raises(roadsight.InputError, match=words):
            roadsight.clips(videos, **options)


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    """No window starts in the second file."""
    card = tmp_path_factory.mktemp("card")
    write_counter(card / "0.mp4", 50, 10)
    write_counter(card / "1.mp4", 10, 10)
    results = tmp_path_factory.mktemp("results")
    return card, results, roadsight.score(card, out=results, join=True, report=False)


@pytest.mark.parametrize("given", ["folder", "filtered rows"])
def test_a_clip_runs_on_into_a_file_that_no_row_names(joined, tmp_path, given):
    card, results, scores = joined
    scores = results if given == "folder" else scores[scores["start_s"] == 4]
    rows = read_results(scores)
    save_clips(tmp_path, clip_list(rows.windows.tail(1), ["0.mp4"]), FootageFinder(rows, card))
    frames = Video(tmp_path / "0_00004000.mp4").read(np.arange(20) / 10).pixels
    assert read_counter(frames) == [*range(40, 50), *range(10)]


def test_a_window_needs_all_of_its_files(joined):
    card, results, _ = joined
    assert FootageFinder(read_results(results), card / "0.mp4").is_given().tolist() == [1, 1, 0]


def test_rows_of_a_data_frame_keep_their_frame_rate(tmp_path):
    scores = roadsight.score(write_counter(tmp_path / "a.mp4", 50, 10), frame_rate=5)
    drive = FootageFinder(read_results(scores[1:2])).recording("a.mp4", 2, 4)
    assert read_counter(drive.read([2, 3]).pixels) == [10, 15]


def test_scores_of_two_runs_can_be_put_together(tmp_path):
    runs = [roadsight.score(write_counter(tmp_path / f"{n}.mp4", 10 * n, 10)) for n in (2, 3)]
    assert FootageFinder(read_results(pd.concat(runs))).file_at("3.mp4", 0)[0].duration_s == 3
    other = write_counter(tmp_path / "another day/2.mp4", 21, 10)
    with pytest.raises(roadsight.InputError, match="not the file that was scored"):
        FootageFinder(read_results(runs[0][:1]), other).find("2.mp4")


def test_a_clip_is_not_replaced_by_one_from_another_video_of_the_same_name(tmp_path):
    first, other = (write_counter(tmp_path / f"{n}/a.mp4", n, 10) for n in (20, 21))
    options = {"scores": drive("a.mp4", [30]), "count": 1, "out": tmp_path / "clips"}
    for _ in range(2):
        roadsight.clips(first, **options)
    with pytest.raises(roadsight.InputError, match="other footage"):
        roadsight.clips(other, **options)
