"""The picture geometry and the fitted constants that the parts of `scene` share."""

from functools import cache
from pathlib import Path

import numpy as np

from roadsight.core.model_files import open_model_file

LAYERS = (6, 9, 12)
CHANNELS = 384
PATCH = 14
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = np.array([0.229, 0.224, 0.225], np.float32)

FRAME_SIZE = (252, 448)
# Sky, bonnet and burnt-in captions identify the camera, not the road, so they are not read.
ROAD_ROWS = slice(56, 224)
VIEW_SIZE = (ROAD_ROWS.stop - ROAD_ROWS.start, FRAME_SIZE[1])
GRID = (VIEW_SIZE[0] // PATCH, VIEW_SIZE[1] // PATCH)
COLUMN_OFFSETS = (np.arange(GRID[1]) + 0.5) / GRID[1] - 0.5
"""Each column's distance from the middle, as a share of the width."""

CONSTANTS_PATH = Path(__file__).with_name("constants.safetensors")
CONSTANTS_KIND = "scene constants"


@cache
def fitted_constants() -> dict[str, np.ndarray]:
    """The road-user head and the int8 calibration, made by the scripts in `tools/`."""
    return open_model_file(CONSTANTS_PATH, kind=CONSTANTS_KIND, newest_version=1)[1]
