"""Optical flow between two views, summarised for each of the backbone's patches."""

from typing import NamedTuple

import cv2
import numpy as np

from roadsight.core.model import Floats, Pixels
from roadsight.features.scene.layout import grid_of

CELL = 7
_HALF_TRUSTED_GRADIENT = 3.0


class MotionMaps(NamedTuple):
    """Each is (..., row, column). Distances are in pixels of a picture 224 wide."""

    trust: Floats
    """From 0 where the picture is too smooth to track, to 1."""
    across: Floats
    down: Floats
    unexplained: Floats
    """The change in grey level that the flow does not account for."""
    gradient: Floats
    brightness: Floats


def motion_maps(before: Pixels, after: Pixels) -> Floats:
    """Return the fields of `MotionMaps`, stacked."""
    first, second = _grey(before), _grey(after)
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    tracker.setFinestScale(0)
    tracker.setVariationalRefinementIterations(0)
    flow = tracker.calc(first, second, None)  # type: ignore[call-overload]

    grey = first.astype(np.float32)
    # `cv2.magnitude` rounds by where its arrays lie in memory, so two runs would differ.
    gradient = np.sqrt(cv2.Sobel(grey, -1, 1, 0) ** 2 + cv2.Sobel(grey, -1, 0, 1) ** 2) / 8
    trust = gradient**2 / (gradient**2 + _HALF_TRUSTED_GRADIENT**2)
    sources = np.indices(first.shape, np.float32)[::-1].transpose(1, 2, 0) + flow
    returned = cv2.remap(
        second, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    unexplained = np.abs(returned - grey)
    fields = [trust, trust * flow[..., 0], trust * flow[..., 1], unexplained, gradient, grey]
    maps = _by_patch(fields, before)
    maps[1:3] /= maps[0] + 0.01
    return maps


def stillness_maps(before: Pixels, after: Pixels) -> Floats:
    """Return how far each patch's detail stayed in place, up to 1, and how much detail it has."""
    first, second = (_grey(view).astype(np.float32) for view in (before, after))
    first, second = (grey - cv2.GaussianBlur(grey, (0, 0), 2) for grey in (first, second))
    shared, energy = _by_patch([first * second, (first**2 + second**2) / 2], before)
    return np.stack([shared / (energy + 0.3), energy / (energy + 4)])


def _by_patch(fields: list[np.ndarray], view: Pixels) -> np.ndarray:
    size = grid_of(view)[::-1]
    return np.stack([cv2.resize(field, size, interpolation=cv2.INTER_AREA) for field in fields])


def _grey(view: Pixels) -> np.ndarray:
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Blurring makes sharp and heavily compressed footage look alike.
    return cv2.GaussianBlur(small, (0, 0), 0.7)
