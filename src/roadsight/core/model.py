"""The one interface that load models, driving networks and users' own models share."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""RGB, with height, width and colour as the last three axes."""

Floats = NDArray[np.floating]

GREY = 128
"""The level that stands for a hidden region."""


@dataclass(frozen=True, kw_only=True)
class InputSpec:
    """What a model reads of a window that lasts `duration_s`."""

    times_s: tuple[float, ...]
    """Ascending moments, counted from the window's start."""
    duration_s: float
    height: int
    width: int
    cameras: int = 1
    framed: bool = False
    """Whether pictures lose their black bars and keep their shape, or are stretched to fit."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


@runtime_checkable
class VideoModel(Protocol):
    """Maps windows of video to named outputs."""

    @property
    def spec(self) -> InputSpec: ...

    @property
    def outputs(self) -> tuple[str, ...]: ...

    def predict(self, windows: Pixels) -> dict[str, Floats]:
        """Map (batch, time, camera, height, width, 3) to (batch,) or (batch, steps) an output."""
        ...
