import subprocess
import sys

import cv2
import httpx
import numpy as np
import pytest
from footage import read_counter, write_counter
from scored_drives import drive, joined_counters, save

import roadsight
from roadsight.recordings.video import Video


def played(link, folder, at_s, end_s):
    """The numbers on the frames that the page would get."""
    numbers = []
    while at_s < end_s - 1e-3:
        reply = httpx.get(f"{link}drives/0/video", params={"at": at_s}).raise_for_status()
        (folder / "fragment.mp4").write_bytes(reply.content)
        until_s, video = float(reply.headers["X-Until"]), Video(folder / "fragment.mp4")
        numbers += read_counter(video.read(np.arange(0, until_s - at_s - 1e-3, 0.1)).pixels)
        at_s = until_s
    return numbers


@pytest.fixture
def joined(tmp_path):
    scores = joined_counters(tmp_path / "card", [20, 45, np.nan])
    return save(scores, tmp_path / "results", tmp_path / "card")


def test_every_frame_is_played_once_across_a_seam(joined, tmp_path):
    with roadsight.view(joined) as viewer:
        assert played(viewer.link, tmp_path, 2, 6) == [*range(20, 30), *range(30)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hevc.mp4", ["-c:v", "libx265", "-x265-params", "log-level=none"]),
        ("late.mkv", ["-c:v", "libx264", "-g", "7", "-output_ts_offset", "9"]),
        ("stream.ts", ["-c:v", "libx264"]),
        ("old.avi", ["-c:v", "mjpeg"]),
    ],
)
def test_formats_that_browsers_lack_are_played(tmp_path, ffmpeg, name, options):
    plain, video = write_counter(tmp_path / "plain.mp4", 40, 10), tmp_path / name
    subprocess.run([ffmpeg, "-v", "error", "-i", plain, *options, video], check=True)
    with roadsight.view(save(drive(name, [1, 2]), tmp_path / "results", video)) as viewer:
        assert played(viewer.link, tmp_path, 2, 4) == list(range(20, 40))
        for row in (0, 1):
            jpeg = httpx.get(f"{viewer.link}windows/{row}/picture").content
            picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
            assert read_counter(picture[None, None])[0] // 20 == row


def test_only_the_link_on_this_machine_is_answered(joined):
    with roadsight.view(joined) as viewer:
        assert viewer.link.startswith("http://127.0.0.1:") and viewer.link in viewer._repr_html_()
        assert httpx.get(f"{viewer.link}windows/0/picture").status_code == 200
        assert httpx.get(f"{viewer.address}/view/wrong/windows/0/picture").status_code == 404
        assert httpx.get(viewer.link, headers={"Host": "other.example"}).status_code == 421
        for path in ("windows/3/clip", "windows/-1/picture", "drives/1", "static/scores.csv"):
            assert httpx.get(viewer.link + path).status_code == 404, path
        for path in ("drives/0/video?at=nan", "moments?min_load=nan", "map?view=1"):
            assert httpx.get(viewer.link + path).status_code == 422, path
        assert "no load" in httpx.get(f"{viewer.link}windows/2/why").json()["detail"]
    assert repr(viewer) == "Stopped."
    with pytest.raises(roadsight.InputError, match="tiles must be"):
        roadsight.view(joined, tiles="https://a; script-src */{z}/{x}/{y}")


def test_moved_videos_are_named_and_can_be_given(joined, tmp_path):
    moved = (tmp_path / "card").rename(tmp_path / "moved")
    with pytest.warns(roadsight.RoadsightWarning, match="0.mp4 cannot be found.*--videos"):
        viewer = roadsight.view(joined)
    with viewer:
        assert "--videos" in httpx.get(f"{viewer.link}drives/0/video?at=0").json()["detail"]
        assert "--videos" in httpx.post(f"{viewer.link}clips", json=[0]).json()["detail"]
        assert not (joined / "clips-1").exists()
    with roadsight.view(joined, videos=moved) as viewer:
        assert played(viewer.link, tmp_path, 4, 6) == list(range(10, 30))


def test_the_command_opens_results_of_the_last_release(tmp_path):
    write_counter(tmp_path / "a.mp4", 40, 10)
    (tmp_path / "results").mkdir()
    rows = (
        "video,start_s,end_s,load,percentile,status\na.mp4,0.0,2.0,,,black\na.mp4,2.0,4.0,33,85,ok"
    )
    (tmp_path / "results/scores.csv").write_text(rows)
    command = [sys.executable, "-m", "roadsight", "view", tmp_path / "results"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().split()[-1]
            (moment,) = httpx.get(f"{link}moments").json()["moments"]
            assert (moment["load"], moment["band"], moment["reasons"]) == (33, "high", "")
            assert played(link, tmp_path, 2, 4) == list(range(20, 40))
        finally:
            process.terminate()
    assert process.returncode == 0
