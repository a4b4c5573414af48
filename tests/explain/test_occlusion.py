import json

import numpy as np
import pytest
from footage import write_street
from hypothesis import given, settings
from hypothesis import strategies as st

import roadsight
from roadsight.occlusion.cuboids import even_grid
from roadsight.recordings.video import Video
from roadsight.recordings.writer import write_video
from roadsight.simulator.drive import WorldDrive
from roadsight.simulator.street import StreetDrive


class PlantedModel:
    """Reads only the brightness of one region of the frames from 1.2 to 1.4 s."""

    spec = roadsight.InputSpec(
        times_s=tuple(np.arange(20) / 10), duration_s=2.0, height=64, width=80
    )
    outputs = ("brightness",)

    def predict(self, windows):
        return {"brightness": windows[:, 12:15, 0, 10:22, 52:64].mean(axis=(1, 2, 3, 4))}


@pytest.fixture(scope="module")
def white(tmp_path_factory):
    path = tmp_path_factory.mktemp("white") / "white.mp4"
    write_video(path, np.full((20, 64, 80, 3), 255, np.uint8), frame_rate=10)
    return path


def test_the_peak_is_where_the_model_looks(white):
    result = roadsight.explain(white, at_s=0, model=PlantedModel(), exact=True)
    frame, row, column = np.unravel_index(result.map.argmax(), result.map.shape)
    assert 12 <= frame < 15 and 10 <= row < 22 and 52 <= column < 64
    assert result.map.max() == pytest.approx(255 - 128, abs=2)
    assert not result.map[:7].any() and not result.map[:, 40:].any()


def test_the_fast_map_finds_the_place_too(white):
    result = roadsight.explain(white, at_s=0, model=PlantedModel())
    row, column = np.unravel_index(result.map.mean(axis=0).argmax(), result.map.shape[1:])
    assert result.method == "fast"
    assert abs(row - 16) <= 7 and abs(column - 58) <= 8


def test_the_papers_cuboid_has_the_papers_size():
    spec = roadsight.InputSpec(
        times_s=tuple(np.arange(60) / 30), duration_s=2, height=512, width=640
    )
    grid = even_grid()
    rows, columns = grid.rectangles(spec)[210]
    assert (rows.stop - rows.start, columns.stop - columns.start) == (150, 150)
    assert {len(frames) for frames in grid.frame_sets(spec)[2:-2]} == {15}
    assert np.prod(grid.shape) == 6000


@settings(max_examples=15)
@given(corner=st.tuples(*[st.integers(0, 13)] * 3), size=st.tuples(*[st.integers(1, 9)] * 3))
@pytest.mark.extra
def test_recomputing_a_region_equals_recomputing_all(corner, size):
    import torch
    from torch import nn

    from roadsight.features.incremental import IncrementalNetwork

    torch.manual_seed(0)
    layers = []
    for channels, pool in [(3, (1, 2, 2)), (4, None), (4, 2), (4, 2)]:
        layers += [nn.Conv3d(channels, 4, 3, padding=1), nn.ReLU()]
        layers += [nn.MaxPool3d(pool, ceil_mode=True)] if pool else []
    network = nn.Sequential(*layers, nn.Flatten()).requires_grad_(False)
    clean = torch.randn(1, 3, 16, 28, 28)
    changed = clean.clone()
    changed[(0, slice(None), *map(slice, corner, np.add(corner, size), strict=True))] = 5
    torch.testing.assert_close(IncrementalNetwork(network, clean)(changed), network(changed))


def test_the_command_writes_a_map_a_video_and_a_strip(tmp_path, run_cli):
    video = write_street(tmp_path / "drive.mp4", 18, 4)
    assert run_cli("explain", video, "--at", 2, "-o", tmp_path / "why").returncode == 0
    assert np.load(tmp_path / "why/map.npy").shape == (20, 180, 320)
    assert Video(tmp_path / "why/overlay.mp4").duration_s == 2
    assert Video(tmp_path / "why/strip.png").is_still
    details = json.loads((tmp_path / "why/map.json").read_text())
    assert details["method"] == "fast"
    assert details["value"] == pytest.approx(roadsight.score(video)["load"][1], abs=0.5)


@pytest.mark.extra
def test_a_driving_networks_outputs_have_their_own_maps():
    drive = WorldDrive(seconds=5, seed=1)
    steer, throttle = (
        roadsight.explain(drive, at_s=2, model="demo", output=name).map
        for name in ("steer", "throttle")
    )
    assert steer.any() and not np.allclose(steer, throttle)


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({"at_s": 25}, "from 0 to 24 s"),
        ({"at_s": -1}, "from 0 to 24 s"),
        ({"at_s": 0, "box": (641, 10, 10)}, "1x1x1 to 640x512x60"),
        ({"at_s": 0, "grid": (0, 20, 15)}, "from 1x1x1"),
        ({"at_s": 0, "output": "steer"}, "it has load"),
    ],
)
def test_bad_options_give_the_allowed_range(options, allowed):
    with pytest.raises(roadsight.InputError, match=allowed):
        roadsight.explain(StreetDrive(), **options)
