"""Which GPS logs may belong to which video."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.gps import card_log
from roadsight.gps.files import SUFFIXES, is_card_log, looks_like_log
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import read_record
from roadsight.recordings.find import VIDEO_SUFFIXES

CARD_DEPTH = 3
"""A card's log lies at most this many folders above its videos."""
_LOG_FOLDER = re.compile(r"(gps|nmea|gpx)[-_ ]?(logs?|data)?|logs?|tracks?", re.I)


class LogFinder:
    """`given` are logs or folders of logs, and `videos` all the videos that they are for.

    Logs that nobody named are looked for beside a video, and above it as far as one of `roots`.
    """

    def __init__(
        self, given: Sequence[Path], videos: Sequence[Path], roots: Sequence[Path] = ()
    ) -> None:
        for path in given:
            if not path.exists():
                raise InputError(f"{path}: there is no such GPS file or folder.")
        self._listing, self._unnamed = cache(_listing), cache(self._unnamed_in)
        self._around, self._cards_above = cache(self._folders_around), cache(self._cards_at)
        self._roots = set(roots)
        self._folders = [path for path in given if path.is_dir()]
        inside = [path for folder in self._folders for path in self._files_in(folder)]
        self.given_cards = list(filter(is_card_log, [*given, *inside]))
        self._files = [one for one in given if not one.is_dir() and one not in self.given_cards]
        self._places = {video: place for place, video in enumerate(videos)}
        self._stems = {stem for video in videos for stem in _log_stems(video)}
        self._namesakes: dict[tuple[str, Path], set[Path]] = defaultdict(set)
        for video, folder in zip(videos, map(_folder_of, videos), strict=True):
            for above in (folder, *folder.parents):
                self._namesakes[video.stem.lower(), above].add(folder)
        self._by_stem: dict[str, list[Path]] = {}
        for path in self._files:
            self._by_stem.setdefault(path.stem, []).append(path)
        self._any_named = any(video.stem in self._by_stem for video in videos)
        self.given_unnamed = [path for path in self._files if path.stem.lower() not in self._stems]
        self.given_unnamed += [path for folder in self._folders for path in self._unnamed(folder)]

    def given_for(self, video: Path) -> tuple[Path | None, bool]:
        """Return the log that the user meant for this video, and whether others share it."""
        files = self._files
        named = [log for log in self._by_stem.get(video.stem, []) if self._may_be_of(log, video)]
        if len(named) == 1:
            return named[0], len(self._owners(named[0], video)) > 1
        if files and (named or not self._any_named):
            if len(files) == len(self._places):
                return files[self._places[video]], False
            if len(files) == 1:
                return files[0], True
        return self._named_like(video, self._folders)

    def beside(self, video: Path) -> tuple[Path | None, bool]:
        return self._named_like(video, self._around(video.parent))

    def unnamed_near(self, video: Path) -> list[Path]:
        return [path for folder in self._around(video.parent) for path in self._unnamed(folder)]

    def cards_near(self, video: Path) -> list[Path]:
        return self._cards_above(video.parent)

    def _cards_at(self, folder: Path) -> list[Path]:
        above = [folder, *folder.absolute().parents][: CARD_DEPTH + 1]
        files = (path for one in above for path in self._files_in(one))
        return [path for path in files if path.match(card_log.PATTERN)]

    def _named_like(self, video: Path, folders: Sequence[Path]) -> tuple[Path | None, bool]:
        paths = (
            path
            for folder in folders
            for suffix in SUFFIXES
            for stem in _log_stems(video)[: 3 if suffix == ".gps" else 2]
            for path in self._listing(folder).get(stem + suffix, [])
            if self._may_be_of(path, video)
        )

        def rank(path: Path) -> tuple[bool, int]:
            # Where case matters, drive.gpx is not the log of Drive.mp4 if that has its own.
            return not path.name.startswith(video.stem[:-1]), -_nearness(path, _folder_of(video))

        log = next(filter(_is_log, sorted(paths, key=rank)), None)
        return log, log is not None and len(self._owners(log, video)) > 1

    def _may_be_of(self, log: Path, video: Path) -> bool:
        return _folder_of(video) in self._owners(log, video)

    def _owners(self, log: Path, video: Path) -> set[Path]:
        """Cameras reuse names. Of the folders with a video so named, those nearest the log."""
        own = _folder_of(log)
        below = (self._namesakes.get((video.stem.lower(), one)) for one in (own, *own.parents))
        folders = next(filter(None, below), {_folder_of(video)})
        for home in (own, own.parent)[: 2 if _LOG_FOLDER.fullmatch(own.name) else 1]:
            if home in folders:
                return {home}
        most = max(_nearness(log, folder) for folder in folders)
        return {folder for folder in folders if _nearness(log, folder) == most}

    def _folders_around(self, folder: Path) -> list[Path]:
        above = [folder, *folder.parents]
        top = max((at for at, one in enumerate(above) if one in self._roots), default=0)
        above = above[: top + 1]
        inner = (path for one in above for path in self._files_in(one))
        return above + [one for one in inner if _LOG_FOLDER.fullmatch(one.name)]

    def _unnamed_in(self, folder: Path) -> list[Path]:
        """The logs that are not one video's own, nor roadsight's results."""
        files, results = self._files_in(folder), read_record(Folder(folder))
        videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
        taken = {stem for video in videos for stem in _log_stems(video)}
        return [
            path
            for path in files
            if path.suffix.lower() in SUFFIXES and path.name not in results
            if path.stem.lower() not in taken and path.stem.lower() not in self._stems
            if _is_log(path)
        ]

    def _files_in(self, folder: Path) -> list[Path]:
        return [path for paths in self._listing(folder).values() for path in paths]


def _folder_of(file: Path) -> Path:
    return Path(os.path.normpath(file.absolute())).parent


def _nearness(log: Path, folder: Path) -> int:
    """Names count wherever they stand, so that logs/van2 is near videos/van2."""
    return len(set(_folder_of(log).parts) & set(folder.parts))


def _listing(folder: Path) -> dict[str, list[Path]]:
    """By name in lower case. Asking for each likely name would fail on one that is too long."""
    files: dict[str, list[Path]] = {}
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.name[0] not in ".~":
                files.setdefault(path.name.lower(), []).append(path)
    return files


def _is_log(path: Path) -> bool:
    return os.path.isfile(path) and looks_like_log(path)  # noqa: PTH113


def _log_stems(video: Path) -> list[str]:
    # BlackVue names a front video `..._NF.mp4` and its log `..._N.gps`.
    return [stem.lower() for stem in (video.stem, video.name, video.stem.removesuffix("F"))]
