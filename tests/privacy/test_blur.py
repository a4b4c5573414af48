import base64

import av
import cv2
import matplotlib
import numpy as np
import pytest
from footage import street_frames

import roadsight
from roadsight.privacy import blur
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video


def detail(picture):
    grey = cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY)
    return np.abs(cv2.Laplacian(grey, cv2.CV_32F)).mean()


def test_what_crosses_between_two_reads_is_blurred_on_its_way(monkeypatch):
    odds = np.full((2, 4, 9, 16), -9, np.float32)
    odds[0, :3, 4:7, 3:6] = odds[1, :3, 4:7, 9:12] = 9
    found = iter(odds)
    monkeypatch.setattr(blur, "near_objects", lambda _: next(found))
    frames = np.random.default_rng(0).integers(0, 255, (4, 360, 640, 3), np.uint8)
    halfway = blur.blurred_clip(frames, 9)[2]
    assert detail(halfway[180:260, 130:470]) < 0.05 * detail(frames[2])
    assert (halfway[:140] == frames[2, :140]).all()


def test_yuv_frames_are_blurred_like_pictures(monkeypatch):
    odds = np.full((4, 9, 16), -9, np.float32)
    odds[:, 4:, 8:] = 9
    monkeypatch.setattr(blur, "near_objects", lambda _: odds)
    picture = np.random.default_rng(0).integers(60, 200, (362, 642, 3), np.uint8)
    frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
    [after] = (one.to_ndarray(format="rgb24") for one in blur.blurred([frame], 30))
    before = frame.to_ndarray(format="rgb24")
    assert after[200:, 360:].std(axis=(0, 1)).max() < 8
    assert (after[:130] == before[:130]).all()


@pytest.fixture(scope="module")
def near_car(shared_data):
    """A clip, and the rows and columns of the vehicle just ahead, and of the sky and bonnet."""
    clip = shared_data / "demand/clips/more_401059f_0.mp4"
    return clip, np.s_[160:220, 240:400], np.s_[:40]


def middle(path):
    return Video(path).read([1.0], (360, 640)).pixels[0, 0]


def test_a_near_vehicle_loses_its_detail_and_the_rest_stays(near_car):
    clip, vehicle, rest = near_car
    before = middle(clip)
    after = blur.blurred_still(before)
    assert detail(after[vehicle]) < 0.35 * detail(before[vehicle])
    assert (after[rest] == before[rest]).all()


@pytest.mark.parametrize("command", ["study", "clips", "explain"])
def test_each_command_blurs_as_told(near_car, tmp_path, command):
    clip, vehicle, _ = near_car

    def written(name, **options):
        out = tmp_path / name
        if command == "study":
            roadsight.Study.create(out, [clip, clip.with_stem("more_401059f_1")], **options)
        elif command == "clips":
            roadsight.clips(clip, out=out, min_speed_mph=0, **options)
        else:
            roadsight.explain(clip, at_s=0, out=out, grid=(1, 1, 1), **options)
        return detail(middle(min(out.rglob("*.mp4")))[vehicle])

    by_default = command != "clips"
    usual, other = written("usual"), written("other", blur=not by_default)
    assert usual < 0.6 * other if by_default else other < 0.6 * usual


def test_a_report_shows_blurred_footage_unless_told(shared_data, tmp_path, monkeypatch):
    clip, vehicle = shared_data / "load/clips/road_47_0.mp4", np.s_[130:240, 380:480]
    shown = []
    monkeypatch.setattr(
        "roadsight.reports.score.score_report",
        lambda _, footage, **__: shown.append(footage) or b"",
    )
    roadsight.score(clip, out=tmp_path)
    roadsight.score(clip, out=tmp_path, blur=False)
    usual, sharp = (detail(cv2.resize(one.clips[0][10], (640, 360))[vehicle]) for one in shown)
    assert usual < 0.6 * sharp


@pytest.mark.parametrize("height", [130, 270])
def test_a_face_in_close_up_is_a_smudge_in_every_picture_of_a_report(tmp_path, monkeypatch, height):
    portrait = cv2.imread(f"{matplotlib.get_data_path()}/sample_data/grace_hopper.jpg")
    frame = cv2.resize(street_frames()[200], (480, 270))
    frame[:height, :height] = cv2.resize(portrait[80:400, 100:420, ::-1], (height, height))
    write_video(tmp_path / "a.mp4", [frame] * 20, frame_rate=10)
    shown = []
    monkeypatch.setattr(
        "roadsight.reports.score.score_report", lambda _, one, **__: shown.append(one) or b""
    )
    roadsight.score(tmp_path / "a.mp4", out=tmp_path / "out")
    data = np.frombuffer(base64.b64decode(shown[0].thumbnails["a.mp4"][0].jpeg), np.uint8)
    eyes = np.s_[height * 3 // 25 : height * 6 // 25, height // 8 : height * 7 // 25]
    for picture in (cv2.imdecode(data, cv2.IMREAD_COLOR_RGB), blur.blurred_still(frame)):
        after, before = (
            cv2.resize(one, (192, 108), interpolation=3)[eyes] for one in (picture, frame)
        )
        assert detail(after) < 0.25 * detail(before)
