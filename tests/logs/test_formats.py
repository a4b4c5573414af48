import cv2
import numpy as np
import pytest

from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.recordings.open import open_logs, open_recording, open_recordings
from roadsight.recordings.writer import write_video


def save_image(path, grey):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((12, 16, 3), grey, np.uint8))


@pytest.mark.parametrize("header", ["", "center,left,right,steering,throttle,brake,speed\n"])
@pytest.mark.parametrize("home", ["/home/someone/IMG/", "C:\\Users\\Zoë\\IMG\\"])
def test_udacity_log_from_another_machine(tmp_path, header, home):
    lines = []
    for row, stamp in enumerate(["59_900", "00_000", "00_100", "07_000", "07_100"]):
        name = f"2020_06_08_04_{44 + (row > 0)}_{stamp}.png"
        save_image(tmp_path / "IMG" / f"center_{name}", 10 * row)
        cells = [f"{home}{side}_{name}" for side in ("center", "left", "right")]
        lines.append(", ".join([*cells, f"{row}E-01", "0", str(row % 2), "20"]) + "\n")
    (tmp_path / "driving_log.csv").write_text(header + "".join(lines), "utf-8")
    log = open_recording(tmp_path)
    assert np.allclose(log.stretches, [(0, 0.3), (7.1, 7.3)])
    assert np.allclose(log.signals["steer"].values, [0, 0.1, 0.2, 0.3, 0.4])
    assert log.signals["throttle"].values.tolist() == [0, -1, 0, -1, 0]
    assert log.read([7.1]).pixels.max() == 30
    (tmp_path / "driving_log.csv").write_text("".join(lines) + "Total,,,1,0,2,100\n", "utf-8")
    with pytest.warns(RoadsightWarning, match="the row 'Total' is left out"):
        assert open_recording(tmp_path).stretches == log.stretches


def test_udacity_log_with_decimal_commas(tmp_path):
    cells = [
        "0,0,0,7,792977E-05",
        "-0,05,0,8,0,30,19",
        "0,1,1,0,12,5",
        "-5,5E-05,0,0,25,3",
        "1,1,0,0",
    ]
    lines = []
    for row, numbers in enumerate(cells):
        name = f"center_2020_06_08_04_44_00_{row}00.jpg"
        save_image(tmp_path / "IMG" / name, row)
        lines.append(f"C:\\IMG\\{name},C:\\IMG\\left.jpg,C:\\IMG\\right.jpg,{numbers}")
    (tmp_path / "driving_log.csv").write_text("\r\n".join(lines))
    signals = open_recording(tmp_path).signals
    assert signals["steer"].values.tolist() == [0, -0.05, 0.1, -5.5e-05, 1]
    assert signals["throttle"].values.tolist() == [0, 0.8, 1, 0, 1]


def make_berkeley(path, right_frames=4):
    import h5py

    with h5py.File(path, "w") as file:
        for number in (2, 10):
            segment = file.create_group(f"segments/{number}")
            segment["left"] = np.full((4, 6, 8, 3), number, np.uint8)
            segment["right"] = np.full((right_frames, 6, 8, 3), 100 + number, np.uint8)
            segment["steer"] = np.array([49, 99, 24, 49], np.uint8)
            segment["motor"] = np.full(4, 49 + number, np.uint8)
    return path


@pytest.mark.extra
def test_berkeley_segments_are_stretches_with_centred_controls(tmp_path):
    log = open_recording(make_berkeley(tmp_path / "run.hdf5"))
    assert log.signals["steer"].values[:4].tolist() == [0, 1, -0.5, 0]
    assert log.signals["throttle"].values[[0, 4]].tolist() == [0.04, 0.2]
    firsts = log.read([start for start, _ in log.stretches]).pixels
    assert firsts[:, :, 0, 0, 0].tolist() == [[2, 102], [10, 110]]


@pytest.mark.extra
def test_berkeley_faults_are_named(tmp_path):
    import h5py

    with pytest.raises(InputError, match="unequal length: left 4, right 3"):
        open_recording(make_berkeley(tmp_path / "run.hdf5", right_frames=3))
    h5py.File(tmp_path / "other.h5", "w").close()
    with pytest.raises(InputError, match="unknown layout"):
        open_recording(tmp_path / "other.h5")
    (tmp_path / "text.h5").write_text("hello")
    with pytest.raises(InputError, match="not an HDF5 file"):
        open_recording(tmp_path / "text.h5")


@pytest.fixture
def kitti(tmp_path):
    """A right turn at 0.3 rad/s and 15 m/s."""
    poses, pose = [], np.eye(4)
    cos, sin = np.cos(0.03), np.sin(0.03)
    for number in range(6):
        save_image(tmp_path / "image_2" / f"{number:06}.png", number)
        save_image(tmp_path / "image_3" / f"{number:06}.png", 100 + number)
        poses.append(pose[:3].ravel())
        pose = pose @ [[cos, 0, sin, 0], [0, 1, 0, 0], [-sin, 0, cos, 1.5], [0, 0, 0, 1]]
    np.savetxt(tmp_path / "poses.txt", poses)
    return tmp_path


def test_kitti_controls_come_from_poses(kitti):
    (kitti / "image_3/000002.png").unlink()
    with pytest.warns(RoadsightWarning, match="skipped 1 of 6"):
        log = open_recording(kitti)
    assert np.allclose(log.signals["steer"].values, 0.3)
    assert np.allclose(log.signals["throttle"].values, 0.5)
    assert log.read([0.3]).pixels[0, :, 0, 0, 0].tolist() == [3, 103]
    assert len(log.stretches) == 2


def test_kitti_faults_are_named(kitti):
    (kitti / "poses.txt").write_text("1 2 3\n" * 6)
    with pytest.raises(InputError, match="must hold 12 numbers"):
        open_recording(kitti)
    (kitti / "image_3/000005.png").unlink()
    with pytest.raises(InputError, match="unequal length: image_2 has 6"):
        open_recording(kitti)


def save_video(path, grey, frames=30):
    write_video(path, np.full((frames, 16, 16, 3), grey, np.uint8), frame_rate=10)


def save_controls(path, times_s, steer=0.1):
    path.write_text("time_s,steer,throttle\n" + "".join(f"{t:.2f},{steer},{t}\n" for t in times_s))


def test_two_videos_cover_only_the_times_that_the_table_has(tmp_path):
    save_video(tmp_path / "Right.mp4", 200)
    save_video(tmp_path / "left.mp4", 50)
    save_controls(tmp_path / "controls.csv", [*np.arange(20, 40) / 10, *np.arange(5, 10) / 10])
    for path in (tmp_path, tmp_path / "controls.csv"):
        log = open_recording(path)
        assert np.allclose(log.stretches, [(0.5, 1.0), (2.0, 3.0)])
        assert log.signals["throttle"].at(2.25) == pytest.approx(2.25)
        assert np.allclose(log.read([1.0]).pixels[0, :, 0, 0, 0], [50, 200], atol=3)


def test_a_table_takes_the_video_with_its_name(tmp_path):
    save_video(tmp_path / "a.mp4", 50)
    save_video(tmp_path / "b.mp4", 200)
    save_controls(tmp_path / "b.csv", np.arange(30) / 10)
    assert open_recording(tmp_path / "b.csv").read([0]).pixels.min() > 190
    assert open_recording(tmp_path / "a.mp4").signals == {}
    named, paired = (
        open_logs([tmp_path / "b.mp4"]),
        open_logs([tmp_path / "a.mp4", tmp_path / "b.csv"]),
    )
    assert [(log.name, log.read([0]).pixels.min() > 190) for log in named + paired] == [
        ("b.csv", True),
        ("b.csv", False),
    ]


@pytest.mark.parametrize(
    ("times_s", "steer", "cause"),
    [
        (1.7e9 + np.arange(30), 0, "seconds from the video's first frame"),
        (100 * np.arange(30), 0, "seconds from the video's first frame"),
        (np.arange(30), 0, "seconds from the video's first frame"),
        (np.arange(30) / 10, 1500, "neutral value"),
        ([0], 0, "too short"),
    ],
)
def test_a_table_in_other_units_is_refused(tmp_path, times_s, steer, cause):
    save_video(tmp_path / "drive.mp4", 50)
    save_controls(tmp_path / "drive.csv", times_s, steer)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path)


def test_videos_of_unequal_length_are_refused(tmp_path):
    save_video(tmp_path / "left.mp4", 50)
    save_video(tmp_path / "right.mp4", 50, frames=20)
    with pytest.raises(InputError, match=r"unequal length: left\.mp4 lasts 3\.00 s"):
        open_recording(tmp_path)


def test_an_unknown_layout_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"unknown layout.*Donkeycar"):
        open_recording(tmp_path)


def two_drives(folder):
    for name, grey in (("a", 50), ("b", 200)):
        save_video(folder / f"{name}.mp4", grey)
        save_controls(folder / f"{name}.csv", np.arange(30) / 10)


def test_one_drives_video_is_not_paired_with_anothers_table(tmp_path, monkeypatch):
    two_drives(tmp_path)
    monkeypatch.chdir(tmp_path)
    logs = open_logs(["a.mp4", "b.csv"])
    assert [(log.name, log.read([0]).pixels.min() > 190) for log in logs] == [
        ("a.csv", False),
        ("b.csv", True),
    ]
    assert len(open_logs(["a.csv", tmp_path / "a.csv", "a.mp4"])) == 1


def test_a_probed_video_comes_with_its_controls_but_not_its_gps(tmp_path):
    two_drives(tmp_path)
    (tmp_path / "b.csv").write_text("time_s,lat,lon\n0,50,4\n")
    assert not open_recordings(tmp_path / "b.mp4", video_logs=True)[0].signals
    save_controls(tmp_path / "b.csv", 1.7e9 + np.arange(30))
    logs = open_recordings([*tmp_path.glob("a.*"), tmp_path / "b.mp4"], video_logs=True)
    assert [bool(log.signals) for log in logs] == [True, False]


def test_predictions_are_not_taken_for_a_log(tmp_path):
    save_video(tmp_path / "a.mp4", 50)
    (tmp_path / "a.csv").write_text("time_s,steer,throttle,steer_1,throttle_1\n0,1,1,1,1\n")
    assert [log.signals for log in open_logs([tmp_path, tmp_path / "a.mp4"])] == [{}, {}]
    save_controls(tmp_path / "logged.csv", np.arange(30) / 10)
    assert open_recording(tmp_path).name == "logged.csv"


def test_raw_video_is_matched_with_a_table_only_at_a_known_rate(tmp_path):
    (tmp_path / "a.mjpeg").write_bytes(
        30 * cv2.imencode(".jpg", np.zeros((16, 16, 3), "u1"))[1].tobytes()
    )
    save_controls(tmp_path / "a.csv", np.arange(30) / 10)
    with pytest.raises(InputError, match="states no frame rate"):
        open_logs([tmp_path])
    assert open_recording(tmp_path, frame_rate=10).duration_s == pytest.approx(3)


def test_a_clock_that_starts_again_is_refused_but_sorted_rows_are_not(tmp_path):
    save_video(tmp_path / "a.mp4", 50, frames=100)
    times_s = np.arange(100) / 10
    for order in (
        times_s[::-1],
        np.roll(times_s, 40),
        np.r_[times_s[:20], times_s[60:], times_s[20:60]],
    ):
        save_controls(tmp_path / "a.csv", order)
        assert np.allclose(open_recording(tmp_path).stretches, [(0, 10)])
    save_controls(tmp_path / "a.csv", [*times_s, *(times_s[:30] + 0.03)])
    with pytest.raises(InputError, match="starts again"):
        open_recording(tmp_path)


@pytest.mark.extra
@pytest.mark.parametrize("unit", [1, 1e3, 1e9])
def test_a_berkeley_clock_may_be_in_any_unit_but_not_its_controls(tmp_path, unit):
    import h5py

    with h5py.File(path := make_berkeley(tmp_path / "run.h5"), "a") as file:
        for number in (2, 10):
            file[f"segments/{number}/left_timestamp"] = (number + np.arange(4) / 20) * unit
    assert open_recording(path).frame_rate == 20
    with h5py.File(pulses := make_berkeley(tmp_path / "pulses.h5"), "a") as file:
        for number in (2, 10):
            del file[f"segments/{number}/steer"]
            file[f"segments/{number}/steer"] = np.full(4, 1500)
    with pytest.raises(InputError, match="from 0 to 99"):
        open_recording(pulses)
