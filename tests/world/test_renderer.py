import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight.simulator.renderer import Landscape, Lens, Pose, render
from roadsight.simulator.shapes import face, join
from roadsight.simulator.textures import opaque

LENS = Lens(height_m=1, focal=(1, 1), horizon=0.5)
RED, GREEN = (255, 0, 0), (0, 255, 0)


def plain(colour):
    return opaque(np.full((256, 256, 3), colour, float))


def landscape(ground):
    return Landscape(
        sky=plain(0),
        ground=ground,
        ground_m=(32, 32),
        straight=False,
        haze=(0, 0, 0),
        haze_m=1e9,
        seen_m=(0.1, 100),
    )


DARK = landscape(plain(0))


def square(colour):
    """One metre a side, centred at the camera's height."""
    return face(plain(colour), (-0.5, 1.5, 0), (1, 0, 0), (0, -1, 0))


def centre(weights):
    rows, columns = np.indices(weights.shape) + 0.5
    return np.average(columns, weights=weights), np.average(rows, weights=weights)


@given(st.floats(-1, 1), st.floats(5, 9), st.floats(-7, 7))
def test_a_face_lands_where_a_pinhole_puts_it(right, ahead, heading):
    cos, sin = np.cos(heading), np.sin(heading)
    thing = (
        square(RED).turned(heading).moved(3 + right * cos + ahead * sin, ahead * cos - right * sin)
    )
    red = render(DARK, thing, LENS, Pose(3, 0, heading), (100, 200))[..., 0]
    assert centre(red) == pytest.approx((100 + 200 * right / ahead, 50), abs=0.2)
    assert red.sum() / 255 == pytest.approx(200 * 100 / ahead**2, rel=0.2)


def test_a_mark_on_the_ground_lands_where_a_pinhole_puts_it():
    colours = np.zeros((256, 256, 3))
    colours[30:34, 134:138] = 255  # x = 1, z = 4
    pose = Pose(0, 0, np.arctan2(1, 4))
    picture = render(landscape(opaque(colours)), square(RED).moved(0, -5), LENS, pose, (200, 200))
    assert centre(picture[..., 1]) == pytest.approx((100, 100 + 200 / np.hypot(1, 4)), abs=1)


def test_nearer_faces_hide_further_ones_and_backs_are_not_drawn():
    things = [
        square(RED).moved(0, 4),
        square(GREEN).moved(0, 5),
        square(99).turned(np.pi).moved(0, 3),
    ]
    assert render(DARK, join(things), LENS, Pose(0, 0), (50, 50))[25, 25].tolist() == list(RED)


def test_a_wall_that_passes_the_camera_stays_on_its_side():
    wall = face(plain(RED), (0, 3, 10), (0, 0, -20), (0, -3, 0)).moved(1, 0)
    row = render(DARK, wall, LENS, Pose(0, 0), (100, 100))[48, :, 0]
    assert row[:55].max() == 0
    assert row[65:].min() > 250
