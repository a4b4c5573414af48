import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scored_drives import drive, northwards, together

from roadsight.scoring.places import demanding_places
from roadsight.scoring.summary import extreme_moments, reasons, summarise_drives


def test_overlapping_windows_count_their_time_once():
    scores = drive("a", [10, 45, 48], start_s=[0, 1, 2], end_s=[2, 3, 4])
    summary = summarise_drives(scores).iloc[0]
    assert summary[["high_s", "mean_load", "peak_s"]].tolist() == [3, 37.75, 2]


def test_the_drive_with_the_highest_peak_comes_first():
    scores = together(drive("even", [30] * 9), drive("calm but once", [5] * 8 + [49]))
    assert summarise_drives(scores)["video"].tolist() == ["calm but once", "even"]


def test_a_standing_car_keeps_its_load_and_is_no_peak():
    scores = drive("a", [41, 49, 49, 1], motion=["creeping", "standing", "standing", "standing"])
    summary = summarise_drives(scores).iloc[0]
    assert summary[["peak_load", "high_s", "standing_s", "mean_load"]].tolist() == [41, 2, 6, 35]
    highest, lowest = extreme_moments(scores, 3)
    assert highest["load"].tolist() == [41] and lowest.empty
    assert extreme_moments(scores.assign(motion="standing"), 3)[0].empty


def test_one_busy_stretch_or_wait_is_one_moment():
    loads = [10] * 30 + [48] * 40 + [10] * 30 + [42] + [10] * 30
    assert extreme_moments(drive("a", loads), 3)[0]["load"].tolist() == [48, 42]
    motion = ["moving"] * 31 + ["standing"] * 200 + ["moving"] * 31
    waited = drive("a", [10] * 30 + [48] + [30] * 200 + [47] + [10] * 30, motion=motion)
    assert extreme_moments(waited, 3)[0]["load"].tolist() == [48]


@given(st.lists(st.floats(0, 50) | st.just(np.nan), min_size=1, max_size=80))
def test_moments_agree_with_their_headings(loads):
    highest, lowest = extreme_moments(drive("a", loads), 3)
    assert highest["load"][:1].tolist() == sorted(filter(np.isfinite, loads))[-1:]
    assert (highest["percentile"][1:] >= 40).all() and (lowest["percentile"] < 40).all()
    assert highest.index.intersection(lowest.index).empty


def test_an_unfamiliar_peak_says_so():
    scores = drive("a", [10, 45], status=["ok", "unfamiliar"], why=["", "a junction"])
    assert summarise_drives(scores).iloc[0][["peak_status", "peak_why"]].tolist() == [
        *("unfamiliar", "a junction")
    ]
    assert reasons(scores.iloc[1]).startswith("a junction; unfamiliar")
    assert reasons({"status": "ok"}) == reasons({"status": "ok", "why": np.nan}) == ""


def test_a_place_must_be_high_on_repeated_passes():
    def places(*passes, **columns):
        drives = (drive(str(n), one, **northwards(6), **columns) for n, one in enumerate(passes))
        return demanding_places(together(*drives))

    empty, busy = [10] * 6, [10, 10, 44, 46, 10, 10]
    assert places(empty, empty).empty and places(busy, empty).empty
    assert places(busy, busy, motion="standing").empty
    found = places(empty, busy, [10, 10, 44, 47, 10, 10])
    assert found[["passes", "high_passes", "peak"]].to_numpy().tolist() == [[3, 2, 15]]


def test_a_long_wait_does_not_make_two_passes():
    motion = ["creeping", *["standing"] * 60, "creeping"]
    scores = drive("a", [45] * 62, motion=motion, latitude=45.0, longitude=9.0)
    assert demanding_places(scores).empty


def test_a_window_stands_for_its_hop():
    scores = drive("a", [45, 45, 10], start_s=[0, 10, 20], end_s=[2, 12, 22])
    assert summarise_drives(scores).iloc[0][["high_s", "unscored_s"]].tolist() == [20, 0]


@pytest.mark.parametrize(("apart_s", "places"), [(4, 0), (600, 1)])
def test_a_pass_runs_on_into_the_cameras_next_file(apart_s, places):
    times = pd.to_datetime([0, 2, apart_s, apart_s + 2], unit="s")
    files = (drive(name, [45, 45], latitude=45.0, longitude=9.0) for name in ("1.mp4", "2.mp4"))
    assert len(demanding_places(together(*files).assign(time_camera=times))) == places


@given(st.floats(-60, 60), st.floats(-179, 179))
def test_one_stretch_is_named_once_anywhere_on_earth(latitude, longitude):
    place = {"latitude": latitude + np.arange(5) * 1.8e-4, "longitude": longitude}
    assert len(demanding_places(together(*(drive(one, [45] * 5, **place) for one in "ab")))) == 1
