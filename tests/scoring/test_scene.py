import subprocess
from unittest.mock import Mock, call

import cv2
import numpy as np
import onnxruntime
import pytest
from footage import street_frames

import roadsight
from roadsight.features.scene import backbones, layout
from roadsight.features.scene.backbones import Int8Backbone, TorchBackbone
from roadsight.features.scene.extractor import Scene
from roadsight.recordings.blank import picture_fault
from roadsight.recordings.video import Video
from roadsight.simulator.street import StreetDrive


@pytest.fixture(scope="module")
def model():
    return roadsight.LoadModel.load(device="cpu")


@pytest.mark.extra
def test_the_graph_computes_the_published_backbone():
    tuned, plain = Int8Backbone(), TorchBackbone("cpu", half=False)
    for rows, columns in layout.GRIDS:
        view = StreetDrive().read([20], (14 * rows, 14 * columns)).pixels[0, 0]
        seen = np.indices((rows, columns))[1] > 2
        ours, theirs = tuned(view, seen), plain(view, seen)
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99
        assert (ours[:, 1:].any(axis=2) == seen.ravel()).all()


@pytest.mark.parametrize(
    ("features", "is_exact"), [({"SSE2"}, True), ({"SSE2", "AVX512VNNI"}, False), ({"NEON"}, False)]
)
def test_only_x86_without_vnni_gets_the_exact_kernel(monkeypatch, features, is_exact):
    monkeypatch.setattr(backbones, "cpu_features", lambda: features)
    with monkeypatch.context() as patch:
        patch.setattr(onnxruntime.SessionOptions, "add_session_config_entry", spy := Mock())
        Int8Backbone()
    assert (call("session.x64quantprecision", "1") in spy.call_args_list) == is_exact


def test_this_cpus_features_are_known_by_the_names_that_the_guard_uses():
    assert backbones.cpu_features() & {"SSE2", "NEON"}
    assert "AVX512VNNI" in map(cv2.getHardwareFeatureName, range(64))


@pytest.mark.extra
def test_the_tuned_path_scores_like_the_plain_one(model, shared_data):
    clips = sorted((shared_data / "load/clips").iterdir())[::15]
    windows = [Video(clip).window(model.spec, 0)[:, 0] for clip in clips]
    tuned, plain = (
        model.head.predict(np.stack([scene.extract(window) for window in windows]))
        for scene in (model.extractor, Scene(device="cpu", plain=True))
    )
    assert np.sqrt(np.mean((tuned - plain) ** 2)) < 0.05 * model.card["rating_sd"]


@pytest.mark.parametrize("options", ["-vf scale=640:-2", "-vf fps=25", "-vf fps=10", "-b:v 500k"])
def test_another_encoding_scores_alike(model, shared_data, ffmpeg, tmp_path, options):
    source, copy = shared_data / "drives/city_720p_a.mp4", tmp_path / "copy.mp4"
    command = [ffmpeg, "-v", "error", "-i", source, *options.split(), "-preset", "veryfast", copy]
    subprocess.run(command, check=True)
    first, second = (roadsight.score(video, model=model)["load"] for video in (source, copy))
    assert (first - second).abs().mean() < 0.1 * model.card["rating_sd"]


def test_waiting_and_driving_are_told_apart(model):
    moving = StreetDrive().window(model.spec, 10)[:, 0]
    windows = moving[[0] * len(moving)], moving
    standing = [model.extractor.extract(window)[model.extractor.gate] for window in windows]
    assert standing[0] > 0.95 and standing[1] < 0.3


def test_sky_and_bonnet_cannot_change_the_load(model):
    window = StreetDrive().window(model.spec, 20)
    stamped = window.copy()
    stamped[:, :, :20], stamped[:, :, -20:] = 255, 0
    loads = model.predict(np.stack([window, stamped]))["load"]
    assert loads[0] == loads[1]


def test_the_band_follows_the_horizon(model):
    window = StreetDrive().window(model.spec, 20)[:, 0]
    level = model.extractor.main_rows(window)
    for shift in (-42, 42):
        tilted = model.extractor.main_rows(np.roll(window, shift, axis=1))
        assert abs(tilted.start - level.start - shift) <= 14


def test_every_feature_has_its_own_name(model):
    names = model.extractor.names(0)
    features = model.extractor.extract(StreetDrive().window(model.spec, 20)[:, 0])
    assert len(set(names)) == len(features)
    assert {"conflicts_vehicles_crossing", "presence_people_count_in_path"} <= set(names)


def test_night_and_fog_are_not_mistaken_for_a_covered_lens(model, shared_data):
    assert picture_fault(street_frames()[0] // 4) is None
    for clip in sorted((shared_data / "load/clips").glob("[dr]*")):
        assert picture_fault(Video(clip).read([0.4], model.spec.size).pixels[0, 0]) is None, clip


def test_features_do_not_depend_on_where_arrays_fall_in_memory(model):
    """Some vector kernels round the ends of an unaligned array in another way than its middle."""
    window = StreetDrive().window(model.spec, 20)[:, 0]
    random, results = np.random.default_rng(0), set()
    for _ in range(6):
        clutter = [np.ones(size, np.uint8) for size in random.integers(60_000, 100_000, 200)]
        del clutter[::2]
        codes = Scene(device="cpu").encode_parts([(part, window) for part in Scene.parts])
        results.add(b"".join(one.tobytes() for one in [*codes, model.extractor.pool(codes)]))
    assert len(results) == 1
