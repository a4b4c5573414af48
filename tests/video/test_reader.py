import subprocess

import cv2
import numpy as np
import pytest
from footage import read_counter, write_counter
from hypothesis import given
from hypothesis import strategies as st

from roadsight import InputError
from roadsight.recordings.find import distinct_names, find_media
from roadsight.recordings.glance import glance
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video

COUNT, RATE = 1500, 25


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    return write_counter(tmp_path_factory.mktemp("counter") / "counter.mp4", COUNT, RATE)


@pytest.fixture(scope="module")
def counter_video(counter):
    return Video(counter)


@given(
    numbers=st.lists(st.integers(0, COUNT - 1), min_size=1, max_size=8), lag=st.floats(-0.4, 0.4)
)
def test_any_times_give_the_nearest_frames(counter_video, numbers, lag):
    numbers = sorted(numbers)
    assert read_counter(counter_video.read((np.array(numbers) + lag) / RATE).pixels) == numbers


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("copy.ts", "-c copy"),
        ("copy.mkv", "-c copy"),
        ("copy.h264", "-c copy"),
        ("reordered.avi", "-c:v libx264 -bf 2"),
        ("mpeg4.avi", "-c:v mpeg4 -bf 2 -q:v 3"),
        ("program.mpg", "-c:v mpeg2video -bf 2 -q:v 3"),
        ("open_gop.mp4", "-c:v libx264 -g 20 -bf 3 -x264-params open-gop=1:scenecut=0"),
    ],
)
def test_sparse_reads_are_right_in_other_containers(counter, ffmpeg, tmp_path, name, options):
    subprocess.run(
        [ffmpeg, "-v", "error", "-i", counter, *options.split(), tmp_path / name], check=True
    )
    video = Video(tmp_path / name)
    assert video.duration_s == pytest.approx(COUNT / RATE, abs=0.05)
    assert not video.cut_short
    for numbers in ([0, 19, 20, 39, 777, 1499], [1339, 1340]):
        assert read_counter(video.read(np.array(numbers) / RATE).pixels) == numbers


def test_a_still_answers_for_any_time(tmp_path):
    picture = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
    path = tmp_path / "café 100%d.png"
    path.write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
    still = Video(path)
    assert still.is_still
    np.testing.assert_array_equal(still.read([0, 5]).pixels[:, 0], [picture, picture])


def test_a_playlist_is_not_followed(counter, tmp_path):
    (tmp_path / "inner.mp4").write_bytes(counter.read_bytes())
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile inner.mp4\n")
    with pytest.raises(InputError, match=r"list\.mp4"):
        Video(tmp_path / "list.mp4")


def test_an_oversized_picture_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "wide.png"), np.zeros((2, 17_000), np.uint8))
    with pytest.raises(InputError, match="over the limit"):
        Video(tmp_path / "wide.png")


def test_folders_are_searched_and_names_kept_apart(tmp_path):
    for name in ["a/x.MP4", "b/x.MP4", "a/._x.MP4", "a/notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert distinct_names(find_media([tmp_path, tmp_path / "a/x.MP4"])) == ["a/x.MP4", "b/x.MP4"]


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
def test_a_copy_keeps_strong_colours(tmp_path, ffmpeg, matrix):
    source = ["-f", "lavfi", "-i", "color=0x20c040:s=64x36:d=0.2,format=rgb24"]
    convert = ["-vf", f"scale=out_color_matrix={matrix},format=yuv420p", "-colorspace", matrix]
    subprocess.run([ffmpeg, "-v", "error", *source, *convert, tmp_path / "a.mp4"], check=True)
    pictures = [picture for _, picture, _ in Video(tmp_path / "a.mp4").for_encoder([0], (17, 31))]
    write_video(tmp_path / "b.mp4", pictures * 2, frame_rate=10)
    assert abs(Video(tmp_path / "b.mp4").read([0]).pixels - np.array([0x20, 0xC0, 0x40])).max() <= 4


@pytest.mark.parametrize("rows", [90, 270])
def test_interlaced_coding_and_a_foreign_tag_change_nothing(tmp_path, ffmpeg, rows):
    source = ["-f", "lavfi", "-i", "testsrc=s=1280x720:d=0.2", "-pix_fmt", "yuv420p", "-crf", "5"]
    interlaced = ["-flags", "+ildct+ilme", "-top", "1", "-metadata", b"title=\xff"]
    pictures = []
    for name, options in (("plain.mp4", []), ("interlaced.mp4", interlaced)):
        subprocess.run([ffmpeg, "-v", "error", *source, *options, tmp_path / name], check=True)
        video, size = Video(tmp_path / name), (rows, rows * 16 // 9)
        copy = next(video.for_encoder([0], size))[1].to_ndarray()
        pictures.append(np.append(video.read([0], size).pixels, copy).astype(int))
    assert abs(pictures[0] - pictures[1]).mean() < 0.3


def test_a_batch_of_frames_keeps_their_times(counter_video):
    frames = counter_video.read([0.001, 10.001 / RATE])
    assert frames.times_s == pytest.approx([0, 10 / RATE]) and not frames.damaged.any()


@pytest.mark.parametrize("is_in_container", [True, False])
def test_pixels_that_are_not_square_are_widened(ffmpeg, counter, tmp_path, is_in_container):
    path = tmp_path / "wide.mp4"
    command = [ffmpeg, "-v", "error", "-i", counter, "-t", "2", "-vf", "setsar=2", path]
    subprocess.run(command, check=True)
    if not is_in_container:
        path.write_bytes(path.read_bytes().replace(b"pasp", b"free"))
    assert Video(path).size == glance(path, 0, 2, 500).shape[:2] == (32, 192)
