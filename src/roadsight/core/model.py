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
    """What a model reads of a window.

    Args:
        times_s: ascending moments, counted from the window's start.
        duration_s: the window's length.
        height, width, cameras: the size of each picture, and 1 or 2 cameras.
        framed: whether pictures lose their black bars and keep their shape, or are stretched.
    """

    times_s: tuple[float, ...]
    duration_s: float
    height: int
    width: int
    cameras: int = 1
    framed: bool = False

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
        """Return each output by name, as (batch,) or (batch, steps).

        Args:
            windows: RGB bytes, as (batch, time, camera, height, width, 3), that follow `spec`.
        """
        ...
