"""Finding the people and vehicles that are near enough for a face or a plate to be read."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from roadsight.core.model import Floats, Pixels
from roadsight.core.model_files import open_model_file
from roadsight.features.scene import layout
from roadsight.features.scene.appearance import token_head
from roadsight.features.scene.backbones import Backbone, int8_backbone

HEAD_PATH, HEAD_KIND = Path(__file__).with_name("near_objects.safetensors"), "near objects"
SIZES = np.array([0.75, 1.5, 3, 6])
"""In patches. An object's size is its height, or more for a person who is seen only in part."""
LEGIBLE_PX = 90
"""At this size a face is about 11 pixels high, and a plate's letters 5."""
_LARGEST_PATCH_PX = 45


@cache
def _head() -> dict[str, np.ndarray]:
    return open_model_file(HEAD_PATH, kind=HEAD_KIND, newest_version=1)[1]


def grid_for(height: int, width: int) -> tuple[int, int]:
    """The cheapest grid in which a legible object spans two patches, or else the finest."""
    if height > 0.8 * width:
        return layout.UPRIGHT_FRAME
    is_small = max(np.divide((height, width), layout.SMALL_FRAME)) <= _LARGEST_PATCH_PX
    return layout.SMALL_FRAME if is_small else layout.WHOLE_FRAME


def tokens_of(picture: Pixels, grid: tuple[int, int], backbone: Backbone) -> Floats:
    size = grid[1] * layout.PATCH, grid[0] * layout.PATCH
    return backbone(np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA)))[-1, 1:]


def near_objects(picture: Pixels) -> Floats:
    """By (size, row, column), the log odds that something at least that large is in a patch."""
    grid = grid_for(*picture.shape[:2])
    return token_head(tokens_of(picture, grid, int8_backbone()), _head()).reshape(-1, *grid)
