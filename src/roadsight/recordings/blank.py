"""Spotting pictures that show no road."""

import cv2
import numpy as np

from roadsight.core.model import Pixels

_SIZE = (112, 48)
_DARKEST_LIGHT = 24
_LEAST_DETAIL = 1.5


def picture_fault(pixels: Pixels) -> str | None:
    """Return `black`, `blocked` or None."""
    small = _shrunk(pixels).astype(np.float32)
    if _is_unlit(small):
        return "black"
    detail = np.abs(small - cv2.GaussianBlur(small, (0, 0), 1, borderType=cv2.BORDER_REPLICATE))
    return "blocked" if np.quantile(detail[2:-2, 2:-2], 0.995) < _LEAST_DETAIL else None


def is_black(pixels: Pixels) -> bool:
    return _is_unlit(_shrunk(pixels))


def _is_unlit(small: np.ndarray) -> bool:
    return bool(small.max() < _DARKEST_LIGHT)


def _shrunk(pixels: Pixels) -> np.ndarray:
    # Cameras burn captions into the top and bottom, even with the lens covered.
    margin = len(pixels) // 6
    middle = np.ascontiguousarray(pixels[margin : len(pixels) - margin])
    # Shrinking averages sensor noise away, but leaves a distant lamp or lane marking.
    return cv2.resize(cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY), _SIZE, interpolation=cv2.INTER_AREA)
