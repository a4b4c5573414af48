"""Which GPS log belongs to which video."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from roadsight.core.errors import InputError, name_some
from roadsight.gps.files import SUFFIXES, looks_like_log
from roadsight.recordings.find import files_in


class LogFinder:
    """`given` are logs or folders of logs, and `videos` all the videos that they are for."""

    def __init__(self, given: Sequence[Path], videos: Sequence[Path]) -> None:
        for path in given:
            if not path.exists():
                raise InputError(f"{path}: there is no such GPS file or folder.")
        self._folders = [path for path in given if path.is_dir()]
        self._files = [path for path in given if not path.is_dir()]
        self._places = {video: place for place, video in enumerate(videos)}
        self._by_stem: dict[str, list[Path]] = {}
        for path in self._files:
            self._by_stem.setdefault(path.stem, []).append(path)
        self._any_named = any(video.stem in self._by_stem for video in videos)
        # A folder with one log that is named after no video holds a log of the whole day.
        logs = [path for folder in self._folders for path in files_in(folder, SUFFIXES)]
        logs = list(islice(filter(looks_like_log, logs), 2))
        is_lone = len(logs) == 1 and not self._files and not any(map(self._side_file, videos))
        self._lone_log = logs[0] if is_lone else None

    def __call__(self, video: Path) -> tuple[Path | None, bool]:
        """Return the video's log, and whether other videos share it."""
        files, named = self._files, self._by_stem.get(video.stem, [])
        if len(named) == 1:
            return named[0], False
        if not files or (self._any_named and not named):
            side_file = self._side_file(video)
            return (side_file, False) if side_file else (self._lone_log, bool(self._lone_log))
        if len(files) == len(self._places):
            return files[self._places[video]], False
        if len(files) == 1:
            return files[0], True
        raise InputError(
            f"{name_some(files)}: {len(files)} GPS logs for {len(self._places)} videos. Name each "
            "log like its video, or give one for each video in the same order."
        )

    def _side_file(self, video: Path) -> Path | None:
        # BlackVue names a front video `..._NF.mp4` and its log `..._N.gps`.
        blackvue = video.stem.removesuffix("F")
        paths = (
            folder / f"{stem}{spelling}"
            for folder in [*self._folders, video.parent]
            for suffix in SUFFIXES
            for stem in [video.stem, video.name, *[blackvue] * (suffix == ".gps")]
            for spelling in (suffix, suffix.upper())
        )
        return next((path for path in paths if path.is_file() and looks_like_log(path)), None)
