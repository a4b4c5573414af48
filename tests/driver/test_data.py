from contextlib import closing

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy_drives import SIZE, ToyDrive

from roadsight.core.errors import RoadsightWarning
from roadsight.driver import batches
from roadsight.driver.batches import Batches, Draw, TensorInputs
from roadsight.driver.dataset import Dataset, Role, split_roles
from roadsight.driver.metrics import score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.sampling import window_starts
from roadsight.driver.schooling import checksum

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def model():
    return DriverModel(size=SIZE)


@pytest.fixture(scope="module")
def data(model):
    with closing(Dataset([ToyDrive(10)], model)) as dataset:
        yield dataset


@given(st.lists(st.integers(0, 2), max_size=30), st.integers(1, 6))
def test_windows_are_exactly_the_unbroken_spans(runs, span):
    expected = [k for k in range(len(runs) - span + 1) if len(set(runs[k : k + span])) == 1]
    assert window_starts(np.array(runs), span).tolist() == expected


@given(st.integers(800, 10**5))
def test_the_split_is_by_stretches_in_the_stated_shares(frames):
    roles = split_roles(frames, 20, 20)
    assert np.bincount(roles) / frames == pytest.approx([0.75, 0.10, 0.15], abs=0.01)
    assert np.diff(np.flatnonzero(np.diff(roles))).min() >= 39


def test_no_window_spans_a_gap_a_damaged_frame_two_logs_or_two_roles(model):
    logs = [ToyDrive(20, gap_s=(4, 5), damaged_s=12), ToyDrive(20, seed=1)]
    with pytest.warns(RoadsightWarning, match="skipped 1 of 380"):
        data = Dataset(logs, model)
    with closing(data):
        for role, starts in data.starts.items():
            spans = starts[:, None] + np.arange(20)
            assert len(starts) and (data.roles[spans] == role).all()
            assert np.allclose(np.diff(data.controls[spans, 1]), ToyDrive.CLIMB / 20, atol=1e-6)


def test_a_batch_holds_what_the_model_reads_and_the_ten_frames_after(model, data):
    drive = ToyDrive(10)
    inputs, targets = Batches(data, CPU, torch.float32)(Draw.plain(np.array([40])))
    assert torch.allclose(inputs, model.prepare(drive.window(model.spec, 2.0)[None]), atol=1e-6)
    future_s = 2.0 + np.arange(10, 20) / 20
    assert np.allclose(targets[0], np.hstack([s.at(future_s) for s in drive.signals.values()]))


def test_mirroring_flips_swaps_the_cameras_and_negates_steer(model, data):
    make, draw = Batches(data, CPU, torch.float32), Draw.plain(np.array([40, 40]))
    draw.mirrored[1] = True
    inputs, targets = make(draw)
    window = ToyDrive(10).window(model.spec, 2.0)
    assert torch.allclose(inputs[1:], model.prepare(window[None, :, ::-1, :, ::-1]), atol=1e-6)
    assert torch.equal(targets[1], torch.cat([-targets[0, :10], targets[0, 10:]]))


@pytest.mark.parametrize("spare", [0, 2**30])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_accelerators_batches_equal_the_cpus(data, monkeypatch, spare, dtype):
    monkeypatch.setattr(batches, "spare_bytes", lambda device: spare)
    draw = Draw.varied(data.starts[Role.TRAINING][:12], np.random.default_rng(0), mirror=True)
    assert draw.mirrored.any()
    expected = Batches(data, CPU, dtype)(draw)[0]
    assert torch.allclose(TensorInputs(data, CPU, dtype)(draw), expected, atol=2e-3)


def test_scores_of_known_predictions():
    random = np.random.default_rng(0)
    level = random.normal(size=(9000, 2, 1))
    truth = level + np.tile([1, -1], 5)
    predicted = level + random.normal(size=level.shape) * [[0.5], [1.0]] + np.zeros(10)
    predicted, truth = ({"steer": one[:, 0], "throttle": one[:, 1]} for one in (predicted, truth))
    metrics = score_controls(predicted, truth, {"steer": 0.0, "throttle": 1.0})
    assert metrics["steer_r2"] == pytest.approx(0.75, abs=0.01)
    assert metrics["steer_r2_all_steps"] == pytest.approx(1 - 1.25 / 2, abs=0.02)
    assert metrics["steer_r2_interval"][0] < metrics["steer_r2"] < metrics["steer_r2_interval"][1]
    assert metrics["throttle_r2_predicting_mean"] == pytest.approx(-1, abs=0.05)
    assert (metrics["steer_status"], metrics["throttle_status"]) == ("learned", "not learned")
    truth["throttle"][:] = 0.3
    metrics = score_controls(predicted, truth, {"steer": 0.0, "throttle": 0.3})
    assert (metrics["throttle_status"], metrics["throttle_r2"]) == ("constant", None)


def test_a_log_that_repeats_another_holds_out_nothing_that_was_learnt(model):
    with closing(Dataset([ToyDrive(20), ToyDrive(30)], model)) as data:
        held_out = data.starts[Role.HELD_OUT][:, None] + np.arange(20)
        learnt = data.checksums[data.roles != Role.HELD_OUT]
        assert len(held_out) and not np.isin(data.checksums[held_out], learnt).any()


def test_frames_that_training_skips_count_as_seen():
    drive, slow = ToyDrive(40), DriverModel(size=SIZE, frame_rate=10)
    with closing(Dataset([drive], slow)) as data:
        every = [checksum(frame.pixels) for frame in drive.frames_at(np.arange(800) / 20)]
        assert (np.isin(every, data.seen) == np.repeat(data.roles != Role.HELD_OUT, 2)).all()
