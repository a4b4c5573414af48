"""Extractors that look at single frames."""

from collections.abc import Sequence

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec
from roadsight.features.base import Extractor, Part

_WINDOW_S = 2.0
_MOST_FRAMES = 120
_SIDES = range(16, 2161)


class FrameExtractor(Extractor):
    """Reads `frames` evenly spread frames of a window, and by default averages their codes.

    A subclass gives `config` and `encode`, whose batches hold one frame each.

    Args:
        frames: how many to read of each window.
        height, width: the size that they are stretched to.
    """

    def __init__(self, *, frames: int, height: int, width: int) -> None:
        if frames not in range(1, _MOST_FRAMES + 1):
            raise InputError(f"frames must be from 1 to {_MOST_FRAMES}, not {frames}.")
        if height not in _SIDES or width not in _SIDES:
            raise InputError(f"a side must be {_SIDES[0]} to {_SIDES[-1]}, not {height} x {width}.")
        times_s = tuple((index + 0.5) * _WINDOW_S / frames for index in range(frames))
        self.spec = InputSpec(times_s=times_s, duration_s=_WINDOW_S, height=height, width=width)
        self.parts = tuple(Part("frame", (index,)) for index in range(frames))

    @property
    def sampling(self) -> dict[str, int]:
        """The constructor's arguments, for a subclass's `config`."""
        return {"frames": len(self.parts), "height": self.spec.height, "width": self.spec.width}

    def pool(self, codes: Sequence[Floats]) -> Floats:
        return np.mean(codes, axis=0)
