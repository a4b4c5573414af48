import os

import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view

from roadsight.core.errors import InputError
from roadsight.features.c3d import C3D
from roadsight.features.checkpoints import read_checkpoint

WIDTHS = {"1": 64, "2": 128, "3a": 256, "3b": 256, "4a": 512, "4b": 512, "5a": 512, "5b": 512}


@pytest.fixture(scope="module")
def state():
    generator = torch.Generator().manual_seed(0)
    inputs = [3, *WIDTHS.values()]
    shapes = {f"conv{n}": (w, inputs[i], 3, 3, 3) for i, (n, w) in enumerate(WIDTHS.items())}
    state = {}
    for name, shape in {**shapes, "fc6": (4096, 8192)}.items():
        scale = (2 / np.prod(shape[1:])) ** 0.5
        state[f"{name}.weight"] = (torch.randn(shape, generator=generator) * scale).half()
        state[f"{name}.bias"] = torch.randn(shape[0], generator=generator).half()
    return state


@pytest.fixture(scope="module")
def checkpoint(state, tmp_path_factory):
    path = tmp_path_factory.mktemp("c3d") / "c3d.pickle"
    torch.save(state | {"fc8.bias": torch.zeros(487)}, path)
    yield path
    path.unlink()


def test_the_old_format_is_read_or_the_way_to_read_it_is_given(tmp_path):
    path = tmp_path / "c3d.pickle"
    torch.save({"conv1.bias": torch.ones(2)}, path, _use_new_zipfile_serialization=False)
    try:
        assert read_checkpoint(path)["conv1.bias"].tolist() == [1, 1]
    except InputError as error:
        assert torch.__version__ >= "2.15" and '"torch<2.15"' in str(error)


def reference_fc6(state, frames):
    """The published description, in NumPy with channels last."""
    weights = {name: tensor.float().numpy() for name, tensor in state.items()}
    x = frames[:, 8:120, 29:141, ::-1] - np.float32([90.25, 97.66, 101.41])
    for name in WIDTHS:
        patches = sliding_window_view(np.pad(x, [(1, 1)] * 3 + [(0, 0)]), (3, 3, 3), (0, 1, 2))
        kernel = weights[f"conv{name}.weight"].transpose(2, 3, 4, 1, 0).reshape(-1, WIDTHS[name])
        rows = patches.transpose(0, 1, 2, 4, 5, 6, 3)
        x = np.stack([row.reshape(-1, len(kernel)) @ kernel for row in rows])
        x = np.maximum(x + weights[f"conv{name}.bias"], 0).reshape(*rows.shape[:3], -1)
        if not name.endswith("a"):
            x = np.pad(x, [(0, 0), (0, x.shape[1] % 2), (0, x.shape[2] % 2), (0, 0)])
            frames_pooled, side = 1 if name == "1" else 2, x.shape[1] // 2
            x = x.reshape(-1, frames_pooled, side, 2, side, 2, x.shape[3]).max(axis=(1, 3, 5))
    flat = x.transpose(3, 0, 1, 2).ravel()
    return np.maximum(weights["fc6.weight"] @ flat + weights["fc6.bias"], 0)


def test_both_layouts_match_an_independent_reference(state, checkpoint, tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (16, 128, 171, 3), dtype=np.uint8)
    extractor = C3D(weights=checkpoint, device="cpu")
    expected = reference_fc6(state, frames)
    assert (expected > 0).mean() > 0.3
    found = extractor.encode("window", frames[None])[0]
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())

    def openmmlab(name):
        layer, kind = name.split(".")
        return name if layer == "fc6" else f"{layer}{'a' * (len(layer) == 5)}.conv.{kind}"

    torch.save({openmmlab(name): value for name, value in state.items()}, tmp_path / "mm.pth")
    other = C3D(weights=tmp_path / "mm.pth", device="cpu").network.state_dict()
    (tmp_path / "mm.pth").unlink()
    assert all(other[name].equal(value) for name, value in extractor.network.state_dict().items())
    assert [part.frames[0] for part in extractor.parts] == [0, 8, 16, 24, 32, 40]
    assert extractor.pool([np.array([6.0, 0]), np.array([0, 8.0])]) == pytest.approx([0.6, 0.8])


def test_a_model_finds_moved_weights_and_refuses_others(checkpoint, monkeypatch):
    with pytest.raises(InputError, match="set ROADSIGHT_WEIGHTS"):
        C3D(weights="gone.pth", sha256="0")
    monkeypatch.setenv("ROADSIGHT_WEIGHTS", str(checkpoint))
    with pytest.raises(InputError, match="not the weights that the model was fitted with"):
        C3D(weights="gone.pth", sha256="0")


def test_there_is_no_fallback_to_random_weights(tmp_path):
    with pytest.raises(InputError, match="--weights"):
        C3D()
    path = tmp_path / "weights.pth"
    torch.save({"conv1.weight": torch.zeros(64, 3, 3, 3)}, path)
    with pytest.raises(InputError, match=r"conv1.weight has the shape \(64, 3, 3, 3\)"):
        C3D(weights=path)
    torch.save({"conv1.weight": torch.zeros(64, 3, 3, 3, 3)}, path)
    with pytest.raises(InputError, match=r"no conv1\.bias"):
        C3D(weights=path)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"conv1.weight": MakesAFolder()}, tmp_path / "weights.pth")
    with pytest.raises(InputError, match="never run"):
        C3D(weights=tmp_path / "weights.pth")
    assert not (tmp_path / "ran").exists()
