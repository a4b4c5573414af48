"""Cameras reuse their file names, so a name alone must not give a video another's route."""

import numpy as np
import pytest
from dashcams import fixes, gpx
from synthetic_drives import metres_north, write_drive

import roadsight
from roadsight.gps.align import GpsLogs
from roadsight.recordings.video import Video

SECONDS = np.arange(5)


def starts_m(root, folders, logs, given=()):
    """Where each folder's video begins. The nth log begins n kilometres north."""
    videos = [root / folder / "FILE1.mp4" for folder in folders]
    for path in (*videos, *(root / log / "FILE1.gpx" for log in logs)):
        path.parent.mkdir(parents=True, exist_ok=True)
    for number, log in enumerate(logs, 1):
        (root / log / "FILE1.gpx").write_bytes(gpx(fixes(SECONDS, 1000 * number + 10 * SECONDS)))
    opened = {video: Video(write_drive(video, 4)) for video in videos}
    tracks = GpsLogs([root / one for one in given], videos, roots=[root]).tracks(opened).values()
    return [track and round(float(metres_north(track.latitude[0])), -2) for track in tracks]


@pytest.mark.parametrize(
    ("logs", "given"),
    [
        (["van1", "van2"], []),
        (["van1", "van2"], ["van2", "van1"]),
        (["van1", "van2"], ["van2/FILE1.gpx"]),
        (["van1", "van2"], ["van2/FILE1.gpx", "van1/FILE1.gpx"]),
        (["van1/GPS", "van2/GPS"], ["van2/GPS"]),
        (["logs/van1", "logs/van2"], ["logs/van2", "logs/van1"]),
    ],
)
def test_each_video_gets_the_nearest_log_of_its_name(tmp_path, logs, given):
    assert starts_m(tmp_path, ["van1", "van2"], logs, given) == [1000, 2000]


def test_a_log_beside_its_video_serves_no_other(tmp_path):
    assert starts_m(tmp_path, [".", "monday"], ["."]) == [1000, None]


def test_a_log_that_either_video_might_own_must_fit_by_time(tmp_path):
    with pytest.warns(roadsight.RoadsightWarning, match="GPS is left out"):
        assert starts_m(tmp_path, ["van1", "van2"], ["GPS"]) == [None, None]


def test_clips_read_a_card_as_score_does(tmp_path):
    card = tmp_path / "card"
    for folder in ("DCIM", "GPS"):
        (card / folder).mkdir(parents=True)
    write_drive(card / "DCIM/FILE1.mp4", 4)
    (card / "DCIM/FILE2.mp4").touch()
    (card / "GPS/FILE1.gpx").write_bytes(gpx(fixes(SECONDS)))
    with pytest.warns(
        roadsight.RoadsightWarning, match=r"FILE2\.mp4: the file is empty\. It is left"
    ):
        assert roadsight.clips(card, count=1)["speed_kmh"].tolist() == pytest.approx([36], abs=1)
    with pytest.raises(roadsight.InputError, match="the file is empty"):
        roadsight.clips(sorted((card / "DCIM").iterdir()))


def test_a_folder_of_logs_serves_the_video_beside_it(tmp_path):
    assert starts_m(tmp_path, [".", "monday"], ["gps", "monday/gps"]) == [1000, 2000]
