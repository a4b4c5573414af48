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
FACES_PATH, FACES_KIND = HEAD_PATH.with_name("faces.safetensors"), "faces"
FACE_ODDS = -1.5
SIZES = np.array([0.75, 1.5, 3, 6])
"""In patches. An object's size is its height, or more for a person who is seen only in part."""
LEGIBLE_PX = 90
"""At this size a face is about 11 pixels high, and a plate's letters 5."""
_LARGEST_PATCH_PX = 45
_CLOSE_UP_SIZES, _CERTAIN = 3, 9.0


@cache
def _head(path: Path, kind: str) -> dict[str, np.ndarray]:
    return open_model_file(path, kind=kind, newest_version=1)[1]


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
    """By (size, row, column), the log odds that something at least that large is in a patch.

    Each size is twice the one before. Those past `SIZES` are reached only by faces in close-up.
    """
    grid = grid_for(*picture.shape[:2])
    tokens = tokens_of(picture, grid, int8_backbone())
    odds = np.full((len(SIZES) + _CLOSE_UP_SIZES, *grid), -_CERTAIN, np.float32)
    odds[: len(SIZES)] = token_head(tokens, _head(HEAD_PATH, HEAD_KIND)).reshape(-1, *grid)
    head = _head(FACES_PATH, FACES_KIND)
    is_face = np.einsum("pc,c->p", tokens, head["weights"]) + head["bias"] > FACE_ODDS
    _, _, boxes, _ = cv2.connectedComponentsWithStats(is_face.reshape(grid).astype(np.uint8))
    for left, top, width, height, _ in boxes[1:]:
        # A face stands for a body six times its size. The margin takes in the hair and the chin.
        sizes = len(SIZES) + int(np.log2(max(width, height)))
        rows, columns = (slice(max(a - 1, 0), a + n + 1) for a, n in ((top, height), (left, width)))
        odds[:sizes, rows, columns] = _CERTAIN
    return odds
