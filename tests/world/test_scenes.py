import cv2
import numpy as np
import pytest

import roadsight
from roadsight.core.errors import InputError
from roadsight.recordings.open import open_recording
from roadsight.simulator.drive import WorldDrive
from roadsight.simulator.street import StreetDrive


@pytest.fixture(scope="module")
def world():
    return WorldDrive(seconds=120, seed=3)


def grey(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)


def change(first, second):
    return np.abs(grey(first) - grey(second)).mean()


def test_a_seed_fixes_the_drive_whatever_its_length(world):
    assert np.array_equal(
        WorldDrive(seconds=10, seed=3).read([7.3]).pixels, world.read([1, 7.3]).pixels[1:]
    )
    assert not np.array_equal(
        WorldDrive(seconds=10, seed=4).read([7.3]).pixels, world.read([7.3]).pixels
    )


def test_in_between_instants_are_rendered(world):
    first, middle, last = world.read([20, 20.025, 20.05]).pixels[:, 0]
    assert 0 < change(first, middle) < 0.8 * change(first, last)
    assert 0 < change(middle, last) < 0.8 * change(first, last)


def test_any_size_shows_the_same_view(world):
    large = cv2.resize(
        world.read([20], (300, 400)).pixels[0, 0], (168, 94), interpolation=cv2.INTER_AREA
    )
    assert change(large, world.read([20]).pixels[0, 0]) < 5


def test_steer_moves_the_distance_and_throttle_the_ground(world):
    times_s = np.arange(2, 118, 3.0)
    flows = []
    for time_s in times_s:
        first, second = map(grey, world.read([time_s, time_s + 0.05]).pixels[:, 0])
        flow = cv2.calcOpticalFlowFarneback(first, second, None, 0.5, 2, 15, 3, 5, 1.1, 0)
        flows.append((np.median(flow[24:38, :, 0]), np.median(flow[62:80, 60:108, 1])))
    sideways, downwards = np.transpose(flows)
    assert np.corrcoef(sideways, world.signals["steer"].at(times_s))[0, 1] < -0.9
    assert np.corrcoef(downwards, world.signals["throttle"].at(times_s))[0, 1] > 0.9


def test_near_ground_lies_further_left_in_the_right_camera(world):
    left, right = map(grey, world.read([30]).pixels[0])
    errors = [np.abs(left[80, 40:130] - right[80, 40 - d : 130 - d]).mean() for d in range(-15, 16)]
    # Disparity on the ground is baseline / camera height for each row below the horizon.
    assert np.argmin(errors) - 15 == pytest.approx(0.12 / 0.6 * (80.5 - 0.4 * 94), abs=1)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), 1e9])
def test_impossible_lengths_are_refused(seconds):
    with pytest.raises(InputError, match="lasts more than 0"):
        WorldDrive(seconds=seconds)


def test_simulate_writes_a_log_that_reads_back(run_cli, tmp_path):
    roadsight.simulate(out=tmp_path / "world", minutes=0.04, seed=9)
    assert run_cli("simulate", "-o", tmp_path / "world", "--minutes", 0.02).returncode == 0
    log, drive = open_recording(tmp_path / "world"), WorldDrive(seconds=1.2)
    assert (log.cameras, log.frame_rate, len(log.times_s)) == (2, 20, 24)
    assert len(list((tmp_path / "world/images").iterdir())) == 48
    assert np.abs(log.read([0.5]).pixels.astype(int) - drive.read([0.5]).pixels).mean() < 3
    for name, signal in log.signals.items():
        assert np.allclose(signal.values, drive.signals[name].at(signal.times_s), atol=1e-5)


def test_simulate_leaves_a_real_tub_alone(tmp_path):
    (tmp_path / "manifest.json").write_text("[]\n[]\n{}\n")
    with pytest.raises(InputError, match="new or empty folder"):
        roadsight.simulate(out=tmp_path, minutes=0.01)
    assert [file.name for file in tmp_path.iterdir()] == ["manifest.json"]


def test_the_street_is_repeatable_and_goes_from_empty_to_busy():
    empty, busy = StreetDrive().read([1, 23]).pixels[:, 0]
    assert np.array_equal(StreetDrive().read([23]).pixels[0, 0], busy)
    assert cv2.Canny(busy, 100, 200).mean() > 3 * cv2.Canny(empty, 100, 200).mean()
