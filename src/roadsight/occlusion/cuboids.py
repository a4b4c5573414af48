"""The grey cuboid, and the grid of places where it is put."""

from dataclasses import dataclass

import numpy as np

from roadsight.core.defaults import PAPER_BOX, PAPER_GRID
from roadsight.core.errors import InputError
from roadsight.core.model import GREY, Floats, InputSpec, Pixels

PAPER_CLIP = (640, 512, 60)
"""Width, height and frames. A box is given in these units and scaled to the model's window."""
MOST_POSITIONS = 200_000

Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Cuboid:
    frames: tuple[int, ...]
    rows: slice
    columns: slice

    def hide(self, window: Pixels) -> Pixels:
        """Return a copy of (time, ..., height, width, 3) with the cuboid painted over."""
        hidden = window.copy()
        hidden[list(self.frames), ..., self.rows, self.columns, :] = GREY
        return hidden


@dataclass(frozen=True)
class Grid:
    """The cuboid's centres and its size on each axis, as shares of the window."""

    times: Floats
    rows: Floats
    columns: Floats
    box: tuple[float, float, float]

    @property
    def shape(self) -> Triple:
        return len(self.times), len(self.rows), len(self.columns)

    def frame_sets(self, spec: InputSpec) -> list[tuple[int, ...]]:
        """For each time, which of the frames that the model reads are inside the cuboid."""
        # Half open, and nudged off exact ties, so that 15 frames long covers 15 frames.
        offsets = np.array(spec.times_s) / spec.duration_s - self.times[:, None] + 1e-9
        inside = (offsets >= -self.box[0] / 2) & (offsets < self.box[0] / 2)
        return [tuple(np.flatnonzero(row).tolist()) for row in inside]

    def rectangles(self, spec: InputSpec) -> list[tuple[slice, slice]]:
        """The rows and columns at each place, row by row."""
        return [
            (_span(row, self.box[1], spec.height), _span(column, self.box[2], spec.width))
            for row in self.rows
            for column in self.columns
        ]


def even_grid(counts: Triple = PAPER_GRID, box: Triple = PAPER_BOX) -> Grid:
    """Both are given as across, down and in time."""
    if len(counts) != 3 or min(counts) < 1 or np.prod(counts, dtype=float) > MOST_POSITIONS:
        raise InputError(
            f"the grid {_spelt(counts)} must be from 1x1x1 to {MOST_POSITIONS:,} positions in all."
        )
    if len(box) != 3 or not all(
        1 <= side <= most for side, most in zip(box, PAPER_CLIP, strict=True)
    ):
        raise InputError(f"the box {_spelt(box)} must be from 1x1x1 to {_spelt(PAPER_CLIP)}.")
    columns, rows, times = map(cell_centres, counts)
    width, height, length = (side / most for side, most in zip(box, PAPER_CLIP, strict=True))
    return Grid(times, rows, columns, (length, height, width))


def cell_centres(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def interpolate(
    effects: Floats, grid: Grid, times: Floats, rows: Floats, columns: Floats
) -> Floats:
    """Resample (time, row, column) values on a grid linearly, holding them past its edges."""
    values = effects.astype(np.float32)
    for known, wanted in ((grid.times, times), (grid.rows, rows), (grid.columns, columns)):
        weights = np.array([np.interp(wanted, known, unit) for unit in np.eye(len(known))])
        values = np.tensordot(values, weights.astype(np.float32), axes=(0, 0))
    return values


def _span(centre: float, length: float, pixels: int) -> slice:
    size = max(1, round(length * pixels))
    start = round(centre * pixels - size / 2)
    return slice(max(start, 0), max(min(start + size, pixels), 0))


def _spelt(numbers: tuple[int, ...]) -> str:
    return "x".join(map(str, numbers))
