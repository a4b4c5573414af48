"""Surveyed files, and the drives that one or several of them make up."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from roadsight.core.model import InputSpec
from roadsight.recordings.base import Frame, Recording, Size
from roadsight.recordings.camera_names import camera_of, gopro_chapter, numbers_in, time_in_name_s
from roadsight.scoring.sources import SourceFile

SEAM_TOLERANCE_S = 5.0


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
    created_s: float | None = None
    unknown_speed: str = ""
    pace: float | None = None
    """Real seconds for each second that the file plays, if a set frame rate or its GPS says."""
    utc_s: float | None = None
    """Of the first frame, by GPS."""
    embedded_gps: dict[str, Any] | None = None
    """Only on the way from a worker; a drive's surveys hold none."""

    @property
    def pace_given(self) -> float:
        """The seconds of the scores for each second that the file plays."""
        return 1.0 if self.unknown_speed else self.pace or 1.0

    @property
    def named_s(self) -> float | None:
        return time_in_name_s(PurePosixPath(self.file.name).stem)

    @property
    def start_clock_s(self) -> float | None:
        """The camera's clock at the first frame. A name gives the start, and a tag may not."""
        return self.named_s or self.created_s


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
        self.created_s, self.pace = files[0].survey.created_s, files[0].survey.pace

    @property
    def size(self) -> Size:  # type: ignore[override]
        return self._open(self._files[0].survey.file).size

    @property
    def is_still(self) -> bool:
        return self._files[0].survey.is_still

    @property
    def keyframe_times_s(self) -> np.ndarray:
        return np.concatenate([np.add(file.survey.cuts_s, file.start_s) for file in self._files])

    def seen_by(self, spec: InputSpec) -> Recording:
        return DriveRecording(self._files, lambda file: self._open(file).seen_by(spec))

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
    return tuple(map(Placed, run, starts, strict=True))


def _continues(before: Survey, after: Survey) -> bool:
    if camera_of(before.file.name) != camera_of(after.file.name) or before.cut_short:
        return False
    if any(one.failure or one.is_still or one.unknown_speed for one in (before, after)):
        return False

    def meet(first_s: float, second_s: float, length_s: float = before.duration_s) -> bool:
        return second_s > first_s and abs(second_s - first_s - length_s) <= SEAM_TOLERANCE_S

    chapters = gopro_chapter(before.file.name), gopro_chapter(after.file.name)
    if chapters[0] and chapters[1] != (chapters[0][0], chapters[0][1] + 1):
        return False
    if before.named_s and after.named_s:
        return meet(before.named_s, after.named_s)
    if before.utc_s and after.utc_s and meet(before.utc_s, after.utc_s):
        return True
    if before.created_s and after.created_s:
        tags_s = before.created_s, after.created_s
        # A tag may mark the end, and newer GoPros give every chapter the tag of the first.
        same_recording = bool(chapters[0]) and tags_s[0] == tags_s[1]
        return meet(*tags_s) or meet(*tags_s, after.duration_s) or same_recording
    if before.utc_s and after.utc_s:
        return False
    counters = zip(numbers_in(before.file.name), numbers_in(after.file.name), strict=True)
    return [later - earlier for earlier, later in counters if later != earlier] == [1]
