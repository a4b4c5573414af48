import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight.core.model import GREY
from roadsight.recordings.framing import Box, StreamFramer, find_picture, place, without_margins

CANVAS = (252, 448)


def barred(top, bottom, left, right):
    levels = np.random.default_rng(0).integers(40, 200, (360, 640), np.uint8)
    return np.pad(levels, ((top, bottom), (left, right)))


@given(*[st.sampled_from([0, 40, 97, 300])] * 4)
def test_bars_of_any_width_are_found(top, bottom, left, right):
    levels = barred(top, bottom, left, right)
    edges = np.multiply(find_picture(levels), np.repeat(levels.shape, 2))
    assert edges == pytest.approx([top, top + 360, left, left + 640], abs=1)


@pytest.mark.parametrize(("top", "bottom"), [(150, 5), (5, 150), (5, 5)])
def test_bars_beside_a_dark_picture_are_found_by_being_a_pair(top, bottom):
    picture = np.interp(np.arange(360), [0, 180, 359], [top, 60, bottom]).astype(np.uint8)
    levels = np.pad(picture, 60, constant_values=2)[:, None].repeat(640, axis=1)
    assert find_picture(levels) == pytest.approx((0.125, 0.875, 0, 1))


def test_a_night_sky_is_no_bar():
    dusk = np.linspace(-40, 90, 360).clip(0)[:, None].repeat(640, axis=1)
    assert find_picture(dusk.astype(np.uint8)) == Box()


@given(st.integers(16, 3000), st.integers(16, 3000))
def test_any_picture_fits_the_canvas_and_can_be_taken_out_again(height, width):
    placement = place((height, width), Box(), CANVAS)
    canvas = placement(np.zeros((*placement.size, 3), np.uint8))
    assert canvas.shape == (*CANVAS, 3)
    assert (canvas != GREY).sum() == without_margins(canvas).size or min(placement.size) < 28
    assert placement.shown.bottom - placement.shown.top >= 0.74


@pytest.mark.parametrize("picture", [(480, 640), (400, 1200), (1920, 1080)])
def test_shapes_are_kept(picture):
    height, width = place(picture, Box(), CANVAS).size
    assert height / width == pytest.approx(picture[0] / picture[1], rel=0.05)


def test_a_stream_is_framed_like_a_file_once_it_is_lit():
    pixels = np.dstack([barred(120, 120, 0, 0)] * 3)
    framer = StreamFramer(CANVAS)
    assert framer.placement(0, (600, 640), lambda _: pixels * 0).shown.left == 0
    assert framer.placement(0.1, (600, 640), lambda _: pixels).shown == pytest.approx(
        (0.2, 0.8, 0, 1), abs=0.01
    )
