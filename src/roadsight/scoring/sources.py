"""The recordings to score: on disk, at an s3:// URL or in memory."""

import tempfile
import weakref
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError
from roadsight.core.file_systems import S3, Bucket, Stamps, absolute, file_system, is_remote
from roadsight.core.storage import json_digest
from roadsight.recordings.base import Recording
from roadsight.recordings.find import is_listed
from roadsight.recordings.open import Sources, find_recordings, names_of, open_recording


@dataclass(frozen=True)
class SourceFile:
    location: str
    name: str
    size: int = 1
    version: str = ""
    """Changes when the file does. Without one, no result is kept for a rerun."""
    recording: Recording | None = field(default=None, compare=False)

    def open(self) -> Recording:
        files = file_system(self.location)
        if not isinstance(files, Bucket):
            return open_recording(self.recording or self.location)
        folder = tempfile.TemporaryDirectory(prefix="roadsight-")
        copy = Path(folder.name, f"video{PurePosixPath(self.location).suffix}")
        try:
            files.download(self.location, copy)
            recording = open_recording(copy)
        except (InputError, OSError) as error:
            folder.cleanup()
            why = str(error).removeprefix(f"{copy}: ")
            raise InputError(f"{self.location}: {why}") from None
        weakref.finalize(recording, folder.cleanup)
        return recording


def find_sources(sources: Sources) -> list[SourceFile]:
    if not (given := as_list(sources)):
        raise InputError("no video was given.")
    found = find_recordings([source for source in given if not is_remote(source)])
    paths = [absolute(path) for path in found if isinstance(path, Path)]
    stamps: Stamps = {}
    for location in [*paths, *map(absolute, filter(is_remote, given))]:
        listed = {
            file: stamp
            for file, stamp in file_system(location).stamps(location).items()
            if file == location or is_listed(PurePosixPath(file).relative_to(location))
        }
        if not listed:
            raise InputError(f"{location}: there are no videos at this address.")
        stamps |= listed
    ready = [recording for recording in found if isinstance(recording, Recording)]
    names = iter(names_of([*(Path(file.replace(S3, "/", 1)) for file in stamps), *ready]))
    files = [
        # A log's folder does not show that a picture in it has changed.
        SourceFile(file, next(names), stamp[0], json_digest([file, stamp]) * _is_footage(file))
        for file, stamp in stamps.items()
    ]
    return files + [
        SourceFile(name, name, recording=one) for one, name in zip(ready, names, strict=True)
    ]


def _is_footage(location: str) -> bool:
    return is_listed(PurePosixPath(PurePosixPath(location).name)) and not Path(location).is_dir()
