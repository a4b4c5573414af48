"""Spotting pictures that show no road, so that they get no load."""

import cv2
import numpy as np

from roadsight.model import Pixels

_SIZE = (112, 48)
_DARKEST_LIGHT = 24
_LEAST_DETAIL = 1.5


def picture_fault(pixels: Pixels) -> str | None:
    """Return `black`, `blocked` or None."""
    # Cameras burn captions into the top and bottom, even with the lens covered.
    margin = len(pixels) // 6
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[margin:-margin]), cv2.COLOR_RGB2GRAY)
    # Shrinking averages sensor noise away, but leaves a distant lamp or lane marking.
    small = cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    if small.max() < _DARKEST_LIGHT:
        return "black"
    detail = np.abs(small - cv2.GaussianBlur(small, (0, 0), 1, borderType=cv2.BORDER_REPLICATE))
    return "blocked" if np.quantile(detail[2:-2, 2:-2], 0.995) < _LEAST_DETAIL else None
