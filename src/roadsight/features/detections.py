"""The Detection Bank: where people and vehicles are, over a spatial pyramid and over time."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.features.detector import CLASSES, FRAME_SIZE, THRESHOLD, Detections, Detector
from roadsight.features.frames import FrameExtractor
from roadsight.features.hub import DETR

_GRIDS = (1, 2, 4)
_CELLS = [f"{n}x{n}_r{row}c{column}" for n in _GRIDS for row, column in np.ndindex(n, n)]
_STATISTICS = ("score", "count", "any")
_POOLINGS = ("mean", "max")
FEATURE_NAMES = ["_".join(name) for name in product(_POOLINGS, CLASSES, _STATISTICS, _CELLS)]


class DetectionBank(FrameExtractor):
    """252 values, named in `FEATURE_NAMES`."""

    penalty = 0.1  # the paper's

    def __init__(
        self,
        *,
        detector: str = DETR,
        threshold: float = THRESHOLD,
        frames: int = 2,
        height: int = FRAME_SIZE[0],
        width: int = FRAME_SIZE[1],
        identity: str | None = None,
        device: str = "auto",
    ) -> None:
        super().__init__(frames=frames, height=height, width=width)
        if not 0 < threshold < 1:
            raise InputError(f"the threshold is a probability between 0 and 1, not {threshold}.")
        self._detector, self._threshold = Detector(detector, device=device), threshold
        if identity not in (None, self._detector.identity):
            raise InputError(f"{detector}: the detector that this model was fitted on is not here.")

    @property
    def config(self) -> dict[str, Any]:
        return {
            "name": "detections",
            "detector": self._detector.name,
            "identity": self._detector.identity,
            "threshold": self._threshold,
            **self.sampling,
        }

    @property
    def weights(self) -> dict[str, str]:
        return {self._detector.name: self._detector.sha256}

    def names(self, count: int) -> list[str]:
        return FEATURE_NAMES

    def encode(self, kind: str, frames: Pixels) -> Floats:
        found = self._detector.detect(frames[:, 0], self._threshold)
        return np.stack([frame_statistics(detections) for detections in found])

    def pool(self, codes: Sequence[Floats]) -> Floats:
        return np.concatenate([np.mean(codes, axis=0), np.max(codes, axis=0)])


def frame_statistics(detections: Detections) -> Floats:
    """For each class and cell: the summed score, the count, and whether there is any."""
    statistics = np.zeros((len(CLASSES), len(_STATISTICS), len(_CELLS)), np.float32)
    first_cell = 0
    for side in _GRIDS:
        column, row = np.clip(detections.centres * side, 0, side - 1).astype(int).T
        cells = first_cell + row * side + column
        np.add.at(statistics[:, 0], (detections.classes, cells), detections.scores)
        np.add.at(statistics[:, 1], (detections.classes, cells), 1)
        first_cell += side**2
    statistics[:, 2] = statistics[:, 1] > 0
    return statistics.ravel()


def count_weights(weights: Floats) -> dict[str, Floats]:
    """A linear model's weights for the number of each class on the 4 x 4 grid (Figure 6).

    Those of the mean and of the maximum over frames are added.
    """
    shaped = weights.reshape(len(_POOLINGS), len(CLASSES), len(_STATISTICS), len(_CELLS))
    finest = shaped[:, :, _STATISTICS.index("count"), -16:].sum(axis=0)
    return dict(zip(CLASSES, finest.reshape(-1, 4, 4), strict=True))
