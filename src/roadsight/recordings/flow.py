"""How fast the picture moves and turns, as a stand-in for GPS."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from roadsight.core.model import Floats
from roadsight.core.progress import tracked
from roadsight.recordings.base import Recording
from roadsight.recordings.pieces import map_pieces

_SIZE = (180, 320)
_PAIR_GAP_S = 0.2
_FIELD_OF_VIEW_DEGREES = 75.0
_CELL_PX = 40


class Motion(NamedTuple):
    flow: Floats
    """Picture widths a second that the scenery moves; NaN where there is nothing to follow."""
    turn_rate: Floats
    """Degrees a second, positive to the right."""


def picture_motion(recording: Recording, times_s: Floats) -> Motion:
    """Measure motion at each of some ascending times."""
    half_gap_s = max(_PAIR_GAP_S, 1 / recording.frame_rate) / 2

    def measure(middles_s: Floats) -> Iterator[Floats]:
        moments = np.maximum.accumulate(np.add.outer(middles_s, [-half_gap_s, half_gap_s]).ravel())
        frames = recording.frames_at(np.maximum(moments, 0).tolist(), _SIZE)
        for earlier, later in zip(frames, frames, strict=False):
            gap_s = later.time_s - earlier.time_s
            if gap_s > 0 and not (earlier.damaged or later.damaged):
                yield np.divide(_shift(earlier.pixels[0], later.pixels[0]), gap_s)
            else:
                yield np.full(2, np.nan)

    shifts = map_pieces(recording, times_s, measure)
    measured = np.array([*tracked(f"Measuring motion in {recording.name}", shifts, len(times_s))])
    return Motion(measured[:, 0], -measured[:, 1] * _FIELD_OF_VIEW_DEGREES)


def _shift(earlier: np.ndarray, later: np.ndarray) -> tuple[float, float]:
    """The scenery's typical and sideways displacement, in picture widths."""
    height, width = _SIZE
    # The bonnet and a printed clock never move.
    rows = slice(height // 10, height * 4 // 5)
    first, second = (cv2.cvtColor(image[rows], cv2.COLOR_RGB2GRAY) for image in (earlier, later))
    corners = cv2.goodFeaturesToTrack(first, 150, 0.005, 10)
    if corners is None or first.std() < 2:
        return np.nan, np.nan
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, corners, corners.copy(), winSize=(11, 11)
    )
    kept = found.ravel() == 1
    if kept.sum() < 8:
        return np.nan, np.nan
    places, shifts = corners[kept, 0], (moved - corners)[kept, 0] / width
    # One vote for each cell, so that a passing bus with many corners does not outvote the street.
    cells = (places // _CELL_PX) @ [1, width]
    votes = [np.median(np.hypot(*shifts[cells == cell].T)) for cell in np.unique(cells)]
    ahead = abs(places[:, 0] - width / 2) < width / 4
    sideways = np.median(shifts[ahead, 0]) if ahead.sum() >= 5 else 0.0
    # Sky and distant things hardly move at any speed, so look above the median.
    return float(np.quantile(votes, 0.7)), float(sideways)
