from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic_drives import track_through

from roadsight.core.errors import InputError
from roadsight.curation.candidates import Candidates
from roadsight.curation.labels import DENSITIES
from roadsight.curation.selection import select_clips
from roadsight.gps.files import read_log
from roadsight.gps.repair import repair
from roadsight.gps.track import Track, earth_points


def select(rows, tracks, strategy="location", count=None, seed=0):
    sequences = pd.DataFrame(rows, columns=["video", "start_s", "end_s", *DENSITIES])
    return select_clips(Candidates(sequences), tracks, strategy=strategy, count=count, seed=seed)


def assert_valid(clips, tracks):
    """Check the paper's rules by brute force."""
    for _, rows in clips.groupby("video"):
        assert (np.diff(np.sort(rows["start_s"])) > 1.998).all()
    scores = []
    for _, group in clips.groupby("location_group"):
        paths = [
            earth_points(*tracks[row.video].at(row.start_s + np.linspace(0, 2, 9))[:2])
            for row in group.itertuples()
        ]
        for first, second in combinations(paths, 2):
            close = np.linalg.norm(first - second, axis=1) <= 10.05
            assert any(close[start : start + 5].all() for start in range(5))
        scores.append(len(group) * group[DENSITIES].var(ddof=0).sum())
        assert group["group_score"].tolist() == pytest.approx([scores[-1]] * len(group), abs=1e-3)
    return scores


def test_the_most_varied_place_wins():
    road = 10.0 * np.arange(40)
    tracks = {
        "a": track_through(road),
        "later": track_through(road - 50),
        "parallel": track_through(road, 12.0),
    }
    rows = [("a", 0, 30, 0, 0), ("parallel", 0, 30, 3, 3)]
    rows += [("later", 5, 15, 1, 0), ("later", 15, 17, 3, 2), ("later", 17, 30, 0, 0)]
    best = select(rows, tracks, count=2).set_index("video")
    assert best.loc["later", "start_s"] == 15
    assert best.loc["a", "start_s"] == pytest.approx(10, abs=1)
    assert best["group_score"].tolist() == [2 * (2.25 + 1)] * 2
    everything = select(rows, tracks)
    scores = assert_valid(everything, tracks)
    assert scores == sorted(scores, reverse=True)
    assert "parallel" not in set(everything["video"])


def test_a_second_lap_matches_but_the_next_sequence_does_not():
    rows = [("a", start, start + 2, start % 4, 0) for start in range(0, 100, 2)]
    with pytest.raises(InputError, match="no place was passed twice"):
        select(rows, {"a": track_through(3.0 * np.arange(101))})
    angle = np.arange(101) * 2 * np.pi / 50
    laps = select(rows, {"a": track_through(80 * np.sin(angle), 80 * np.cos(angle))})
    assert set(laps.groupby("location_group")["start_s"].agg(np.ptp)) == {50}


def test_even_sampling_balances_combinations():
    rows = [("a", 0, 400, 0, 0), ("a", 400, 420, 3, 1), ("a", 420, 424, 1, 3)]
    clips = select(rows, {"a": None}, "auto", count=14)
    assert clips["pedestrian_density"].value_counts().to_dict() == {0: 6, 3: 6, 1: 2}
    assert clips.equals(select(rows, {"a": None}, "even", count=14))
    assert not clips.equals(select(rows, {"a": None}, "even", count=14, seed=1))


@given(st.integers(0, 1000), st.integers(2, 40))
def test_any_drives_give_valid_clips(seed, count):
    random = np.random.default_rng(seed)
    tracks, rows = {}, []
    for video in "abcd":
        north = np.cumsum(random.uniform(3, 20, 60)) + random.uniform(-30, 30)
        tracks[video] = track_through(north, random.uniform(0, 14))
        edges = np.cumsum(random.uniform(2, 6, 10)).round(2)
        rows += [(video, *edges[i : i + 2], *random.integers(0, 4, 2)) for i in range(9)]
    clips = select(rows, tracks, "auto", count)
    assert len(clips) == count
    assert_valid(clips, tracks)


def test_real_repeated_routes_are_matched(shared_data):
    routes = [{"01", "45", "68"}, {"25", "32", "71"}, {"03", "28", "30", "59"}]
    tracks, rows = {}, []
    for name in sorted(set().union(*routes)):
        track = repair(read_log(shared_data / "gps" / "dreyeve" / f"{name}.csv"))
        tracks[name] = Track(track.times_s / 25, track.latitude, track.longitude, track.speed_mps)
        rows += [(name, start, start + 6, int(name) % 4, 0) for start in range(0, 294, 6)]
    clips = select(rows, tracks)
    assert_valid(clips, tracks)
    groups = [set(videos) for _, videos in clips.groupby("location_group")["video"]]
    for route in routes:
        assert sum(len(group & route) >= 2 for group in groups) >= 20
