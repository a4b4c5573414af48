import pickle

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper
from probe.known_models import Drift, wrap
from torch import nn
from toy_drives import ToyDrive

import roadsight
from roadsight import InputError
from roadsight.api.models import open_model
from roadsight.driver.model import DriverModel
from roadsight.probing.wrappers.check import trial_windows

DECLARATION = """
frames = 6
frame_rate = 10
height = 24
width = 32
layout = "NCTHW"
mean = [0.4, 0.5, 0.6]
std = 0.25
bgr = true
outputs = { blue = 1, rest = 2 }
"""


class ColourMeans(nn.Module):
    def forward(self, video):
        return video.mean((2, 3, 4))


def write_onnx(folder, batch="batch", declaration=DECLARATION):
    graph = helper.make_graph(
        [helper.make_node("ReduceMean", ["video"], ["means"], axes=[2, 3, 4], keepdims=0)],
        "colour means",
        [helper.make_tensor_value_info("video", TensorProto.FLOAT, [batch, 3, 6, 24, 32])],
        [helper.make_tensor_value_info("means", TensorProto.FLOAT, [batch, 3])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, folder / "net.onnx")
    (folder / "net.toml").write_text(declaration, encoding="utf-8-sig", newline="\r\n")
    return folder / "net.onnx"


@given(st.permutations("TSCHW"))
def test_any_layout_puts_each_pixel_where_it_says(axes):
    layout = f"N({axes[0]}{axes[1]}){''.join(axes[2:])}"
    model = wrap(nn.Identity(), ["out"], layout=layout, std=1 / 255)
    windows = trial_windows(model.spec)
    expected = np.einsum(f"NTSHWC->N{''.join(axes)}", windows)
    np.testing.assert_allclose(
        model.prepare(windows), expected.reshape(2, -1, *expected.shape[3:]), atol=1e-3
    )


@pytest.mark.parametrize("batch", ["batch", 1, 4])
def test_onnx_and_torch_agree_with_the_declared_scaling(tmp_path, batch):
    settings = {"cameras": 1, "layout": "NCTHW", "mean": [0.4, 0.5, 0.6], "std": 0.25, "bgr": True}
    twin = wrap(ColourMeans(), {"blue": 1, "rest": 2}, **settings)
    windows = trial_windows(twin.spec)[[0, 1, 1, 0, 1]]
    expected = (windows.mean((1, 2, 3, 4))[:, ::-1] / 255 - [0.4, 0.5, 0.6]) / 0.25
    for model in (twin, open_model(write_onnx(tmp_path, batch))):
        outputs = model.predict(windows)
        np.testing.assert_allclose(outputs["blue"], expected[:, 0], atol=1e-3)
        np.testing.assert_allclose(outputs["rest"], expected[:, 1:], atol=1e-3)


def test_an_onnx_file_is_probed_without_its_units(tmp_path):
    result = roadsight.probe(write_onnx(tmp_path), Drift(), windows=20, speeds=[2])
    assert result.verdicts["rest"].rests_on == "appearance"
    assert any("gradients of a PyTorch module" in why for why in result.skipped)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height = 24", "heigth = 24", "net.toml: 'heigth' is not a setting; height is missing"),
        ("height = 24", "height = 25", r"net.onnx: the network takes the shape"),
        ("height = 24", 'height = "24"', "height is '24'; it must be a whole number"),
        ("NCTHW", "NCHW", "must name each of N, T, C, H, W once"),
        ("rest = 2", "rest = 5", "returns 3 values a window"),
        ("frame_rate = 10", "", "either frames and frame_rate, or times_s"),
        ("std = 0.25", "std = 0", "above zero"),
        ("std = 0.25", "std = 0,25", "net.toml: .*line 8"),
    ],
)
def test_a_wrong_declaration_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        open_model(write_onnx(tmp_path, declaration=DECLARATION.replace(old, new)))


def test_an_onnx_file_needs_a_declaration_and_must_be_whole(tmp_path):
    path = write_onnx(tmp_path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="cannot be opened as an ONNX model"):
        open_model(path)
    (tmp_path / "net.toml").unlink()
    with pytest.raises(InputError, match=r"declare its input in .*net\.toml"):
        open_model(path)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda video: torch.randn(len(video)), "differs between two runs"),
        (lambda video: video.flatten(1).mean(1) - video.mean(), "mixes the windows of a batch"),
        (lambda video: video.flatten(1).mean(1) / 0, "not a finite number"),
        (lambda video: video.mean(), "for a batch of 2 windows"),
        (nn.Conv2d(3, 1, 3).forward, "failed on its declared input of 6 frames"),
    ],
)
def test_a_faulty_model_is_refused_before_any_footage_is_read(forward, message):
    torch.manual_seed(0)
    network, footage = nn.Module(), Drift()
    network.forward = forward
    with pytest.raises(InputError, match=message):
        roadsight.probe(wrap(network, ["out"]), footage)
    assert not footage.asked


def test_a_checkpoint_is_never_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "net.pt").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(InputError, match="a checkpoint can hold code"):
        open_model(tmp_path / "net.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [("\n1 / 0", r"own\.py, line 2: ZeroDivisionError"), ("model = 3", "must set `model = ")],
)
def test_a_fault_in_a_python_file_is_named(tmp_path, source, message):
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(InputError, match=message):
        open_model(tmp_path / "own.py")


def test_a_bare_module_is_told_how_to_be_wrapped():
    with pytest.raises(InputError, match=r"roadsight\.TorchModel"):
        open_model(ColourMeans())


def test_a_saved_driver_opens_by_its_kind(tmp_path):
    DriverModel(architecture="early", cameras=1).save(tmp_path / "early.safetensors")
    assert open_model(tmp_path / "early.safetensors").architecture == "early"


def test_a_module_without_gradients_is_probed_without_its_units():
    network = nn.Module()
    network.forward = lambda video: torch.from_numpy(video.numpy()[:, 0, 0, 0].mean((1, 2)))
    result = roadsight.probe(wrap(network, ["red"]), Drift(), windows=12, speeds=[2])
    assert result.verdicts["red"].rests_on == "appearance"
    assert any("cannot be run with gradients" in why for why in result.skipped)


@pytest.mark.parametrize("steer", ["steer", "Steer", "steering"])
def test_an_output_whose_name_matches_is_read_under_that_name(steer):
    class Named(nn.Module):
        def forward(self, pixels):
            return {"throttle": torch.full((1, 1), 0.5), steer: torch.full((1, 1), -0.25)}

    shape = {"frames": 1, "height": 8, "width": 8, "layout": "NCHW"}
    model = roadsight.TorchModel(Named(), outputs=["steer", "throttle"], **shape)
    outputs = model.predict(np.zeros((1, 1, 1, 8, 8, 3), np.uint8))
    assert (outputs["steer"].item(), outputs["throttle"].item()) == (-0.25, 0.5)


class LastFrame(nn.Module):
    def forward(self, pixels):
        return pixels[:, -1, :, :4].mean((1, 2, 3))


def last_frame(**times):
    return roadsight.TorchModel(
        LastFrame(), height=8, width=8, layout="NTCHW", outputs="x", **times
    )


@pytest.mark.parametrize("times", [{"frames": 1}, {"times_s": [0, 0.1, 0.3]}])
def test_the_last_frame_of_a_model_with_no_rate_is_explained(tmp_path, times):
    result = roadsight.explain(ToyDrive(5), at_s=1, model=last_frame(**times), out=tmp_path)
    assert np.isfinite(result.map).all() and result.map.any()


@pytest.mark.parametrize("fault", [{"gap_s": (2, 3)}, {"damaged_s": 2.5}])
def test_footage_that_is_not_there_is_not_explained(fault):
    with pytest.raises(InputError, match="damaged or has a gap"):
        roadsight.explain(ToyDrive(5, **fault), at_s=2.5, model=last_frame(frames=1))
