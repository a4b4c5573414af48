"""Drawing an occlusion map over its video. Blue to orange reads in every kind of colour vision."""

import cv2
import numpy as np

from roadsight.core.model import Floats, Pixels

BLUE, WHITE, ORANGE = (33, 102, 220), (255, 255, 255), (255, 128, 0)
_MOST_OPACITY = 0.75


def colour_limit(heat: Floats) -> float:
    return float(np.abs(heat).max()) or 1.0


def overlay(frames: Pixels, heat: Floats, limit: float) -> Pixels:
    """Tint (time, height, width, 3) by a map. The picture turns grey, so colour is the map."""
    tinted = np.empty_like(frames)
    for frame, values, target in zip(frames, heat, tinted, strict=True):
        grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        colour = np.array([BLUE, ORANGE], np.uint8)[(values > 0).astype(np.uint8)]
        opacity = (np.minimum(np.abs(values) / limit, 1) * _MOST_OPACITY).astype(np.float32)
        target[:] = cv2.blendLinear(colour, grey, opacity, 1 - opacity)
    return tinted


def with_legend(frames: Pixels, limit: float, caption: str) -> Pixels:
    """Add a bar below the frames with the colour scale and a caption, enlarging small video."""
    width = max(frames.shape[2], 480)
    height = round(frames.shape[1] * width / frames.shape[2])
    bar = np.full((44, width, 3), 255, np.uint8)
    ramp = np.tile(np.linspace(-limit, limit, width - 160), (1, 12, 1))
    bar[6:18, 80:-80] = overlay(np.full((*ramp.shape, 3), 200, np.uint8), ramp, limit)[0]
    labels = {f"{-limit:+.2g}": (20, 17), f"{limit:+.2g}": (width - 72, 17), caption: (8, 36)}
    for text, corner in labels.items():
        cv2.putText(bar, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.42, (0, 0, 0), 1, cv2.LINE_AA)
    return np.stack([np.vstack([cv2.resize(frame, (width, height)), bar]) for frame in frames])
