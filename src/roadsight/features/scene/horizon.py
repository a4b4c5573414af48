"""Finding the road in a frame, however the camera is tilted."""

import cv2
import numpy as np

from roadsight.core.model import GREY, Floats, Pixels
from roadsight.features.scene import layout
from roadsight.features.scene.appearance import seen_patches, token_head
from roadsight.features.scene.backbones import Backbone

HEIGHTS = np.repeat((np.arange(layout.SMALL_FRAME[0]) + 0.5), layout.SMALL_FRAME[1])
HEIGHTS /= layout.SMALL_FRAME[0]
"""Of each patch of a glance, as a share of the frame's."""


def halved(frame: Pixels) -> Pixels:
    return np.asarray(cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def glance(backbone: Backbone, small_frame: Pixels) -> Floats:
    """Shallow tokens of the whole frame, at an eighth of a view's cost."""
    return backbone(small_frame, seen_patches(small_frame), layout.GLANCE_LAYERS)[0, 1:]


def horizon(tokens: Floats) -> float:
    """Each patch votes for a height near its own. The result is a share of the frame's."""
    certainty, offset = token_head(tokens, layout.fitted_constants(), "horizon.")
    votes = np.exp(certainty - certainty.max()) * tokens.any(axis=1) + 1e-12
    return float(np.average(HEIGHTS + offset / 10, weights=votes))


def band_rows(height: float) -> range:
    """The rows of pixels that are read. They may reach outside the frame."""
    top = round(height * layout.FRAME_SIZE[0] / layout.PATCH) - layout.ROWS_ABOVE_HORIZON
    return range(top * layout.PATCH, (top + layout.BAND[0]) * layout.PATCH)


def cut_band(frames: Pixels, rows: range) -> Pixels:
    """Take those rows of (frame, height, width, 3), with grey for any that are outside."""
    band = np.full((len(frames), len(rows), *frames.shape[2:]), GREY, np.uint8)
    inside = frames[:, max(rows.start, 0) : max(rows.stop, 0)]
    band[:, max(-rows.start, 0) :][:, : inside.shape[1]] = inside
    return band
