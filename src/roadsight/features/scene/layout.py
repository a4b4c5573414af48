"""The picture geometry and the fitted constants that the parts of `scene` share."""

from functools import cache
from pathlib import Path

import numpy as np

from roadsight.core.model_files import open_model_file

LAYERS = (6, 9, 12)
GLANCE_LAYERS = (4,)
CHANNELS = 384
PATCH = 14
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = np.array([0.229, 0.224, 0.225], np.float32)

FRAME_SIZE = (252, 448)
# Rows and columns of patches. Sky, bonnet and captions tell of the camera, not of the road.
BAND = (10, 32)
ROWS_ABOVE_HORIZON = 4
SMALL_BAND, FIXED_BAND = (5, 16), (12, 32)
SMALL_FRAME, WHOLE_FRAME, UPRIGHT_FRAME = (9, 16), (14, 24), (22, 17)
GRIDS = (BAND, SMALL_BAND, FIXED_BAND, SMALL_FRAME, WHOLE_FRAME, UPRIGHT_FRAME)

COLUMN_OFFSETS = (np.arange(BAND[1]) + 0.5) / BAND[1] - 0.5
"""Each column's distance from the middle, as a share of the width."""
ACROSS = COLUMN_OFFSETS * BAND[1]
BELOW = np.arange(BAND[0])[:, None] + 0.5 - ROWS_ABOVE_HORIZON
"""How many patches each column is right of the middle, and each row below the horizon."""

CONSTANTS_PATH = Path(__file__).with_name("constants.safetensors")
CONSTANTS_KIND = "scene constants"


@cache
def fitted_constants() -> dict[str, np.ndarray]:
    """Small heads on the tokens, and the int8 calibration, made by the scripts in `tools/`."""
    return open_model_file(CONSTANTS_PATH, kind=CONSTANTS_KIND, newest_version=1)[1]


def grid_of(view: np.ndarray) -> tuple[int, int]:
    return view.shape[-3] // PATCH, view.shape[-2] // PATCH
