"""Finding the videos and stills in the files and folders that a user names."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import read_record

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}
    | {".wmv", ".asf", ".flv", ".3gp", ".mxf", ".ogv", ".h264", ".264", ".hevc", ".h265", ".265"}
)
STILL_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"})


def find_media(paths: PathLike | Iterable[PathLike], *, stills: bool = False) -> list[Path]:
    """List each named file, and the videos at any depth of each folder, once and in order.

    Hidden files in folders are passed over: macOS leaves a `._` twin beside every video. So are
    roadsight's own results. With `stills`, clips are wanted; without, drives.
    """
    suffixes = VIDEO_SUFFIXES | STILL_SUFFIXES if stills else VIDEO_SUFFIXES
    given = as_list(paths)
    found: dict[Path, Path] = {}
    for path in map(Path, given):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        files = (
            [path] if not path.is_dir() else _footage(path, _files_below(path, suffixes), stills)
        )
        if not files:
            raise InputError(f"{path}: the folder holds no videos{' or pictures' * stills}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("no video was given.")
    return list(found.values())


def files_in(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """Hidden files and the lock files of spreadsheets are left out."""
    return sorted(file for file in folder.glob("[!.~]*") if file.suffix.lower() in suffixes)


def distinct_names(paths: list[Path]) -> list[str]:
    """Name files by their paths below the deepest folder that they share."""
    absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
    if len({path.anchor for path in absolute}) != 1:
        return [path.as_posix() for path in absolute]
    root = os.path.commonpath([path.parent for path in absolute])
    # A name that is not valid UTF-8 could not be written to a table.
    relative = (path.relative_to(root).as_posix() for path in absolute)
    return [os.fsencode(name).decode(errors="backslashreplace") for name in relative]


def is_listed(relative: PurePath, suffixes: frozenset[str] = VIDEO_SUFFIXES) -> bool:
    """Whether a file at this path inside a folder counts as one of its videos."""
    hidden = any(part.startswith(".") for part in relative.parts)
    return relative.suffix.lower() in suffixes and not hidden


def _files_below(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if is_listed(file.relative_to(folder), suffixes) and not file.is_dir()
    )


def _footage(folder: Path, files: list[Path], clips_wanted: bool) -> list[Path]:
    """Leave out maps, and clips that were cut into a folder below the drives."""
    records = {parent: read_record(Folder(parent)) for parent in {f.parent for f in files}}
    made_by = {file: records[file.parent].get(file.name, ("",))[0] for file in files}
    files = [file for file in files if made_by[file] != "explain"]
    drives = [file for file in files if made_by[file] != "clips" or file.parent == folder]
    return files if clips_wanted else drives or files
