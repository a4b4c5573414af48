import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight.probing.interpolation.motion import motion_px
from roadsight.probing.interpolation.phase import interpolate
from roadsight.recordings.video import Video
from roadsight.simulator.drive import WorldDrive


def psnr(made, truth):
    return 10 * np.log10(255**2 / np.mean((made.astype(float) - truth) ** 2))


def gain_over_blending(frames):
    """Drop every second frame and make it again."""
    kept, dropped = frames[::2], frames[1::2]
    made = interpolate(kept, [(index, index + 1, 0.5) for index in range(len(dropped))])
    return psnr(made, dropped) - psnr(kept[:-1] / 2 + kept[1:] / 2, dropped)


def moved(down, right):
    noise = np.random.default_rng(0).standard_normal((140, 220, 3))
    texture = sum(cv2.GaussianBlur(noise, (0, 0), blur) * blur for blur in (1.5, 3, 6))
    picture = (128 + 40 * texture / texture.std()).clip(0, 255).astype(np.uint8)
    return picture[20 - down : 114 - down, 20 - right : 188 - right]


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_the_ends_are_the_given_frames_at_any_size(height, width, seed):
    frames = np.random.default_rng(seed).integers(0, 256, (2, height, width, 3), np.uint8)
    np.testing.assert_array_equal(interpolate(frames, [(0, 1, 0.0), (0, 1, 1.0)]), frames)


@pytest.mark.parametrize(("down", "right"), [(0, 1), (1, -1), (-2, 0)])
@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_moving_texture_lands_where_it_should(down, right, quarters):
    ends = np.stack([moved(0, 0), moved(4 * down, 4 * right)])
    made, truth = (
        interpolate(ends, [(0, 1, quarters / 4)])[0],
        moved(quarters * down, quarters * right),
    )
    blend = ends[0] * (1 - quarters / 4) + ends[1] * (quarters / 4)
    assert psnr(made, truth) > psnr(blend, truth) + 3


def test_a_batch_gives_what_single_frames_give():
    frames = np.stack([moved(0, 2 * step) for step in range(4)])
    wanted = [(2, 3, 0.5), (0, 1, 0.25), (0, 1, 0.75), (1, 0, 0.5)]
    singly = np.concatenate([interpolate(frames, [one]) for one in wanted])
    assert np.abs(interpolate(frames, wanted).astype(int) - singly).max() <= 1


def test_beats_blending_against_the_worlds_true_frames():
    frames = WorldDrive(seconds=10, seed=1).read(5 + np.arange(9) / 20).pixels[:, 0]
    assert gain_over_blending(frames) > 2


def test_beats_blending_on_dropped_real_frames(shared_data):
    video = Video(shared_data / "drives" / "city_720p_a.mp4")
    frames = video.read((222 + 4 * np.arange(5)) / video.frame_rate, (94, 168)).pixels[:, 0]
    assert gain_over_blending(frames) > 2


@pytest.mark.parametrize("pixels", [0, 3, 18])
def test_motion_is_measured_in_the_pictures_own_pixels(pixels):
    assert motion_px(moved(0, 0), moved(0, pixels)) == pytest.approx(pixels, abs=0.5)
