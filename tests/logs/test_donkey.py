import json
import tarfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.recordings.logs.log import Log
from roadsight.recordings.open import open_recording


def save_image(path, red):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((12, 16, 3), (0, 0, red), np.uint8))


def record(index, **changes):
    return {
        "_index": index,
        "_session_id": "a",
        "_timestamp_ms": 1_700_000_000_000 + 50 * index,
        "cam/image_array": f"{index}.png",
        "user/angle": index / 100,
        "user/throttle": 0.5,
        "user/mode": "user",
    } | changes


def make_tub(folder, records, deleted=()):
    for row in records:
        for key in (key for key in row if key.startswith("cam/")):
            save_image(folder / "images" / row[key], row["_index"] + 100 * key.endswith("_b"))
    (folder / "catalog_0.catalog").write_text("".join(json.dumps(row) + "\n" for row in records))
    listing = {"paths": ["catalog_0.catalog"], "deleted_indexes": list(deleted)}
    (folder / "manifest.json").write_text("[]\n[]\n{}\n{}\n" + json.dumps(listing) + "\n")
    return folder


def indices_by_stretch(log):
    steer = log.signals["steer"]
    return [
        (100 * steer.values[(steer.times_s >= start) & (steer.times_s < end)]).round().tolist()
        for start, end in log.stretches
    ]


def test_frames_and_controls_line_up(tmp_path):
    log = open_recording(make_tub(tmp_path, [record(i) for i in range(10)]))
    assert (log.frame_rate, log.size, log.cameras) == (20, (12, 16), 1)
    assert log.read([0.0, 0.26], (6, 8)).pixels[:, 0, 0, 0].tolist() == [[0, 0, 0], [5, 0, 0]]
    assert log.signals["steer"].at(0.25) == pytest.approx(0.05)


def test_deleted_records_pauses_and_sessions_are_gaps(tmp_path):
    records = [record(i) for i in range(12)]
    for row in records[6:]:
        row["_timestamp_ms"] += 400
    for row in records[9:]:
        row.update({"_session_id": "b", "_timestamp_ms": row["_timestamp_ms"] - 10**9})
    log = open_recording(make_tub(tmp_path, records, deleted=[3]))
    assert indices_by_stretch(log) == [[0, 1, 2], [4, 5], [6, 7, 8], [9, 10, 11]]


def test_the_later_of_two_records_owns_the_image(tmp_path):
    stale = [record(i, **{"user/angle": -1.0, "_session_id": "old"}) for i in range(3)]
    log = open_recording(make_tub(tmp_path, stale + [record(i) for i in range(5)]))
    assert indices_by_stretch(log) == [[0, 1, 2, 3, 4]]


def test_missing_and_empty_images_are_skipped_and_counted(tmp_path):
    make_tub(tmp_path, [record(i) for i in range(8)])
    (tmp_path / "images/2.png").unlink()
    (tmp_path / "images/5.png").write_bytes(b"")
    (tmp_path / "images/7.png").write_bytes(b"not a picture")
    with pytest.warns(RoadsightWarning, match="skipped 2 of 8"):
        log = open_recording(tmp_path)
    assert indices_by_stretch(log) == [[0, 1], [3, 4], [6, 7]]
    assert [frame.damaged for frame in log.frames_at([0.3, 0.35])] == [False, True]


def test_the_autopilots_records_do_not_teach_an_idle_stick(tmp_path):
    records = [record(i) for i in range(6)]
    records[2] |= {"user/mode": "local_angle", "user/angle": 0.0, "pilot/angle": 0.77}
    records[5] |= {"user/mode": "local"}
    make_tub(tmp_path, records)
    with (tmp_path / "catalog_0.catalog").open("a") as catalog:
        catalog.write('{"_index": 6, "cam/im')
    with pytest.warns(RoadsightWarning, match="skipped 2 of 7"):
        assert indices_by_stretch(open_recording(tmp_path)) == [[0, 1, 77, 3, 4]]


def test_stereo_has_the_left_camera_first(tmp_path):
    pair = ("cam/image_array_b", "cam/image_array_a")
    records = [record(i, **{key: f"{i}{key[-1]}.png" for key in pair}) for i in range(4)]
    assert open_recording(make_tub(tmp_path, records)).read([0.1]).pixels[
        0, :, 0, 0, 0
    ].tolist() == [
        2,
        102,
    ]


def test_version_1_is_in_numeric_order_without_excluded_records(tmp_path):
    for index in (8, 9, 10, 11, 12, 14, 15):
        row = {key: value for key, value in record(index).items() if not key.startswith("_")}
        (tmp_path / f"record_{index}.json").write_text(json.dumps(row | {"timestamp": None}))
        save_image(tmp_path / f"{index}.png", index)
    (tmp_path / "exclude.json").write_text("[11]")
    assert indices_by_stretch(open_recording(tmp_path)) == [[8, 9, 10], [12], [14, 15]]


def test_faults_are_named(tmp_path):
    tub = make_tub(tmp_path / "tub_1", [record(0)])
    with pytest.raises(InputError, match="too short"):
        open_recording(tub)
    with pytest.raises(InputError, match=r"several logs.*tub_1"):
        open_recording(tmp_path)
    (tub / "images/0.png").unlink()
    with pytest.raises(InputError, match="all missing or empty"):
        open_recording(tub)
    (tub / "manifest.json").write_text("[]")
    with pytest.raises(InputError, match="manifest is missing or damaged"):
        open_recording(tub)


class BlankLog(Log):
    def pictures(self, index):
        return [np.zeros((2, 2, 3), np.uint8)]


@given(st.lists(st.sampled_from([0.05, 0.0, 0.06, 0.5, -3.0, 1e4]), max_size=8))
def test_any_clock_gives_ordered_stretches_that_hold_every_frame(tmp_path_factory, odd_steps):
    steps = [0.05] * 10 + odd_steps + [0.05] * 3
    log = BlankLog(tmp_path_factory.getbasetemp(), range(len(steps)), np.cumsum(steps), {})
    edges = np.ravel(log.stretches)
    assert (np.diff(edges) > 0).all()
    assert (np.searchsorted(edges, log.times_s, "right") % 2 == 1).all()
    assert len(log.stretches) == 1 + sum(not 0 <= step < 0.1 for step in odd_steps)


@pytest.mark.parametrize(
    ("name", "frames", "cameras", "rate"),
    [("tub_v1", 300, 1, 20), ("udacity", 60, 1, 13.3), ("kitti_stereo", 51, 2, 10)],
)
def test_real_samples(shared_data, tmp_path, name, frames, cameras, rate):
    with tarfile.open(shared_data / "logs" / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    log = open_recording(tmp_path / name)
    assert (len(log.times_s), log.cameras) == (frames, cameras)
    assert log.frame_rate == pytest.approx(rate, abs=0.1)
    assert log.read([1.0], (94, 168)).pixels.std() > 10
