"""An extractor splits a window into parts, encodes each part alone, and pools the codes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.core.storage import json_digest


@dataclass(frozen=True)
class Part:
    """A piece of a window whose code depends only on its kind and its frames."""

    kind: str
    frames: tuple[int, ...]
    """Positions in the extractor's `spec.times_s`."""
    cost: float = 1.0
    """The time it takes to encode, relative to the extractor's other parts."""


@dataclass(frozen=True)
class Block:
    """A run of features of one nature. Ridge regression learns how far to trust each block."""

    name: str
    size: int
    gated: bool = False
    """Whether its effect may change with the extractor's `gate` feature."""
    trust: float = 1.0
    """Below 1 for features that fit the training cameras better than they fit others."""
    drives_to_trust: int = 1
    """With fewer drives to learn from, the trust falls in proportion."""
    columns: Sequence[str] = ()
    """What each feature holds."""


class Extractor(ABC):
    """Turns a window of one camera's video into a vector."""

    spec: InputSpec
    parts: tuple[Part, ...]
    rows_read: slice = slice(None)
    """The rows of a frame that can affect a code."""
    blocks: tuple[Block, ...] = ()
    gate: int | None = None
    penalty: float | str = "auto"
    """Ridge's, unless the user gives one."""
    on_one_scale: bool = False
    """Whether the features share a scale, so that an SVR takes them as they are."""
    precision: str = "float32"
    workers: int | None = 1
    """How many threads should encode at once: one if it spreads over the cores by itself."""

    @property
    @abstractmethod
    def config(self) -> dict[str, Any]:
        """JSON with a `name` and all that decides the features. It keys the cache."""

    @abstractmethod
    def encode(self, kind: str, frames: Pixels) -> Floats:
        """Return a code for each part of a batch.

        Args:
            kind: the parts' kind.
            frames: RGB bytes, as (batch, frame, height, width, 3).
        """

    @abstractmethod
    def pool(self, codes: Sequence[Floats]) -> Floats:
        """Return one window's feature vector.

        Args:
            codes: the window's codes, in the order of `parts`.
        """

    @property
    def weights(self) -> dict[str, str]:
        """The SHA-256 of each pretrained network that the features rest on."""
        return {}

    @property
    def identity(self) -> str:
        """Changes whenever the features could."""
        return json_digest([self.config, self.precision, self.weights])

    def names(self, count: int) -> list[str]:
        """Return a column name for each feature.

        Args:
            count: how many features there are.
        """
        names = [
            f"{block.name}_{column}"
            for block in self.blocks
            for column in block.columns or range(block.size)
        ]
        return names or [f"f{at}" for at in range(count)]

    def for_photos(self) -> Extractor:
        """The extractor for a window made of one photo, which stands for a scene driven through."""
        return self

    def main_rows(self, window: Pixels) -> range:
        """The rows of this window that are worth a fast map's time.

        Args:
            window: RGB bytes, as (time, height, width, 3).
        """
        return range(self.spec.height)[self.rows_read]

    def encoder_near(self, kind: str, frames: Pixels) -> Callable[[Pixels], Floats]:
        """Return `encode` for parts that differ from `frames` in a small region.

        Args:
            kind, frames: a part's kind, and its unchanged frames.
        """
        return partial(self.encode, kind)

    def extract(self, window: Pixels) -> Floats:
        """Return one window's feature vector.

        Args:
            window: RGB bytes, as (time, height, width, 3).
        """
        return self.pool(self.encode_parts([(part, window) for part in self.parts]))

    def encode_parts(self, work: Sequence[tuple[Part, Pixels]]) -> list[Floats]:
        """Return the code of each part of its window, encoding each kind as one batch.

        Args:
            work: each part, with the window that it belongs to.
        """
        codes: dict[int, Floats] = {}
        for kind in dict.fromkeys(part.kind for part, _ in work):
            chosen = {at: pair for at, pair in enumerate(work) if pair[0].kind == kind}
            batch = np.stack([window[list(part.frames)] for part, window in chosen.values()])
            codes.update(zip(chosen, self.encode(kind, batch), strict=True))
        return [codes[at] for at in range(len(work))]
