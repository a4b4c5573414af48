import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roadsight
from roadsight import InputError
from roadsight.closed_loop.trial import HIT, JOLTED, STALLED, STRAYED, run_trial
from roadsight.recordings.open import open_recording
from roadsight.simulator.expert import demonstration, expert_controls
from roadsight.simulator.road import TOP_SPEED_M_S, Road
from roadsight.simulator.vehicle import FULL_LOCK, Car


def drive(driver, seed=0, seconds=60):
    return run_trial(driver, Road(seed, seconds, for_test=True), seconds, 0.05, "").metrics()


def causes(metrics):
    return {cause for cause, count in metrics["interventions_by_cause"].items() if count}


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_the_expert_drives_any_road_and_a_straight_car_none(seed):
    expert = drive(expert_controls, seed)
    assert (expert["autonomy"], expert["interventions"]) == (1, 0)
    assert expert["cross_track_max_m"] < 0.1
    assert expert["distance_m"] > 300
    straight = drive(lambda now: (0, expert_controls(now)[1]), seed)
    assert (straight["autonomy"], causes(straight)) == (0, {STRAYED})


@pytest.mark.parametrize(("throttle", "expected"), [(1, {HIT, JOLTED}), (0, {STALLED})])
def test_steering_well_is_not_enough(throttle, expected):
    metrics = drive(lambda now: (expert_controls(now)[0], throttle))
    assert causes(metrics) == expected
    assert metrics["autonomy"] < 0.6


def test_an_intervention_costs_six_seconds():
    metrics = drive(lambda now: (1, 1) if now.times_s[0] == 0 else expert_controls(now))
    assert (metrics["interventions"], metrics["autonomy"]) == (1, 0.9)


@given(st.floats(-3, 3), st.integers(0, 99))
def test_the_car_turns_as_it_is_steered_whatever_the_road_does(steer, seed):
    road, curvature = Road(seed, 1), FULL_LOCK * np.clip(steer, -1, 1)
    car = Car(speed_m_s=TOP_SPEED_M_S / 2, curvature=curvature)
    for _ in range(40):
        car = car.driven(road, steer, 0.5, 0.02)
    start, end = road.pose(0), road.pose(car.along_m, car.across_m, car.askew)
    assert end.heading - start.heading == pytest.approx(4 * curvature, abs=0.005)
    chord_m = 4 * np.sinc(2 * curvature / math.pi)
    assert math.hypot(end.x - start.x, end.z - start.z) == pytest.approx(chord_m, abs=0.02)


def test_a_road_keeps_its_shape_at_any_length_and_no_log_shows_a_test_road():
    short, long, test = Road(3, 10), Road(3, 100), Road(3, 10, for_test=True)
    assert short.pose(80) == long.pose(80) != test.pose(80)
    assert short.obstacles[:3] == long.obstacles[:3] != test.obstacles[:3]


def test_the_log_shows_the_way_back_from_off_centre():
    lesson = demonstration(60, seed=1)
    _, across_m, askew, _, _ = np.transpose(lesson.cars[:-1])
    bends = np.array([lesson.road.curvature(car.along_m + 1) for car in lesson.cars[:-1]])
    correction = lesson.signals["steer"].values - bends / FULL_LOCK
    straying = (np.abs(across_m) > 0.3) & (across_m * askew > 0)
    assert straying.mean() > 0.05
    assert (correction * across_m < 0)[straying].all()


def test_simulate_road_writes_a_stereo_log(run_cli, tmp_path):
    run_cli("simulate", "--road", "-o", tmp_path, "--minutes", 0.02, "--seed", 4)
    log, lesson = open_recording(tmp_path), demonstration(1.2, seed=4)
    assert np.abs(log.read([1]).pixels.astype(int) - lesson.read([1]).pixels).mean() < 3
    for name, signal in log.signals.items():
        assert np.allclose(signal.values, lesson.signals[name].values, atol=1e-5)


@pytest.mark.parametrize("options", [{"pace": 0}, {"pace": math.nan}, {"pace": 2, "road": True}])
def test_an_impossible_pace_is_refused(options):
    with pytest.raises(InputError, match="pace"):
        roadsight.simulate(**options)
