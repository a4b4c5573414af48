import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from probe.known_models import FRAMES, RATE, Drift, Planted, displacement, wrap
from torch import nn

import roadsight
from roadsight import InputError, RoadsightWarning
from roadsight.recordings.base import Signal


class Steer(nn.Module):
    def __init__(self, low=-9, high=9):
        super().__init__()
        self.limits = low, high

    def forward(self, video):
        left = video[:, :, 0, 1]
        return (1.25 * displacement(left[:, :-1], left[:, 1:]).mean(1)).clamp(*self.limits)


def steering(*limits, **changes):
    return wrap(Steer(*limits), ["steer"], **changes)


def test_one_set_is_steady_and_well_predicted_and_the_other_is_not_chosen():
    class Jolting(Drift):
        @property
        def signals(self):
            steer = super().signals["steer"]
            jolts = np.sin(steer.times_s * 9) * (steer.times_s < 150)
            return {"steer": Signal(steer.times_s, steer.values + jolts)}

    result = roadsight.probe(steering(-0.5, 9), Jolting(logged=True), windows=21, speeds=[2])
    selected, unselected = (
        result.windows[result.windows["set"].isin([name, "both"])]
        for name in ("selected", "unselected")
    )
    assert selected["start_s"].min() > 148 > unselected["start_s"].median() / 2
    assert Drift.velocity(selected["start_s"] + 0.5).min() > -0.96
    assert Drift.velocity(unselected["start_s"] + 0.5).min() < -0.96
    assert selected["label"].value_counts().tolist() == [7, 7, 7]
    assert "21 selected for steady controls and good predictions; 21 unselected" in result.selection


def test_a_model_that_predicts_nothing_is_still_probed_with_a_warning():
    with pytest.warns(RoadsightWarning, match="does not predict the logged steer"):
        result = roadsight.probe(steering(5, 9), Drift(logged=True), windows=10, speeds=[2])
    assert result.windows["set"].isin(["selected", "both"]).sum() == 10


def test_each_frame_is_read_once_and_no_window_spans_a_gap():
    class Gapped(Drift):
        stretches = ((0.0, 4.0), (10.0, 14.0))

    footage = Gapped()
    result = roadsight.probe(steering(), footage, windows=200)
    assert len(footage.asked) == len(set(footage.asked)) == 80
    assert not any(3.95 < time < 9.99 for time in footage.asked)
    assert len(result.windows) == 2 * (40 - FRAMES + 1)


def test_damaged_and_black_frames_are_left_out():
    class Faulty(Drift):
        def frames_at(self, times_s, size=None):
            for frame in super().frames_at(times_s, size):
                pixels = frame.pixels * (frame.time_s > 100)
                yield replace(frame, pixels=pixels, damaged=frame.time_s > 200)

    result = roadsight.probe(steering(), Faulty(), windows=12, speeds=[2])
    assert result.windows["start_s"].between(100, 200).all()
    assert "damaged or black" in result.selection


def test_conditions_that_cannot_apply_are_skipped_with_a_reason():
    clips = [Drift(seconds=1.2, cameras=1), Drift(seconds=1.4, cameras=1)]
    with pytest.warns(RoadsightWarning, match="both were given the same picture"):
        result = roadsight.probe(steering(), clips, speeds=[0.5, 3])
    assert set(result.slopes["speed"]) == {0, 0.5, 1}
    assert set(result.slopes["stereo"]) == {"normal"}
    skipped = " ".join(result.skipped)
    assert "3x speed: the recordings have too few frames" in skipped
    assert "Stereo: the footage has one camera" in skipped
    assert result.verdicts["steer"].rests_on == "inconclusive"


def test_a_model_of_one_frame_rests_on_appearance():
    network = nn.Sequential(nn.Conv2d(3, 1, 3), nn.AdaptiveAvgPool2d(1))
    model = wrap(network, ["look"], frames=1, frame_rate=None, cameras=1, layout="NCHW")
    result = roadsight.probe(model, Drift(), windows=10, fields=["0:0"])
    assert result.verdicts["look"].rests_on == "appearance"
    assert len(result.slopes) == len(result.fields) == 1


def test_two_unevenly_spaced_pairs_of_frames_are_slowed_too():
    class Pairs(nn.Module):
        def forward(self, video):
            return Steer()(video[:, :2]) + Steer()(video[:, 2:])

    model = wrap(Pairs(), ["flow"], frames=None, frame_rate=None, times_s=[0.2, 0.3, 1.2, 1.3])
    slopes = roadsight.probe(model, Drift(), windows=20, speeds=[0.5]).slopes
    slope = slopes.query("speed == 0.5 and order == 'natural' and stereo == 'normal'")["slope"]
    assert slope.item() == pytest.approx(0.5, abs=0.07)


def test_footage_too_fast_to_interpolate_gets_a_warning():
    class Racing(Drift):
        def _view(self, place):
            return super()._view(place * 12)

    with pytest.warns(RoadsightWarning, match="past what interpolation can follow"):
        roadsight.probe(steering(), Racing(), windows=12, speeds=[0.5])
    assert not roadsight.probe(steering(), Racing(), windows=12, interpolate=False).cautions


def test_memory_does_not_grow_with_the_windows():
    def peak(windows):
        tracemalloc.start()
        roadsight.probe(steering(), Drift(seconds=100), windows=windows, speeds=[2])
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    few = peak(30)
    window_bytes = FRAMES * 2 * 24 * 32 * 3
    assert peak(130) - few < 100 * window_bytes / 4


def test_a_seed_repeats_a_run():
    first, second = (roadsight.probe(steering(), Drift(), windows=8, seed=3) for _ in "ab")
    assert first.slopes.equals(second.slopes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windows": 2}, "must be 8 to"),
        ({"speeds": [0]}, "outside the range"),
        ({"speeds": [float("nan")]}, "outside the range"),
        ({"fields": ["nowhere:1"]}, "one of the layers hidden, head"),
        ({"fields": ["hidden:12"]}, "must be 0 to 11"),
        ({"recordings": []}, "only demo and pilot need none"),
        ({"recordings": Drift(seconds=FRAMES / RATE)}, "holds 1 of the model's 0.6 s windows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        roadsight.probe(wrap(Planted(), ["steer", "throttle"]), **{"recordings": Drift()} | options)


def test_footage_slower_than_the_model_reads_gets_a_warning():
    with pytest.warns(RoadsightWarning, match="its clips repeat frames"):
        roadsight.probe(steering(frame_rate=30), Drift(), windows=8, speeds=[2])


def test_turns_are_kept_when_only_straight_driving_is_steady():
    class Joystick(Drift):
        @property
        def signals(self):
            steer = super().signals["steer"]
            flicks = 1 + np.sin(steer.times_s * 9)
            return {"steer": Signal(steer.times_s, steer.values * flicks)}

    result = roadsight.probe(steering(), Joystick(logged=True), windows=15, speeds=[2])
    assert set(result.windows["label"]) == {"left", "straight", "right"}
