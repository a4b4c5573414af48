"""Reusing parts gives what rerunning the whole model on every occluded copy gives."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import roadsight
from roadsight.features.backbone import Backbone
from roadsight.features.c3d import C3D
from roadsight.features.c3d_network import build_c3d
from roadsight.features.detections import DetectionBank
from roadsight.occlusion.cuboids import Cuboid, even_grid
from roadsight.occlusion.effects import occlusion_effects
from roadsight.simulator.street import StreetDrive


class RandomHead:
    def predict(self, features):
        return features @ np.random.default_rng(0).normal(size=features.shape[1])


def seeded_c3d(folder):
    torch.manual_seed(0)
    network = build_c3d()
    for weight in (value for value in network.parameters() if value.ndim > 1):
        torch.nn.init.kaiming_normal_(weight)
    torch.save(network.state_dict(), folder / "c3d.pickle")
    return C3D(weights=folder / "c3d.pickle", device="cpu")


@pytest.mark.parametrize(
    ("make", "counts"),
    [
        (lambda _: roadsight.LoadModel.load(device="cpu").extractor, (1, 7, 7)),
        (lambda _: Backbone(model="resnet18.a1_in1k", height=64, width=96), (2, 2, 4)),
        (lambda _: DetectionBank(height=128, width=224, threshold=0.05), (2, 1, 2)),
        (seeded_c3d, (1, 1, 2)),
    ],
    ids=["scene", "timm", "detections", "c3d"],
)
def test_shared_parts_equal_brute_force(tmp_path, make, counts):
    model = replace(roadsight.LoadModel.load(), extractor=make(tmp_path), head=RandomHead())
    window, grid = StreetDrive().window(model.spec, 20), even_grid(counts, (150, 60, 15))
    value, effects = occlusion_effects(model, window, "load", grid)

    def whole(pixels):
        return model.predict(pixels[None])["load"][0]

    brute = [
        whole(Cuboid(frames, *rectangle).hide(window))
        for frames in grid.frame_sets(model.spec)
        for rectangle in grid.rectangles(model.spec)
    ]
    assert value == pytest.approx(whole(window), rel=1e-4, abs=1e-5)
    assert np.abs(effects).max() > 1e-3
    np.testing.assert_allclose(value - effects.ravel(), brute, atol=1e-3 * np.abs(effects).max())
