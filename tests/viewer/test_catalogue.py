import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scored_drives import drive, northwards, together

from roadsight.scoring.saved import read_results
from roadsight.viewer.catalogue import PAGE, Catalogue, MapView, Search

WORLD = [0, 0, 1, 1]


@pytest.fixture(scope="module")
def catalogue():
    scores = together(
        drive("Italy.mp4", [10, 45, 49], **northwards(3), time_utc="2024-03-09T23:59:00.000Z"),
        drive("lisbon.mp4", [30, 48, np.nan], **northwards(3, 38.7, -9.1)),
        drive("nowhere.mp4", [20], time_camera="2024-03-10T00:00:00"),
    )
    scores["motion"] = ["moving", "creeping", "standing", "moving", "moving", "", ""]
    scores["tags"] = ["night", "night;riders", "riders", "", "riders", "", "nightlife"]
    return Catalogue(read_results(scores).windows)


@pytest.mark.parametrize(
    ("search", "loads"),
    [
        ({}, [48, 45, 30, 20, 10]),
        ({"order": "lowest", "motion": "any"}, [10, 20, 30, 45, 48, 49]),
        ({"motion": "standing"}, [49]),
        ({"band": ["low", "very high"]}, [48, 10]),
        ({"min_load": 20, "max_load": 45}, [45, 30, 20]),
        ({"tag": ["night"]}, [45, 10]),
        ({"tag": ["night", "riders"]}, [45]),
        ({"name": "ITALY"}, [45, 10]),
        ({"last_day": "2024-03-09"}, [45, 10]),
        ({"first_day": "2024-03-10"}, [20]),
        ({"order": "newest"}, [20, 10, 45, 30, 48]),
        ({"area": [0.4, 0, 0.5, 1]}, [48, 30]),
        ({"tag": ["snow"]}, []),
    ],
)
def test_each_filter_finds_its_moments(catalogue, search, loads):
    assert [one["load"] for one in catalogue.search(Search(**search))["moments"]] == loads


def test_the_map_shows_the_highest_window_of_each_place(catalogue):
    x, y, kinds, drives, rows = catalogue.dots(MapView(view=WORLD, across=100, down=100))
    assert (kinds, drives, rows) == (["high", "very-high"], [0, 1], [1, 4])
    assert (x[0], y[0]) == pytest.approx((0.525, 0.359725), abs=1e-5)


def test_drives_are_listed_by_a_peak_at_which_the_car_moves(catalogue):
    names = [one["name"] for one in catalogue.overview()["drives"]]
    assert names == ["lisbon.mp4", "Italy.mp4", "nowhere.mp4"]
    assert catalogue.drive(0)["peaks"] == [1]


@given(st.integers(0, 99), st.integers(1, 50))
def test_pages_hold_every_distinct_moment_once(seed, levels):
    loads = np.random.default_rng(seed).integers(levels, size=600)
    catalogue, starts_s = Catalogue(read_results(drive("a", loads)).windows), []
    for row in np.argsort(-loads, kind="stable"):
        if all(abs(2 * row - other) >= 10 for other in starts_s):
            starts_s.append(2 * row)
    pages = [catalogue.search(Search(skip=skip)) for skip in range(0, len(starts_s), PAGE)]
    assert [one["start_s"] for page in pages for one in page["moments"]] == starts_s
    assert [page["more"] for page in pages] == [True] * (len(pages) - 1) + [False]
