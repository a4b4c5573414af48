import numpy as np
import pandas as pd
import pytest
from synthetic_drives import write_drive, write_gps_table

import roadsight
from roadsight.core.errors import InputError
from roadsight.curation import density
from roadsight.curation.density import SCENE_LEVELS, Tally, choose_counter
from roadsight.curation.driving import describe_driving
from roadsight.curation.labels import read_scene_labels
from roadsight.features.hub import DETR
from roadsight.recordings.video import Video

HEADER = "video,start_s,end_s,layout,lanes,pedestrian_density,vehicle_density\n"


def stop_and_go(time_s):
    """Metres, or pixels: moving except from 6 to 12 s."""
    return np.interp(time_s, [0, 6, 12, 20], [0, 60, 60, 140])


def test_two_drives_become_matched_clips(tmp_path, run_cli):
    for name in "ab":
        write_drive(tmp_path / f"{name}.mp4", 20, shift_px=lambda t: (0, stop_and_go(t)))
        write_gps_table(tmp_path / f"{name}.csv", stop_and_go(np.arange(21)))
    rows = "a,0,20,<b>,1,0,0\nb.mp4,0:00,0:14,straight,1,1,0\nb.mp4,0:14,0:20,roundabout,2,3,3\n"
    (tmp_path / "labels.csv").write_text(HEADER + rows)
    out = tmp_path / "out"
    videos = sorted(tmp_path.glob("*.mp4"))
    command = ["clips", *videos, "--labels", tmp_path / "labels.csv", "-o", out]
    assert run_cli(*command).returncode == 0

    clips = pd.read_csv(out / "clips.csv")
    assert set(clips.groupby("location_group")["drive"].nunique()) == {2}
    assert clips["group_score"].iloc[0] == 9
    assert not ((clips["start_s"] < 11.5) & (clips["end_s"] > 6.5)).any()
    assert sorted(path.stem for path in out.glob("*.mp4")) == sorted(clips["clip"])
    first = clips.iloc[0]
    cut, source = Video(out / f"{first['clip']}.mp4"), Video(tmp_path / first["video"])
    assert cut.duration_s == 2
    assert (
        abs(
            cut.read([1.0]).pixels.astype(int) - source.read([first["start_s"] + 1.001]).pixels
        ).mean()
        < 8
    )
    statistics = pd.read_csv(out / "statistics.csv").set_index(["statistic", "value"])["clips"]
    assert statistics["location_group_size", "2"] == len(clips)
    assert "Chosen clips" in (out / "report.html").read_text()

    again = roadsight.clips(videos, labels=out / "sequences.csv")
    assert again["clip"].tolist() == clips["clip"].tolist()
    with pytest.raises(InputError, match="other footage"):
        roadsight.clips(videos, labels=tmp_path / "labels.csv", count=2, out=out)


def test_flow_finds_the_stop_and_the_turn(tmp_path):
    def shift(time_s):
        return np.interp(time_s, [15, 19], [0, 160]), stop_and_go(time_s)

    video = Video(write_drive(tmp_path / "a.mp4", 20.1, shift_px=shift))
    steps = describe_driving(video, None, min_speed_mph=5, need_turns=True).set_index("start_s")
    assert steps.index.tolist() == [*np.arange(0, 6, 0.5), *np.arange(12, 20, 0.5)]
    assert steps.index[steps["manoeuvre"] != "none"].tolist() == np.arange(15, 19, 0.5).tolist()
    assert steps.loc[16, "manoeuvre"] == "left"


def test_a_change_in_density_starts_a_sequence_and_counts_are_kept(tmp_path, monkeypatch):
    people = iter([0, 0, SCENE_LEVELS[0][1], SCENE_LEVELS[0][1], 30])

    monkeypatch.setattr(density, "map_pieces", lambda _, times_s, work: work(times_s))
    counter = choose_counter("scene", "cpu")._replace(measure=lambda _: [next(people), 0, 0])
    monkeypatch.setattr("roadsight.api.clips.choose_counter", lambda *_: counter)
    video = write_drive(tmp_path / "a.mp4", 10, shift_px=lambda t: (0, 11 * t))
    for _ in range(2):
        clips = roadsight.clips(video).sort_values("start_s")
        assert clips["pedestrian_density"].tolist() == [0, 0, 2, 2, 3]
        assert clips["sequence"].tolist() == [1, 1, 2, 2, 3]


@pytest.mark.parametrize("name", ["scene", pytest.param(DETR, marks=pytest.mark.extra)])
def test_each_counter_tells_a_crowd_from_a_motorway(shared_data, name):
    counter, drives = choose_counter(name, "cpu"), shared_data / "drives"
    motorway = Tally(Video(drives / "highway_540p.mp4"), counter).densities([0])[0]
    crowd = Tally(Video(drives / "city_720p_b.mp4"), counter).densities([13])[0]
    assert motorway[0] == 0 and motorway[1] >= 1 and crowd[0] >= 2


def test_kept_counts_are_not_those_of_another_frame_rate(tmp_path):
    video = write_drive(tmp_path / "a.mp4", 8, shift_px=lambda t: (0, stop_and_go(t + 2)))
    counter, rate = choose_counter("scene", "cpu"), Video(video).frame_rate
    assert Tally(Video(video), counter).looks_standing([6]).all()
    assert not Tally(Video(video, rate / 2), counter).looks_standing([6]).any()


def test_a_parked_car_gives_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="above 5 mph"):
        roadsight.clips(write_drive(tmp_path / "a.mp4", 4))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,0,5,road,1,4,0\n", "line 2: pedestrian_density '4' is not 0, 1, 2 or 3"),
        ("a,5,5,road,1,0,0\n", "not after start_s"),
        ("a,0,5,road,1,0,0\na,4,9,road,1,0,1\n", "line 3: start_s '4' lies inside"),
        ("a,00:00:00,00:05:00,road,1,0,0\n", "takes 1:05 for hours"),
        ("c,0,5,road,1,0,0\n", "it labels c"),
        ("b,0,5,road,1,0,0\n", "fits several videos"),
    ],
)
def test_bad_labels_name_their_line(tmp_path, rows, message):
    (tmp_path / "labels.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=message):
        read_scene_labels(
            tmp_path / "labels.csv", dict.fromkeys(["a.mp4", "x/b.mp4", "y/b.mp4"], 9)
        )
