import pandas as pd
import pytest

from roadsight import InputError
from roadsight.load.clipset import match_clips

RATINGS = pd.DataFrame({"item": ["007", "café.jpg"], "mu": [1.0, 2.0]})
LIST = "clip,drive\n007,monday\ncafé,tuesday\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set/day").mkdir(parents=True)
    # macOS keeps the accent as a character of its own.
    for name in ("007.jpg", "cafe\u0301.jpg"):
        (tmp_path / "set/day" / name).touch()
    return tmp_path / "set"


@pytest.mark.parametrize("place", ["clips.csv", "day/clips.csv", "../set.csv"])
def test_a_list_names_the_drives(folder, place):
    (folder / place).write_text(LIST, "utf-8")
    assert match_clips(folder, RATINGS)["group"].tolist() == ["monday", "tuesday"]


def test_labels_named_after_the_folder_are_no_list(folder):
    (folder / "../set.csv").write_text("chosen,not_chosen\n007,x\n")
    assert match_clips(folder, RATINGS)["group"].tolist() == ["clip 007", "clip café"]


def test_a_list_of_drives_that_names_no_clips_is_refused(folder):
    (folder / "clips.csv").write_text("name,drive\n007,monday\n")
    with pytest.raises(InputError, match="no column 'clip'"):
        match_clips(folder, RATINGS)


def test_clips_with_no_location_share_none(folder):
    (folder / "clips.csv").write_text("clip,location_group\n007,NA\ncafé,3\n", "utf-8")
    assert match_clips(folder, RATINGS)["location"].tolist() == ["", "3"]


def test_labels_may_give_the_address_that_a_clip_was_shown_from(folder):
    names = ["/data/upload/3/1a2b3c4d-007.jpg", "https://example.org/set/caf%C3%A9.jpg?v=2"]
    assert match_clips(folder, RATINGS.assign(item=names))["item"].tolist() == ["007", "café"]
