"""The footage of the most and least demanding windows, and their occlusion maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.occlusion.cuboids import even_grid
from roadsight.occlusion.explanation import explain_window
from roadsight.scoring.drives import DriveRecording, files_during
from roadsight.scoring.results import Results
from roadsight.scoring.summary import extreme_moments
from roadsight.scoring.worker import Worker

CLIP_RATE = 10
_MOMENTS = 3
_CLIP_SIDE = 480
_WINDOWS_A_MAP = 200


@dataclass(frozen=True)
class Moment:
    window: dict[str, Any]
    """Its row of the scores."""
    is_high: bool
    frames: Pixels
    heat: Floats | None


def read_moments(results: Results, worker: Worker) -> list[Moment]:
    highest, lowest = extreme_moments(results.windows, _MOMENTS)
    # A map costs as much as 27 windows, so short drives get only their peak mapped.
    mapped = highest.index[: 1 + len(results.windows) // _WINDOWS_A_MAP]
    count = round(worker.model.spec.duration_s * CLIP_RATE)

    def moment(label: int) -> Moment | None:
        row, heat = results.windows.loc[label].to_dict(), None
        files = files_during(results.drives[row["video"]], row["start_s"], row["end_s"])
        drive = DriveRecording(files, worker.open)
        try:
            size = drive.size_within(_CLIP_SIDE)
            frames = drive.read(row["start_s"] + np.arange(count) / CLIP_RATE, size).pixels[:, 0]
            if label in mapped:
                why = explain_window(worker.model, drive, row["start_s"], even_grid(), exact=False)
                heat = why.resampled((count, *size))
        except InputError:  # the file went away after it was scored
            return None
        return Moment(row, label in highest.index, frames, heat)

    labels = [*highest.index, *lowest.index]
    moments = tracked("Making the report", ordered_map(moment, labels), len(labels))
    return list(filter(None, moments))
