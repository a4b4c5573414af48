"""The fast map's grid: as fine as a fixed budget of computation allows."""

from dataclasses import replace

import numpy as np

from roadsight.core.model import Pixels, VideoModel
from roadsight.occlusion.cuboids import Grid, cell_centres
from roadsight.occlusion.effects import PooledModel

_BUDGET_IN_WINDOWS = 27
_FEWEST_PLACES = 8


def coarse_grid(model: VideoModel, window: Pixels, exact: Grid) -> Grid:
    """Thin `exact` until its cost fits the budget, keeping its times if they come cheaply."""
    grid = exact
    if _BUDGET_IN_WINDOWS / _cost_a_place(model, grid) < _FEWEST_PLACES:
        # Hiding all frames at once gives up time, and leaves the budget for space.
        grid = replace(exact, times=np.array([0.5]), box=(2.0, *exact.box[1:]))
    places = int(_BUDGET_IN_WINDOWS / _cost_a_place(model, grid))

    read = range(model.spec.height)
    if isinstance(model, PooledModel):
        read = model.extractor.main_rows(window[:, 0])
    top, bottom = read.start / model.spec.height, read.stop / model.spec.height
    _, box_height, box_width = grid.box
    tallness = (bottom - top) / box_height * box_width
    row_count = min(int(np.ceil((places * tallness) ** 0.5)), len(exact.rows))
    rows = top + cell_centres(row_count) * (bottom - top)
    # Places that miss the rows read cost nothing, and pin the map to zero there.
    margin = box_height / 2 + 1 / model.spec.height
    rows = np.r_[[top - margin] * (top > 0), rows, [bottom + margin] * (bottom < 1)]
    columns = cell_centres(min(max(1, places // row_count), len(exact.columns)))
    return replace(grid, rows=rows, columns=columns)


def _cost_a_place(model: VideoModel, grid: Grid) -> float:
    """How many windows' worth of work all the times at one place take."""
    frame_sets = {frames for frames in grid.frame_sets(model.spec) if frames}
    if not isinstance(model, PooledModel):
        return max(len(frame_sets), 1)
    extractor = model.extractor
    spent = sum(
        part.cost
        * len({frozenset(part.frames) & set(frames) for frames in frame_sets} - {frozenset()})
        for part in extractor.parts
    )
    return max(spent / sum(part.cost for part in extractor.parts), 1)
