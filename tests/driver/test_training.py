from functools import partial

import pytest
import torch
from toy_drives import SIZE, ToyDrive

import roadsight
from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.driver import trainer, training
from roadsight.driver.model import DriverModel

train = partial(roadsight.train_driver, device="cpu")


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(training, "DriverModel", partial(DriverModel, size=SIZE))


def same_weights(first, second):
    pairs = zip(*(model.network.state_dict().values() for model in (first, second)), strict=True)
    return all(torch.equal(a, b) for a, b in pairs)


@pytest.mark.parametrize(("network", "plain_cpu"), [("squeezenet", False), ("early", True)])
def test_training_learns_and_evaluation_keeps_to_held_out_stretches(
    tmp_path, monkeypatch, network, plain_cpu
):
    if plain_cpu:
        monkeypatch.setattr(trainer, "fastest_dtype", lambda device: torch.float32)
    drive = ToyDrive(40, throttle=0.5)
    with pytest.warns(RoadsightWarning, match="throttle is constant"):
        model = train(drive, out=tmp_path / "car", epochs=5, network=network, mono=plain_cpu)
    held_out = model.training["held_out"]
    assert held_out["steer_r2"] > 0.6
    assert (held_out["throttle_status"], held_out["throttle_rmse"]) == ("constant", 0)
    assert model.cameras == (1 if plain_cpu else 2)

    metrics = roadsight.evaluate_driver(tmp_path / "car", drive, out=tmp_path, device="cpu")
    assert metrics["windows"] == held_out["windows"] < metrics["windows_left_out"]
    assert metrics["steer_r2"] == pytest.approx(held_out["steer_r2"], abs=1e-4)
    assert "The logged throttle is constant" in (tmp_path / "report.html").read_text("utf-8")
    assert roadsight.evaluate_driver(model, ToyDrive(3, seed=1))["windows_left_out"] == 0


def test_a_stopped_run_resumes_to_the_same_network(tmp_path, monkeypatch):
    drive, out = ToyDrive(10), tmp_path / "car"
    whole = train(drive, epochs=2)
    step, steps = trainer.Trainer.step, []

    def stop_once(self, number, share):
        steps.append(number)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        step(self, number, share)

    monkeypatch.setattr(training, "CHECKPOINT_S", 0)
    monkeypatch.setattr(trainer.Trainer, "step", stop_once)
    with pytest.raises(KeyboardInterrupt):
        train(drive, out=out, epochs=2)
    with pytest.raises(InputError, match="other logs or settings"):
        train(drive, out=out, epochs=2, seed=1)
    with pytest.warns(RoadsightWarning, match="resuming after 96 samples"):
        resumed = train(drive, out=out, epochs=2)
    assert steps[4] == 3
    assert same_weights(whole, resumed)
    assert [file.name for file in tmp_path.iterdir()] == ["car"]
    assert not same_weights(whole, train(drive, epochs=2, seed=1))


def test_a_short_log_trains_but_is_never_scored_on_itself():
    with pytest.warns(RoadsightWarning, match="too short to hold a stretch out"):
        model = train(ToyDrive(3), minutes=1e-5)
    assert (model.training["held_out"], model.training["samples"]) == (None, 32)
    with pytest.raises(InputError, match="trained on all of this log"):
        roadsight.evaluate_driver(model, ToyDrive(3))
    assert roadsight.evaluate_driver(model, ToyDrive(3), include_seen=True)["windows"] == 41


@pytest.mark.parametrize(
    ("logs", "options", "cause"),
    [
        ([ToyDrive(2)], {}, "too short to train on"),
        ([ToyDrive(9), ToyDrive(9, cameras=1)], {}, "Use --mono"),
        ([ToyDrive(9)], {"minutes": 0}, "minutes must be a number above zero"),
        ([ToyDrive(9)], {"frame_rate": 60}, "fewer than the 60 asked for"),
        ([], {}, "no log"),
    ],
)
def test_faults_are_named(logs, options, cause):
    with pytest.raises(InputError, match=cause):
        train(logs, **options)
