"""Gathering what the score report shows: summaries, clips of the extremes, and their maps."""

from functools import partial

import numpy as np
import pandas as pd

from roadsight.errors import InputError
from roadsight.inspection.occlusion.cuboids import even_grid
from roadsight.inspection.occlusion.explanation import explain_window
from roadsight.load.archive.drives import DriveRecording, files_during
from roadsight.load.archive.run import ScoredArchive
from roadsight.load.archive.worker import Worker
from roadsight.load.scoring import HIGH_PERCENTILE
from roadsight.load.summary import demanding_places, extreme_moments
from roadsight.parallel import ordered_map
from roadsight.progress import tracked
from roadsight.reports.heat import colour_limit, overlay
from roadsight.reports.media import jpeg_uri, video_uri
from roadsight.reports.score import Moment, score_report

_MOMENTS = 3
_CLIP_SIDE = 480
_CLIP_RATE = 10
_WINDOWS_A_MAP = 200
_video_uri = partial(video_uri, frame_rate=_CLIP_RATE, crf=25)


def build_report(
    archive: ScoredArchive, drives: pd.DataFrame, worker: Worker, *, synthetic: bool
) -> bytes:
    scores, model = archive.scores, worker.model
    highest, lowest = extreme_moments(scores, _MOMENTS)
    # A map costs as much as 27 windows, so short drives get only their peak mapped.
    mapped = highest.index[: 1 + len(scores) // _WINDOWS_A_MAP]

    def moment(label: int) -> Moment | None:
        row = scores.loc[label]
        try:
            files = files_during(archive.drives[row["video"]], row["start_s"], row["end_s"])
            recording = DriveRecording(files, worker.open)
            return _moment(row, recording, worker, with_map=label in mapped)
        except InputError:  # the file went away after it was scored
            return None

    labels = [*highest.index, *lowest.index]
    moments = list(tracked("Making the report", ordered_map(moment, labels), len(labels)))
    return score_report(
        scores,
        drives=drives,
        places=demanding_places(scores) if "latitude" in scores else None,
        highest=list(filter(None, moments[: len(highest)])),
        lowest=list(filter(None, moments[len(highest) :])),
        thumbnails=archive.thumbnails,
        problems=archive.problems(),
        card=model.card,
        rating_quantiles=model.rating_quantiles,
        high_percentile=HIGH_PERCENTILE,
        synthetic=synthetic,
    )


def _moment(row: pd.Series, recording: DriveRecording, worker: Worker, *, with_map: bool) -> Moment:
    count = round(worker.model.spec.duration_s * _CLIP_RATE)
    height, width = (
        max(2, round(side * _CLIP_SIDE / max(recording.size))) for side in recording.size
    )
    frames = recording.read(row["start_s"] + np.arange(count) / _CLIP_RATE, (height, width))[:, 0]
    map_uri = ""
    if with_map:
        result = explain_window(worker.model, recording, row["start_s"], even_grid(), exact=False)
        heat = result.resampled((count, height, width))
        map_uri = _video_uri(overlay(frames, heat, colour_limit(heat)))
    return Moment(
        **row[["video", "start_s", "load", "percentile", "status"]],
        clip_uri=_video_uri(frames),
        poster_uri=jpeg_uri(frames[count // 2], quality=70),
        map_uri=map_uri,
    )
