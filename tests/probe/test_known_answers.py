import numpy as np
import pytest
import torch
from probe.known_models import FRAMES, Cues, Drift, Planted, wrap
from torch import nn

import roadsight
from roadsight.probing.classes import classify, simulate_units
from roadsight.probing.conditions import FROZEN, REVERSED, SHUFFLED, Condition
from roadsight.probing.fields import receptive_field
from roadsight.probing.layers import recording
from roadsight.probing.tracing import find_layers
from roadsight.probing.wrappers.check import trial_windows


@pytest.fixture(scope="module")
def cues():
    return roadsight.probe(wrap(Cues(), Cues.names), Drift(), windows=40)


@pytest.fixture(scope="module")
def planted():
    return roadsight.probe(wrap(Planted(), ["steer", "throttle"]), Drift(), windows=30)


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("direction", "optical flow"),
        ("variance", "variance over time"),
        ("disparity", "stereo"),
        ("first", "appearance"),
        ("inner", "appearance"),
        ("last", "appearance"),
        ("mixed", "appearance and motion"),
        ("saturating", "variance over time"),
        ("smoothness", "optical flow"),
        ("gated", "appearance and motion"),
        ("constant", "inconclusive"),
    ],
)
def test_each_hand_built_model_gets_its_verdict(cues, output, verdict):
    assert cues.verdicts[output].rests_on == verdict


def test_a_motion_detector_follows_speed_and_order(cues):
    slopes = cues.slopes.set_index(["output", "speed", "order", "stereo"])["slope"]
    for speed in (0.25, 0.5, 2):
        assert slopes["direction", speed, "natural", "normal"] == pytest.approx(speed, rel=0.12)
        assert slopes["direction", speed, "reversed", "normal"] == pytest.approx(-speed, rel=0.12)
    assert abs(slopes["direction", 1, "shuffled", "normal"]) < 0.3
    assert slopes["direction", 0, "frozen", "normal"] == pytest.approx(0)
    assert slopes["disparity", 1, "natural", "swapped"] == pytest.approx(-1)
    assert slopes["first", 0, "frozen_first", "normal"] == pytest.approx(1)


def test_one_fast_changing_frame_is_not_taken_for_motion():
    class OnePixel(nn.Module):
        def forward(self, video):
            return video[:, 2, 0, 1, 12, 16]

    model = wrap(OnePixel(), ["pixel"], frame_rate=1)
    result = roadsight.probe(model, Drift(seconds=900), windows=60, speeds=[2])
    assert result.verdicts["pixel"].rests_on == "inconclusive"


def test_planted_units_get_their_class(planted):
    hidden = planted.units[planted.units["hidden"]]
    assert list(hidden["class"]) == ["steer-like"] * 2 + ["motor-like"] * 2 + ["neither"] * 8
    shares = planted.layers.set_index("layer").loc["hidden"]
    assert list(shares) == pytest.approx([12, 1 / 6, 1 / 6, 2 / 3])


def test_silencing_a_planted_group_harms_only_its_own_output(planted):
    table = planted.silencing.set_index(["group", "output"])
    for group, own, other in [
        ("steer-like", "steer", "throttle"),
        ("motor-like", "throttle", "steer"),
    ]:
        assert table.loc[(group, own), "harm"] == pytest.approx(1, abs=1e-3)
        assert table.loc[(group, own), "random_harm"] < 0.5
        assert table.loc[(group, own), "p"] <= 0.15
        assert table.loc[(group, other), "harm"] == pytest.approx(0)
        assert table.loc[(group, other), "p"] == 1


def test_the_svm_sorts_fresh_simulated_units():
    conditions = [FROZEN, REVERSED, SHUFFLED, Condition(0.5), Condition(2.0)]
    profiles, labels = simulate_units(conditions, np.random.default_rng(1))
    assert (classify(profiles, conditions) == labels).mean() > 0.85


class Branches(nn.Module):
    """One ReLU serves every layer, and two layers are joined before it."""

    def __init__(self):
        super().__init__()
        self.stem, self.norm = nn.Conv2d(FRAMES * 6, 4, 5), nn.BatchNorm2d(4)
        self.narrow, self.wide = nn.Conv2d(4, 2, 1), nn.Conv2d(4, 3, 3, padding=1)
        self.relu, self.head = nn.ReLU(inplace=True), nn.Linear(5, 1)

    def forward(self, video):
        stem = self.relu(self.norm(self.stem(video)))
        joined = self.relu(torch.cat([self.narrow(stem), self.wide(stem)], 1))
        self.means = torch.cat([stem, joined], 1).mean((2, 3)).detach()
        return self.head(joined.mean((2, 3)))


@pytest.fixture
def branches():
    torch.manual_seed(0)
    return wrap(Branches(), ["out"], layout="N(TSC)HW", mean=0.5)


def test_units_are_read_after_their_activation(branches):
    layers = find_layers(branches)
    found = [(layer.name, layer.channels, layer.hidden) for layer in layers]
    assert found == [("stem", 4, True), ("narrow", 2, True), ("wide", 3, True), ("head", 1, False)]
    with recording(layers) as take:
        branches.predict(trial_windows(branches.spec))
        np.testing.assert_allclose(take()[:, :9], branches.network.means, atol=1e-6)
    assert not any(module._forward_hooks for module in branches.network.modules())


def test_a_first_layers_receptive_field_is_its_filter(branches):
    field = receptive_field(branches, find_layers(branches)[0], 2)
    weights = branches.network.stem.weight[2].detach().view(FRAMES, 2, 3, 5, 5).movedim(2, -1)
    assert field.pixels.shape == weights.shape
    assert np.corrcoef(field.pixels.ravel(), weights.ravel())[0, 1] > 0.99
    assert all(parameter.grad is None for parameter in branches.network.parameters())


def test_a_deeper_field_is_wider(branches):
    assert receptive_field(branches, find_layers(branches)[2], 0).pixels.shape[2:4] == (7, 7)


@pytest.mark.parametrize(("layout", "names"), [("(NT)CHW", ["0"]), ("(TN)CHW", [])])
def test_frames_folded_into_the_batch_are_never_mixed_between_windows(layout, names):
    class PerFrame(nn.Sequential):
        def forward(self, frames):
            values = super().forward(frames).mean((1, 2, 3))
            return values.view(-1, FRAMES).mean(1) if names else values.view(FRAMES, -1).mean(0)

    torch.manual_seed(0)
    model = wrap(PerFrame(nn.Conv2d(3, 2, 3)), ["out"], cameras=1, layout=layout)
    assert [layer.name for layer in find_layers(model)] == names


def test_a_backbone_run_without_gradients_still_has_units():
    class FrozenStem(Branches):
        def forward(self, video):
            with torch.no_grad():
                stem = self.relu(self.norm(self.stem(video)))
            return self.head(torch.cat([self.narrow(stem), self.wide(stem)], 1).mean((2, 3)))

    model = wrap(FrozenStem(), ["out"], layout="N(TSC)HW")
    stem = find_layers(model)[0]
    assert (stem.name, stem.hidden, stem.taps[0].is_activation) == ("stem", True, True)
    assert receptive_field(model, stem, 0) is None


def test_a_group_as_large_as_its_layer_is_silenced_only_in_part():
    network = Planted()
    network.hidden, network.head = nn.Linear(3, 64, bias=False), nn.Linear(64, 1, bias=False)
    with torch.no_grad():
        network.hidden.weight[:] = torch.tensor([0, 1, 0])
        network.head.weight[:] = 1
    result = roadsight.probe(wrap(network, ["throttle"]), Drift(), windows=12, speeds=[2])
    (row,) = result.silencing.to_dict("records")
    assert (row["units"], row["harm_of_all"]) == (64, pytest.approx(1, abs=1e-3))
    assert row["silenced"] in (16, 32)
    assert row["harm"] == pytest.approx((row["silenced"] / 64) ** 2, abs=1e-3)
