"""The recordings to score: on disk, at an s3:// URL or in memory."""

import os
import tempfile
import weakref
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError
from roadsight.core.file_systems import S3, Bucket, Stamps, absolute, file_system, is_remote
from roadsight.core.storage import json_digest
from roadsight.recordings.base import Recording
from roadsight.recordings.card import drives_in
from roadsight.recordings.find import front_views, is_listed
from roadsight.recordings.open import (
    Sources,
    check_frame_rate,
    names_of,
    open_recording,
    require_path,
)

_LONGEST_COPY_NAME = 60


@dataclass(frozen=True)
class SourceFile:
    location: str
    name: str
    size: int = 1
    version: str = ""
    """Changes when the file does. Without one, no result is kept for a rerun."""
    recording: Recording | None = field(default=None, compare=False)
    frame_rate: float | None = None
    """The rate at which its frames were taken, if the user gave one."""
    fault: str = ""
    """Why it cannot be read, if finding it showed that."""

    def open(self) -> Recording:
        if self.fault:
            raise InputError(f"{self.location}: {self.fault}")
        files = file_system(self.location)
        if not isinstance(files, Bucket):
            return open_recording(self.recording or self.location, self.frame_rate)
        folder = tempfile.TemporaryDirectory(prefix="roadsight-")
        copy = Path(folder.name, Path(self.location).name[-_LONGEST_COPY_NAME:])
        try:
            files.download(self.location, copy)
            recording = open_recording(copy, self.frame_rate)
        except (InputError, OSError) as error:
            folder.cleanup()
            why = str(error).removeprefix(f"{copy}: ")
            raise InputError(f"{self.location}: {why}") from None
        weakref.finalize(recording, folder.cleanup)
        return recording


def find_sources(sources: Sources, frame_rate: float | None = None) -> list[SourceFile]:
    """A folder that cannot be read is listed too, so that it fails as a broken file does."""
    check_frame_rate(frame_rate)
    if not (given := as_list(sources)):
        raise InputError("no video was given.")
    ready = list({id(one): one for one in given if isinstance(one, Recording)}.values())
    found: dict[str, tuple[str, str]] = {}
    for path in (require_path(one) for one in given if one not in ready and not is_remote(one)):
        for file, fault in (drives_in(path, frame_rate) if path.is_dir() else {path: ""}).items():
            found.setdefault(os.path.realpath(file), (absolute(file), fault))
    faults = dict(found.values())
    stamps: Stamps = {}
    for location in faults:
        stamps |= file_system(location).stamps(location)
    for location in map(absolute, filter(is_remote, given)):
        stamps |= _videos_at(location)
    names = iter(names_of([*(Path(file.replace(S3, "/", 1)) for file in stamps), *ready]))
    files = [
        SourceFile(
            file,
            next(names),
            stamp[0],
            # A log's folder does not show that a picture in it has changed.
            json_digest([file, stamp, frame_rate]) * _is_footage(file),
            frame_rate=frame_rate,
            fault=faults.get(file, ""),
        )
        for file, stamp in stamps.items()
    ]
    return files + [
        SourceFile(name, name, recording=one) for one, name in zip(ready, names, strict=True)
    ]


def shared_folder(files: list[SourceFile]) -> str:
    """What the files' names are below, with its last slash."""
    location, depth = files[0].location, files[0].name.count("/") + 1
    above = location.replace(os.sep, "/").rsplit("/", depth)[0]
    return "" if files[0].recording or above == location else location[: len(above) + 1]


def _videos_at(url: str) -> Stamps:
    stamps = file_system(url).stamps(url)
    listed = [one for one in stamps if one == url or is_listed(PurePosixPath(one).relative_to(url))]
    if not listed:
        raise InputError(f"{url}: there are no videos at this address.")
    return {file: stamps[file] for file in front_views(listed)}


def _is_footage(location: str) -> bool:
    is_folder = os.path.isdir(location)  # noqa: PTH112, since Path's raises without permission
    return is_listed(PurePosixPath(PurePosixPath(location).name)) and not is_folder
