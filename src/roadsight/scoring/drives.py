"""Surveyed files, and the drives that one or several of them make up."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from roadsight.recordings.base import Frame, Recording, Size
from roadsight.recordings.camera_names import camera_of, numbers_in, time_in_name_s
from roadsight.scoring.sources import SourceFile

_SEAM_TOLERANCE_S = 5.0


@dataclass(frozen=True)
class Survey:
    """What one pass over a file's packets found. An unreadable file has only a `failure`."""

    file: SourceFile
    failure: str = ""
    duration_s: float = 0.0
    frame_rate: float = 0.0
    cuts_s: tuple[float, ...] = ()
    """Keyframes at which to split the work, the first at zero."""
    is_still: bool = False
    cut_short: bool = False


@dataclass(frozen=True)
class Placed:
    """A file, and when it starts in its drive."""

    survey: Survey
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.survey.duration_s


Drive = tuple[Placed, ...]


class DriveRecording(Recording):
    """Some or all of a drive's files as one recording. Each is opened when first read."""

    def __init__(self, files: Drive, open_file: Callable[[SourceFile], Recording]) -> None:
        self._files, self._open = files, open_file
        self.name = files[0].survey.file.name
        self.duration_s, self.frame_rate = files[-1].end_s, files[0].survey.frame_rate

    @property
    def size(self) -> Size:  # type: ignore[override]
        return self._open(self._files[0].survey.file).size

    @property
    def keyframe_times_s(self) -> np.ndarray:
        return np.concatenate([np.add(file.survey.cuts_s, file.start_s) for file in self._files])

    def is_intact(self, start_s: float, end_s: float) -> bool:
        return all(
            self._open(file.survey.file).is_intact(start_s - file.start_s, end_s - file.start_s)
            and not (file.survey.cut_short and end_s > file.end_s - 0.101)
            for file in files_during(self._files, start_s, end_s)
        )

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        for file, video, own_s in self._shares(times_s):
            for frame in video.frames_at(own_s, size or self.size):
                yield Frame(frame.time_s + file.start_s, frame.pixels, frame.damaged)

    def for_encoder(
        self, times_s: Iterable[float], size: Size
    ) -> Iterator[tuple[float, Any, bool]]:
        for file, video, own_s in self._shares(times_s):
            for time_s, picture, damaged in video.for_encoder(own_s, size):
                yield time_s + file.start_s, picture, damaged

    def _shares(self, times_s: Iterable[float]) -> Iterator[tuple[Placed, Recording, np.ndarray]]:
        """Each file that some of the times fall in, and those times on its own clock."""
        times = np.fromiter(times_s, float)
        seams = [file.start_s - 0.5 / self.frame_rate for file in self._files[1:]]
        shares = np.split(times, np.searchsorted(times, seams))
        for file, share in zip(self._files, shares, strict=True):
            if len(share):
                yield file, self._open(file.survey.file), share - file.start_s


def files_during(drive: Drive, start_s: float, end_s: float) -> Drive:
    return tuple(file for file in drive if file.start_s < end_s and file.end_s > start_s)


def group_drives(surveys: Iterable[Survey], *, join: bool) -> Iterator[Drive]:
    """With `join`, a file continues the one before it unless something shows a break."""
    run: list[Survey] = []
    for survey in surveys:
        if run and not _continues(run[-1], survey):
            yield _place(run)
            run = []
        run.append(survey)
        if not join:
            yield _place([run.pop()])
    if run:
        yield _place(run)


def _place(run: list[Survey]) -> Drive:
    starts = accumulate((survey.duration_s for survey in run[:-1]), initial=0.0)
    return tuple(map(Placed, run, starts))


def _continues(before: Survey, after: Survey) -> bool:
    if camera_of(before.file.name) != camera_of(after.file.name) or before.cut_short:
        return False
    if any(survey.failure or survey.is_still for survey in (before, after)):
        return False
    stems = [PurePosixPath(survey.file.name).stem for survey in (before, after)]
    first_s, second_s = map(time_in_name_s, stems)
    if first_s and second_s:
        return abs(second_s - first_s - before.duration_s) <= _SEAM_TOLERANCE_S
    counters = zip(*map(numbers_in, stems), strict=True)
    return [later - earlier for earlier, later in counters if later != earlier] == [1]
