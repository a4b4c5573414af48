"""One or two videos with a table of `time_s,steer,throttle`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse, product
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError, name_some, warn
from roadsight.recordings.base import UNKNOWN_SPEEDS, Frame, Recording, Signal, Size
from roadsight.recordings.find import VIDEO_SUFFIXES, files_in
from roadsight.recordings.logs.log import GAP_PERIODS, warn_skipped
from roadsight.recordings.video import Video
from roadsight.tables.reader import read_table
from roadsight.tables.rows import WORKBOOK_SUFFIXES

TABLE_SUFFIXES = {".csv", ".tsv", *WORKBOOK_SUFFIXES}
_ALIASES = {
    "time_s": ["time", "seconds"],
    "steer": ["steering", "steering_angle"],
    "throttle": ["motor"],
}
_ONE_DRIVE = "Give each drive a table"
Stretches = list[tuple[float, float]]


class VideoLog(Recording):
    """Only the times that the table and every video cover are in `stretches`."""

    def __init__(
        self, videos: list[Path], table: Path | None, frame_rate: float | None = None
    ) -> None:
        self._videos = [Video(video, frame_rate) for video in videos]
        first = self._videos[0]
        self.unknown_speed, self.pace = first.unknown_speed, first.pace
        if table and first.unknown_speed == "no_rate":
            raise InputError(
                f"{videos[0]}: {UNKNOWN_SPEEDS['no_rate']}, so its frames cannot be matched with "
                f"{table.name}. Give it one, as in `ffmpeg -r 20 -i RAW -c copy NEW.mkv`."
            )
        self.name = table.name if table else videos[0].resolve().parent.name
        self.cameras, self.size, self.frame_rate = len(videos), first.size, first.frame_rate
        lengths = [video.duration_s for video in self._videos]
        self.duration_s = min(lengths)
        if max(lengths) - min(lengths) > 1.5 / self.frame_rate:
            raise InputError(
                f"{videos[0].parent}: the cameras are of unequal length: {videos[0].name} lasts "
                f"{lengths[0]:.2f} s and {videos[1].name} {lengths[1]:.2f} s."
            )
        self._stretches = _overlap(first.stretches, self._videos[-1].stretches)
        self._signals = read_controls(table) if table else {}
        if table:
            times_s = self._signals["steer"].times_s
            self._stretches = _overlap(self._stretches, _covered(times_s, self.frame_rate))
            frames = self.duration_s * self.frame_rate
            counts_frames = abs(times_s[-1] / frames - 1) < 0.05 and (times_s % 1 == 0).all()
            most_s = self.duration_s * (1.5 if counts_frames else 100)
            if not self._stretches or times_s[-1] > most_s:
                raise InputError(
                    f"{table}: time_s runs from {times_s[0]:g} to {times_s[-1]:g}, but the video "
                    f"lasts {self.duration_s:g} s. Give seconds from the video's first frame."
                )

    @property
    def signals(self) -> Mapping[str, Signal]:
        return self._signals

    @property
    def stretches(self) -> Stretches:
        return self._stretches

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        times = list(times_s)
        streams = [video.frames_at(times, size or self.size) for video in self._videos]
        for frames in zip(*streams, strict=True):
            pixels = np.concatenate([frame.pixels for frame in frames])
            yield Frame(frames[0].time_s, pixels, any(frame.damaged for frame in frames))


def read_controls(path: Path) -> dict[str, Signal]:
    table = read_table(path, tuple(_ALIASES), aliases=_ALIASES)
    rows = np.column_stack([table.numbers(column, allow_empty=True) for column in _ALIASES])
    complete = np.isfinite(rows).all(1)
    if not complete.any():
        raise InputError(f"{path}: no row has a value in each of time_s, steer and throttle.")
    warn_skipped(path, int((~complete).sum()), len(rows), "an empty cell")
    rows, places = np.unique(rows[complete], axis=0, return_index=True)
    times_s, moment = np.unique(rows[:, 0], return_inverse=True)
    if len(times_s) < 2:
        raise InputError(f"{path}: the log is too short: it needs at least two times.")
    if len(rows) > 1.1 * len(times_s):
        raise InputError(
            f"{path}: {len(rows)} different rows share {len(times_s)} values of time_s. "
            f"{_ONE_DRIVE}, with enough decimals to tell its rows apart."
        )
    # A sorted table steps back too, but its rows are no closer together than a run's own.
    steps_s = np.diff(rows[places.argsort(), 0])
    if 0 < (steps_s < -1).sum() < len(rows) / 20:
        crowded = np.diff(rows[:, 0]) < 0.6 * np.median(steps_s)
        if crowded.sum() > 2 + (abs(steps_s) < 0.6 * np.median(steps_s)).sum() * 2:
            raise InputError(f"{path}: time_s starts again part of the way down. {_ONE_DRIVE}.")
    steer, throttle = (np.bincount(moment, rows[:, k]) / np.bincount(moment) for k in (1, 2))
    if steer.min() >= 0 and np.median(steer) > 10:
        raise InputError(
            f"{path}: steer runs from {steer.min():g} to {steer.max():g}. "
            "Subtract its neutral value, so that 0 is straight ahead."
        )
    return {"steer": Signal(times_s, steer), "throttle": Signal(times_s, throttle)}


def open_table(table: Path, frame_rate: float | None = None) -> VideoLog:
    """With the videos named after it or, failing that, all those in its folder."""
    videos = videos_for(table) or files_in(table.parent, VIDEO_SUFFIXES)
    return VideoLog(left_then_right(table, videos), table, frame_rate)


def is_one_view(folder: Path) -> bool:
    """Whether a folder holds only one video, or a left and a right one."""
    with suppress(InputError):
        left_then_right(folder, files_in(folder, VIDEO_SUFFIXES))
        return not tables_in(folder)
    return False


def open_cameras(folder: Path, frame_rate: float | None = None) -> VideoLog:
    return VideoLog(left_then_right(folder, files_in(folder, VIDEO_SUFFIXES)), None, frame_rate)


def tables_in(folder: Path, suffixes: Iterable[str] = TABLE_SUFFIXES) -> list[Path]:
    """What `driver predict` wrote has the columns of a log, but is none."""
    return [table for table in files_in(folder, suffixes) if not _holds_predictions(table)]


def controls_for(video: Path, frame_rate: float | None) -> Path | None:
    """A table that is named like a video may as well be its GPS, or be of little of it."""
    with suppress(InputError):
        if table := table_for(video):
            log = open_table(table, frame_rate)
            if sum(end - start for start, end in log.stretches) > log.duration_s / 2:
                return table
            warn(f"{table}: it covers under half of {video.name}, so it is used only if named.")
    return None


def _holds_predictions(table: Path) -> bool:
    with suppress(OSError), table.open("rb") as file:
        names = set(re.findall(rb"\w+", file.readline(4096)))
        controls = names & {b"steer", b"throttle"}
        return bool(controls) and {name + b"_1" for name in controls} <= names
    return False


def videos_for(table: Path) -> list[Path]:
    return [video for video in files_in(table.parent, VIDEO_SUFFIXES) if _goes_with(video, table)]


def table_for(video: Path) -> Path | None:
    tables = files_in(video.parent, TABLE_SUFFIXES) if video.is_file() else []
    named = (table for table in tables if _goes_with(video, table))
    return next(filterfalse(_holds_predictions, named), None)


def _goes_with(video: Path, table: Path) -> bool:
    return re.sub(r"[-_. ](left|right)$", "", video.stem.lower()) == table.stem.lower()


def left_then_right(source: Path, videos: list[Path]) -> list[Path]:
    if not videos:
        raise InputError(f"{source}: there is no video beside the table.")
    if len(videos) == 1:
        return videos
    sides = [
        [video for video in videos if side in video.stem.lower()] for side in ("left", "right")
    ]
    if len(videos) != 2 or list(map(len, sides)) != [1, 1] or sides[0] == sides[1]:
        raise InputError(
            f"{source}: a log has one video, or two with left and right in their names; "
            f"found {name_some(video.name for video in videos)}."
        )
    return sides[0] + sides[1]


def _covered(times_s: np.ndarray, frame_rate: float) -> Stretches:
    steps = np.diff(times_s)
    gaps = steps > GAP_PERIODS * max(float(np.median(steps)), 1 / frame_rate)
    starts, ends = times_s[np.append(True, gaps)], times_s[np.append(gaps, True)] + 1 / frame_rate
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _overlap(first: Stretches, second: Stretches) -> Stretches:
    shared = ((max(a[0], b[0]), min(a[1], b[1])) for a, b in product(first, second))
    return [(start, end) for start, end in shared if end > start]
