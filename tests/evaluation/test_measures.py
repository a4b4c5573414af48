import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from roadsight.core.errors import InputError
from roadsight.load.metrics import agreement, bootstrap, interval
from roadsight.load.splits import ALWAYS_TRAINING, split_clips


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=30))
def test_pair_accuracy_equals_counting_pairs(pairs):
    rated, predicted = np.array(pairs, float).T
    assume(np.ptp(rated) > 0)
    higher = rated[:, None] > rated
    credit = (np.sign(predicted[:, None] - predicted) + 1) / 2
    r2, _, _, accuracy = agreement(rated, predicted)
    assert accuracy == pytest.approx(credit[higher].mean())
    assert r2 == pytest.approx(
        1 - ((rated - predicted) ** 2).sum() / ((rated - rated.mean()) ** 2).sum()
    )


def test_near_twins_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    rated = random.normal(size=20)
    rated, predicted = np.repeat([rated, rated + random.normal(size=20)], 9, axis=1)
    by_drive, by_clip = (
        np.ptp(interval(bootstrap(rated, predicted, groups, 0)[:, 1]))
        for groups in (np.arange(180) // 9, np.arange(180))
    )
    assert by_drive > 2 * by_clip


def clip_table(drives, places=""):
    items = [f"c{number:03d}" for number in range(len(drives))]
    columns = {"group": list(map(str, drives)), "location": places, "source": ""}
    return pd.DataFrame({"item": items, **columns})


def straddling(clips, column, split):
    folds = pd.Series(split.folds).groupby(clips[column]).nunique()
    return (folds.drop("", errors="ignore") > 1).sum()


@given(st.lists(st.tuples(st.integers(0, 14), st.sampled_from(["", "", *"abcdef"])), min_size=10))
def test_a_split_keeps_groups_whole_or_says_so(rows):
    clips = clip_table(*map(list, zip(*rows, strict=True)))
    split = split_clips(clips, folds=5)
    assert len(set(split.folds)) > 1
    assert split.caveat or straddling(clips, "group", split) == 0
    assert split.caveat or straddling(clips, "location", split) == 0


def test_locations_join_drives_until_too_few_groups_are_left():
    drives = np.arange(60) // 6
    in_pairs = clip_table(drives, [f"{n // 12}-{n % 6}" for n in range(60)])
    split = split_clips(in_pairs, folds=5)
    assert split.description == "by drive and location"
    assert np.bincount(split.folds).tolist() == [12] * 5
    one_route = clip_table(drives, [str(n % 6) for n in range(60)])
    assert "both sides" in split_clips(one_route, folds=5).caveat
    assert straddling(one_route, "location", split_clips(one_route, "location", folds=5)) == 0


def test_the_papers_split_tests_a_third():
    split = split_clips(clip_table(np.arange(1809) % 10), "paper", folds=5)
    assert (split.folds != ALWAYS_TRAINING).sum() == 603
    assert split.caveat


def test_a_split_needs_its_column():
    with pytest.raises(InputError, match="location_group"):
        split_clips(clip_table(range(20)), "location", folds=5)


@pytest.mark.parametrize("name", ["grouped", "drive"])
def test_clips_with_no_drive_are_counted_in_the_caveat(name):
    clips = clip_table(list("aabbccdd"))
    assert split_clips(clips, name, folds=2).caveat is None
    clips.loc[5:, "group"] = "clip " + clips["item"]
    assert split_clips(clips, name, folds=2).caveat.startswith("3 clips have no drive")
