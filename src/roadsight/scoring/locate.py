"""Finding and opening the videos of saved results, wherever they are now."""

import threading
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.core.file_systems import is_remote
from roadsight.recordings.base import Recording
from roadsight.recordings.open import Sources
from roadsight.scoring.drives import DriveRecording, Placed, Survey
from roadsight.scoring.pieces import choose_cuts
from roadsight.scoring.results import Results
from roadsight.scoring.sources import SourceFile, find_sources

_OPEN_FILES = 32
_LENGTHS_AGREE_S = 3.0


class MissingFootage(InputError):
    """A video is not where it was, or is no longer the one that was scored."""


class FootageFinder:
    """`videos` are files or folders to use in place of those that were scored."""

    def __init__(self, results: Results, videos: Sources | None = None) -> None:
        self._origin, self._windows = results.origin, results.windows
        self._codes = results.windows["video"].cat.codes.to_numpy()
        given = None if videos is None else find_sources(videos, self._origin.frame_rate)
        self._given = None if given is None else self._by_scored_name(given)
        self._may_be_filtered = results.folder is None
        base = results.folder or Path.cwd()
        recorded = [one if is_remote(one) else str(base / one) for one in self._origin.folders]
        self._folders = recorded or [str(base), str(base.parent), str(Path.cwd())]
        self._opened = lru_cache(maxsize=_OPEN_FILES)(SourceFile.open)
        self._opening: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def is_given(self) -> np.ndarray:
        """For each window, whether all of its files are among `videos`."""
        windows, given = self._windows, self._given or {}
        is_given = self._file_names().isin(list(given))
        for video in self._origin.joined.keys() & set(windows["video"][is_given]):
            rows = self.rows(video)
            for name, start_s, end_s in self.files(video):
                if name not in given:
                    touches = (rows["start_s"] < end_s) & (rows["end_s"] > start_s)
                    is_given[rows.index[touches]] = False
        return is_given.to_numpy()

    def rows(self, video: str) -> pd.DataFrame:
        code = self._windows["video"].cat.categories.get_loc(video)
        first, last = np.searchsorted(self._codes, np.array([code, code + 1], self._codes.dtype))
        return self._windows.iloc[first:last]

    def files(self, video: str) -> list[tuple[str, float, float]]:
        """The name of each file of a drive, and its start and end in the drive."""
        if joined := self._origin.joined.get(video):
            return [(name, round(start_s, 3), round(end_s, 3)) for name, start_s, end_s in joined]
        rows = self.rows(video)
        end_s = float(rows["end_s"].max())
        if "file" not in rows:
            return [(video, 0.0, end_s)]
        firsts = rows.drop_duplicates("file")
        starts_s = (firsts["start_s"] - firsts["file_start_s"]).round(3).tolist()
        return list(zip(firsts["file"], starts_s, [*starts_s[1:], end_s], strict=True))

    def recording(self, video: str, start_s: float, end_s: float) -> DriveRecording:
        """The files that play in this span, on the drive's clock. Only the first is opened now."""
        first = self.file_at(video, start_s)[0]
        placed: list[Placed] = []
        for name, begins_s, ends_s in self._files_from(video, start_s):
            if placed and begins_s >= end_s:
                break
            survey = Survey(
                SourceFile("", name),
                duration_s=ends_s - begins_s,
                frame_rate=first.frame_rate,
                cuts_s=(0.0,) if placed else choose_cuts(first.keyframe_times_s, first.duration_s),
                is_still=first.is_still,
            )
            placed.append(Placed(survey, begins_s))
        return DriveRecording(tuple(placed), lambda file: self._open(self.find(file.name)))

    def file_at(self, video: str, time_s: float) -> tuple[Recording, float]:
        """The open file that plays at this time, and its start in the drive."""
        name, begins_s, ends_s = self._files_from(video, time_s)[0]
        file = self.find(name)
        opened = self._open(file)
        longer_s = opened.duration_s - (ends_s - begins_s)
        differs = (-longer_s if self._may_be_filtered else abs(longer_s)) > _LENGTHS_AGREE_S
        if differs and name not in self._origin.sizes:
            raise _missing(name, f"{file.location} is of another length")
        return opened, begins_s

    def plain_file_at(self, video: str, time_s: float) -> tuple[Path, float] | None:
        """As `file_at` but unopened, if it is known to be the file and to keep its own time."""
        name, begins_s, _ = self._files_from(video, time_s)[0]
        path = Path(self.find(name).location)
        is_plain = name in self._origin.sizes and not self._origin.frame_rate and path.is_file()
        return (path, begins_s) if is_plain else None

    def find(self, name: str) -> SourceFile:
        found = self._recorded(name) if self._given is None else self._given.get(name, [])
        same = [file for file in found if self._has_size(name, file)]
        if self._given is not None and len(same) > 1:
            scored = {file.location for file in self._recorded(name)}
            twins = name_some(file.location for file in same)
            if not (same := [file for file in same if file.location in scored]):
                raise _missing(name, f"it could be any of {twins}")
        if same:
            return same[0]
        if found:
            raise _missing(name, f"{found[0].location} is not the file that was scored")
        where = "among the videos given" if self._given is not None else f"in {self._folders[0]}"
        raise _missing(name, f"it is not {where}")

    def _files_from(self, video: str, time_s: float) -> list[tuple[str, float, float]]:
        files = self.files(video)
        return files[max(0, sum(begins_s <= time_s + 1e-3 for _, begins_s, _ in files) - 1) :]

    def _open(self, file: SourceFile) -> Recording:
        with self._opening[file.location]:
            return self._opened(file)

    def _recorded(self, name: str) -> list[SourceFile]:
        # A table can be edited, and must not lead out of the videos' folder.
        is_below = not Path(name).anchor and ".." not in Path(name).parts
        places = [f"{folder.rstrip('/')}/{name}" for folder in self._folders if is_below]
        if name in self._origin.locations:
            places = [self._origin.locations[name]]
        present = (one for one in places if is_remote(one) or Path(one).exists())
        return [SourceFile(one, name, frame_rate=self._origin.frame_rate) for one in present]

    def _has_size(self, name: str, file: SourceFile) -> bool:
        path, size = Path(file.location), self._origin.sizes.get(name)
        return size is None or not path.is_file() or path.stat().st_size == size

    def _file_names(self) -> pd.Series:
        return self._windows["file" if "file" in self._windows else "video"]

    def _by_scored_name(self, files: list[SourceFile]) -> dict[str, list[SourceFile]]:
        """A file has the longest name that ends its path, or else the only one that ends alike."""
        names, by_ending = set(self._file_names().cat.categories), defaultdict(list)
        names |= {file[0] for drive in self._origin.joined.values() for file in drive}
        for name in names:
            by_ending[PurePosixPath(name).name].append(name)
        found = defaultdict(list)
        for file in files:
            parts = (*Path(file.location).parent.parts, PurePosixPath(file.name).name)
            endings = ("/".join(parts[first:]) for first in range(len(parts)))
            fitting = [one for one in endings if one in names][:1] or by_ending[parts[-1]]
            if len(fitting) == 1:
                found[fitting[0]].append(replace(file, name=fitting[0]))
        return dict(found)


def _missing(name: str, why: str) -> MissingFootage:
    return MissingFootage(f"{name} cannot be found: {why}.")
