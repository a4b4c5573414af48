"""An extractor splits a window into parts, encodes each part alone, and pools the codes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roadsight.model import Floats, InputSpec, Pixels


@dataclass(frozen=True)
class Part:
    """A piece of a window whose code depends only on its kind and its frames."""

    kind: str
    frames: tuple[int, ...]
    """Positions in the extractor's `spec.times_s`."""


class Extractor(ABC):
    """Turns a window of one camera's video into a vector."""

    spec: InputSpec
    parts: tuple[Part, ...]

    @property
    @abstractmethod
    def config(self) -> dict[str, Any]:
        """JSON with a `name` and all that decides the features. It keys the cache."""

    @abstractmethod
    def encode(self, kind: str, frames: Pixels) -> Floats:
        """Map a batch of parts of one kind, (batch, frame, height, width, 3), to their codes."""

    @abstractmethod
    def pool(self, codes: Sequence[Floats]) -> Floats:
        """Map one window's codes, in the order of `parts`, to its feature vector."""

    def extract(self, window: Pixels) -> Floats:
        """Map one window, (time, height, width, 3), to its feature vector."""
        codes: dict[Part, Floats] = {}
        for kind in dict.fromkeys(part.kind for part in self.parts):
            parts = [part for part in self.parts if part.kind == kind]
            batch = np.stack([window[list(part.frames)] for part in parts])
            codes.update(zip(parts, self.encode(kind, batch), strict=True))
        return self.pool([codes[part] for part in self.parts])
