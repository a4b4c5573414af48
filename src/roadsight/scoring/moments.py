"""The footage that a report shows. Every picture in it is read by `read_footage`."""

import base64
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.occlusion.cuboids import even_grid
from roadsight.occlusion.explanation import explain_window
from roadsight.privacy.blur import blurred_clip, blurred_still
from roadsight.recordings.base import Recording
from roadsight.scoring.drives import DriveRecording, files_during
from roadsight.scoring.pieces import THUMBNAIL_WITHIN_S
from roadsight.scoring.results import Results, Thumbnail
from roadsight.scoring.worker import Worker, thumbnail

CLIP_RATE = 10
_CLIP_SIDE = 480
# Each place of a map costs a window, so short drives get one coarse map, and long ones finer maps.
_WINDOWS_A_MAP = 300
_COARSE = even_grid((5, 2, 1), (160, 190, 60))
_FINE = even_grid((9, 3, 1), (150, 150, 60))
_Reader = Callable[[int, Recording, float], None]


@dataclass(frozen=True)
class Footage:
    """Windows are named by their labels in the scores."""

    clips: dict[int, Pixels]
    """Of the most demanding moments."""
    heat: dict[int, Floats]
    """For some of those, an occlusion map the size of a frame."""
    thumbnails: dict[str, list[Thumbnail]]
    """By drive, for timelines, places and the least demanding moments."""

    def thumbnail_of(self, video: str, start_s: float) -> str | None:
        """The window's own picture, and never another moment's."""
        near = self.thumbnails.get(video, [])
        at = bisect_left(near, start_s - THUMBNAIL_WITHIN_S, key=lambda one: one.start_s)
        after = bisect_left(near, start_s + THUMBNAIL_WITHIN_S, key=lambda one: one.start_s)
        own = min(near[at:after], key=lambda one: abs(one.start_s - start_s), default=None)
        return own.jpeg if own else None


def read_footage(results: Results, worker: Worker, *, blur: bool) -> Footage:
    windows, (highest, lowest) = results.windows, results.extremes
    footage = Footage({}, {}, defaultdict(list))
    for one in results.thumbnails:
        footage.thumbnails[one.video].append(one)

    def clip(label: int, drive: Recording, start_s: float) -> None:
        count = 1 if results.drives[windows["video"][label]][0].survey.is_still else frame_count
        times_s = start_s + np.arange(count) / CLIP_RATE
        frames = drive.read(times_s, drive.size_within(_CLIP_SIDE)).pixels[:, 0]
        footage.clips[label] = blurred_clip(frames, CLIP_RATE) if blur else frames

    def heat(label: int, drive: Recording, start_s: float) -> None:
        grid = _COARSE if len(windows) < _WINDOWS_A_MAP else _FINE
        why = explain_window(worker.model, drive, start_s, grid, exact=False)
        footage.heat[label] = why.resampled((1, *drive.size_within(_CLIP_SIDE)))[0]

    def small(label: int, drive: Recording, start_s: float) -> None:
        picture = drive.read([start_s], drive.size_within(_CLIP_SIDE)).pixels[0, 0]
        one = Thumbnail(windows["video"][label], start_s, thumbnail(picture, drive.size))
        insort(footage.thumbnails[one.video], one)

    def run(task: tuple[_Reader, int]) -> None:
        read, label = task
        video, start_s, end_s = windows.loc[label, ["video", "start_s", "end_s"]]
        files = files_during(results.drives[video], start_s, end_s)
        with suppress(InputError):  # the file went away after it was scored
            read(label, DriveRecording(files, worker.open), start_s)

    frame_count = round(worker.model.spec.duration_s * CLIP_RATE)
    named = windows.loc[[*lowest.index, *results.places.get("peak", [])]]
    tasks: list[tuple[_Reader, int]] = [
        *((heat, label) for label in highest.index[: 1 + len(windows) // _WINDOWS_A_MAP]),
        *((clip, label) for label in highest.index),
        *(
            (small, row.Index)
            for row in named.itertuples()
            if not footage.thumbnail_of(row.video, row.start_s)
        ),
    ]
    list(tracked("Making the report", ordered_map(run, tasks), len(tasks)))
    if blur:
        _blur_thumbnails(footage.thumbnails)
    return footage


def _blur_thumbnails(thumbnails: dict[str, list[Thumbnail]]) -> None:
    def safe(one: Thumbnail) -> Thumbnail:
        data = np.frombuffer(base64.b64decode(one.jpeg), np.uint8)
        picture = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
        capped = blurred_still(picture)
        return one if capped is picture else one._replace(jpeg=thumbnail(capped, picture.shape[:2]))

    for own in thumbnails.values():
        own[:] = ordered_map(safe, own)
