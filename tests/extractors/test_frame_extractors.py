import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st

from roadsight.core.errors import InputError
from roadsight.features.backbone import Backbone
from roadsight.features.detections import (
    FEATURE_NAMES,
    DetectionBank,
    count_weights,
    frame_statistics,
)
from roadsight.features.detector import Detections
from roadsight.recordings.video import Video


def boxes(*rows):
    values = np.array(rows, float).reshape(-1, 4)
    return Detections(values[:, 0].astype(int), values[:, 1], values[:, 2:])


def bank(*frames):
    vector = DetectionBank().pool([frame_statistics(frame) for frame in frames])
    return dict(zip(FEATURE_NAMES, vector, strict=True))


def test_the_bank_of_known_boxes():
    values = bank(boxes((1, 0.9, 0.8, 0.6), (1, 0.7, 1.0, 0.7), (0, 0.8, 0.1, 0.1)), boxes())
    assert len(values) == 252
    assert values["max_pedestrian_count_4x4_r2c3"] == 2
    assert values["mean_pedestrian_score_2x2_r1c1"] == pytest.approx(0.8)
    assert values["mean_vehicle_any_4x4_r0c0"] == 0.5
    assert np.count_nonzero(list(values.values())) == 2 * 2 * 3 * 3
    weights = np.array([name == "max_pedestrian_count_4x4_r2c3" for name in FEATURE_NAMES])
    assert np.argwhere(count_weights(weights)["pedestrian"]).tolist() == [[2, 3]]


@given(st.lists(st.tuples(st.integers(0, 1), st.just(0.9), *[st.floats(-0.1, 1.1)] * 2)))
def test_each_level_counts_each_box_once(rows):
    values = bank(boxes(*rows))
    for grid in ("1x1", "2x2", "4x4"):
        counts = [value for name, value in values.items() if f"_count_{grid}" in name]
        assert sum(counts) == 2 * len(rows)


def test_the_real_detector_tells_a_highway_from_a_shop_front(shared_data):
    extractor = DetectionBank(frames=1, device="cpu")

    def counts(name, start_s):
        window = Video(shared_data / "drives" / name).window(extractor.spec, start_s)
        values = dict(zip(FEATURE_NAMES, extractor.extract(window[:, 0]), strict=True))
        return values["max_pedestrian_count_1x1_r0c0"], values["max_vehicle_count_1x1_r0c0"]

    people, vehicles = counts("highway_540p.mp4", 0)
    assert people == 0 < vehicles
    assert counts("city_720p_b.mp4", 13)[0] >= 3


def test_a_backbone_equals_timm_with_the_same_weights(tmp_path):
    torch.manual_seed(0)
    network = timm.create_model("test_resnet").eval()
    torch.save(network.state_dict(), tmp_path / "weights.pth")
    extractor = Backbone(model="test_resnet", height=64, weights=tmp_path / "weights.pth")
    window = np.random.default_rng(0).integers(0, 256, (2, 64, 128, 3), dtype=np.uint8)
    settings = network.pretrained_cfg
    images = torch.tensor((window / 255 - settings["mean"]) / settings["std"]).float()
    with torch.no_grad():
        maps = network.forward_features(images.permute(0, 3, 1, 2))
    np.testing.assert_allclose(extractor.extract(window), maps.mean((0, 2, 3)), atol=1e-5)
    with pytest.raises(InputError, match="do not fit resnet18"):
        Backbone(model="resnet18", weights=tmp_path / "weights.pth").extract(window)


@pytest.mark.parametrize("name", ["resnet19", "resnet18.no_such_tag"])
def test_an_unknown_backbone_is_named(name):
    with pytest.raises(InputError, match=name):
        Backbone(model=name)
