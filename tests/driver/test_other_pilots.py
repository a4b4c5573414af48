import runpy
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy_drives import ToyDrive

import roadsight
from roadsight import InputError, InputSpec
from roadsight.api.models import open_model
from roadsight.driver import donkeycar_part
from roadsight.driver.model import DriverModel
from roadsight.driver.schooling import checksum
from roadsight.recordings.open import open_recording

FIXTURES = Path(__file__).parents[1] / "fixtures"


def plain(*colour):
    return np.broadcast_to(np.array(colour, np.uint8), (3, 1, 1, 120, 160, 3))


@pytest.mark.parametrize(
    ("kind", "steer", "throttle"), [("linear", 0.6, 0.2), ("categorical", 11 / 7 - 1, 0.16)]
)
def test_a_donkeycar_pilot_needs_no_declaration(kind, steer, throttle):
    outputs = open_model(FIXTURES / f"donkeycar_{kind}.tflite").predict(plain(204, 51, 0))
    assert outputs["steer"] == pytest.approx([steer] * 3, abs=1e-3)
    assert outputs["throttle"] == pytest.approx([throttle] * 3, abs=1e-3)


def test_a_declaration_changes_only_what_it_names(tmp_path):
    shutil.copy(FIXTURES / "donkeycar_categorical.tflite", tmp_path / "car.tflite")
    (tmp_path / "car.toml").write_text("bins = { throttle = [0, 0.475] }")
    outputs = open_model(tmp_path / "car.tflite").predict(plain(255, 255, 0))
    assert (outputs["steer"][0], outputs["throttle"][0]) == pytest.approx((1, 0.475))


def test_a_donkeycar_pilot_drives_and_is_evaluated(tmp_path):
    pilot = FIXTURES / "donkeycar_linear.tflite"
    assert roadsight.drive(pilot, minutes=0.1).metrics["autonomy"] == 0
    metrics = roadsight.evaluate_driver(pilot, ToyDrive(3), out=tmp_path)
    assert (metrics["windows"], metrics["steer_status"]) == (60, "not learned")
    assert "does not record which frames" in (tmp_path / "report.html").read_text()


def test_a_one_frame_model_is_scored_against_its_own_frame():
    class BarReader:
        outputs = ("steer",)
        spec = InputSpec(times_s=(0.0,), duration_s=0.05, height=40, width=48)

        def predict(self, windows):
            bar = windows[:, 0, 0, 10, :, 0] == 250
            return {"steer": (bar[:, 24:].sum(1) - bar[:, :24].sum(1)) / 20}

    metrics = roadsight.evaluate_driver(BarReader(), ToyDrive(7))
    assert metrics["steer_rmse"] < 0.02
    assert "throttle_r2" not in metrics


@given(st.integers(0, 60), st.integers(0, 30))
def test_a_crop_and_yuv_match_opencv(top, bottom):
    picture = np.random.default_rng(0).integers(0, 256, (160, 8, 3), np.uint8)
    model = roadsight.TorchModel(
        torch.nn.Identity(),
        frames=1,
        height=160 - top - bottom,
        width=8,
        layout="NHWC",
        crop={"top": top / 160, "bottom": bottom / 160},
        yuv=True,
        std=1 / 255,
        outputs=["steer"],
        device="cpu",
    )
    assert model.spec.size == (160, 8)
    expected = cv2.cvtColor(picture[top : 160 - bottom], cv2.COLOR_RGB2YUV)
    np.testing.assert_allclose(model.prepare(picture[None, None, None])[0], expected, atol=1.1)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("car.h5", b"\x89HDF", "does not run Keras models.*keras_model_to_tflite"),
        ("car", b"\x89HDF\r\n\x1a\n", "does not run Keras models"),
        ("car.keras", b"PK", "does not run Keras models"),
        ("car.trt", b"", "does not run TensorRT models. Export"),
        ("car/saved_model.pb", b"", "tf2onnx"),
        ("car.tflite", b"half a file", "cannot be opened as a TFLite model"),
        ("car.model", b"half a file", "or it is damaged"),
    ],
)
def test_a_kind_that_is_not_run_gets_the_way_to_convert_it(tmp_path, name, start, message):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(start)
    with pytest.raises(InputError, match=message):
        roadsight.predict_driver(tmp_path / name.split("/")[0], ToyDrive(1))


def test_a_users_own_file_called_pilot_comes_before_the_built_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DriverModel(cameras=1).save("pilot")
    assert open_model("pilot").spec.cameras == 1


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """`pilot`, as if trained on one frame of the log that it is then given."""
    folder = tmp_path_factory.mktemp("car")
    roadsight.simulate(out=folder / "tub", road=True, minutes=0.04, seed=50)
    log = open_recording(folder / "tub")
    model = DriverModel.load("pilot", device="cpu")
    model.seen = np.array([checksum(log.read([0.1], model.size).pixels[0])], np.uint32)
    roadsight.export_driver(model, out=folder / "car.onnx", donkeycar=True)
    return model, log, folder


def test_the_exported_graph_matches_at_another_batch_size(exported):
    model, log, folder = exported
    windows = np.stack([log.window(model.spec, start) for start in (0, 0.7, 1.4)])
    # Built here as a user would: channels by time, camera, then colour.
    frames = windows.transpose(0, 1, 2, 5, 3, 4).reshape(3, 60, 48, 84) / np.float32(255) - 0.5
    session = onnxruntime.InferenceSession(folder / "car.onnx")
    returned = session.run(["steer", "throttle"], {"frames": frames})
    assert np.allclose(returned, list(model.predict(windows).values()), atol=1e-4)
    assert 'layout = "N(TSC)HW"' in (folder / "car.toml").read_text()


def test_an_export_replaces_its_own_declaration_but_not_an_edited_one(exported, tmp_path):
    own = (exported[2] / "car.toml").read_text()
    (tmp_path / "car.toml").write_text(own + "crop = { top = 0.3 }\n")
    with pytest.raises(roadsight.InputError, match="would replace this"):
        roadsight.export_driver(exported[0], out=tmp_path / "car.onnx")
    (tmp_path / "car.toml").write_text(own.replace("height = 48", "height = 94"))
    roadsight.export_driver(exported[0], out=tmp_path / "car.onnx")
    assert (tmp_path / "car.toml").read_text() == own


def test_an_export_scores_as_its_network_does_and_leaves_out_its_training(exported):
    model, log, folder = exported
    own, onnx = (roadsight.evaluate_driver(one, log) for one in (model, folder / "car.onnx"))
    assert own["windows_left_out"] == onnx["windows_left_out"] == 3
    assert onnx["steer_rmse"] == pytest.approx(own["steer_rmse"], abs=1e-5)


@pytest.mark.parametrize("repeats", [1, 2])
def test_the_donkeycar_part_gives_what_predict_gives(exported, repeats):
    model, log, folder = exported
    source = runpy.run_path(str(folder / "roadsight_pilot.py"))
    source["RoadsightPilot"].run.__globals__["PAUSE_S"] = 600
    part = source["RoadsightPilot"](folder / "car.onnx", loop_hz=20 * repeats)
    controls = [part.run(*views) for views in log.read(log.times_s).pixels.repeat(repeats, 0)]
    expected = roadsight.predict_driver(model, log)[["steer", "throttle"]]
    np.testing.assert_allclose(controls[9 * repeats :: repeats], expected, atol=2e-3)


@given(st.integers(30, 300), st.integers(30, 400))
def test_the_part_stretches_pictures_as_training_does(height, width):
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    fitted = donkeycar_part.stretched(picture.transpose(2, 0, 1), 94, 168).transpose(1, 2, 0)
    method = cv2.INTER_AREA if height >= 141 or width >= 252 else cv2.INTER_LINEAR
    assert np.abs(fitted - cv2.resize(picture, (168, 94), interpolation=method)).mean() < 0.01


def test_the_part_stops_with_no_picture_and_forgets_frames_from_before_a_pause(
    exported, monkeypatch
):
    _, log, folder = exported
    early, late = log.read([0, 2]).pixels
    part = donkeycar_part.RoadsightPilot(folder / "car.onnx")
    fresh = part.run(*late)
    with pytest.warns(UserWarning, match="cam/image_array_b"):
        assert part.run(late[0], None) == (0, 0)
    part.run(*early)
    monkeypatch.setattr(donkeycar_part, "PAUSE_S", -1)
    assert part.run(*late) == fresh
    with pytest.raises(ValueError, match="Raise DRIVE_LOOP_HZ"):
        donkeycar_part.RoadsightPilot(folder / "car.onnx", loop_hz=10)
