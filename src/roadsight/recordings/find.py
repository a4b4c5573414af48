"""Finding the videos and stills in the files and folders that a user names."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, as_utf8, name_some, warn
from roadsight.core.storage import BROKEN_LINK, PathLike
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import read_record
from roadsight.recordings.camera_names import other_views

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}
    | {".wmv", ".asf", ".flv", ".3gp", ".mxf", ".ogv", ".h264", ".264", ".hevc", ".h265", ".265"}
    | {".mjpeg", ".mjpg"}
)
STILL_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"})
_SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "recycler", "recycled", "system volume information", "lost+found", "lost.dir"}
    | {"__macosx", "@eadir", "@recycle", "#recycle", "#snapshot"}
)


def find_media(paths: PathLike | Iterable[PathLike], *, stills: bool = False) -> list[Path]:
    """List each named file, and the videos at any depth of each folder, once and in order.

    Hidden files in folders are passed over: macOS leaves a `._` twin beside every video. So are
    roadsight's own results, and wastebaskets. With `stills`, clips are wanted; without, drives.
    """
    suffixes = VIDEO_SUFFIXES | STILL_SUFFIXES if stills else VIDEO_SUFFIXES
    given = as_list(paths)
    found: dict[str, Path] = {}
    for path in map(Path, given):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        files = [path]
        if path.is_dir():
            files = without_results(path, files_below(path, suffixes), clips_wanted=stills)
            files = files if stills else front_views(files)
        if not files:
            raise InputError(f"{path}: the folder holds no videos{' or pictures' * stills}.")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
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
    return [as_utf8(path.relative_to(root).as_posix()) for path in absolute]


def is_listed(relative: PurePath, suffixes: frozenset[str] = VIDEO_SUFFIXES) -> bool:
    """Whether a file at this path inside a folder counts as one of its videos."""
    hidden = any(map(_is_hidden, relative.parts))
    return relative.suffix.lower() in suffixes and not hidden


def front_views[Name: PathLike](files: list[Name]) -> list[Name]:
    """Leave out the files of cameras that do not face the road ahead, and say so."""
    if others := other_views(files):
        warn(
            f"{name_some((PurePath(file).name for file in others), 3)}: passed over as a rear, "
            "side or cabin camera's. Name a file to use it all the same."
        )
    passed_over = set(others)
    return [file for file in files if file not in passed_over]


def files_below(
    root: Path,
    suffixes: frozenset[str],
    unreadable: Callable[[Path, str], None] = lambda path, why: warn(f"{path}: {why}"),
    whole: Callable[[Path], bool] = lambda folder: False,
) -> list[Path]:
    """Links are followed, and each folder is read once. A `whole` one is listed as a file."""
    found, pending = [], deque([root])
    seen = set(Path(os.path.realpath(root)).parents)
    while pending:
        folder = pending.popleft()
        if (real := Path(os.path.realpath(folder))) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            if whole(folder):
                found.append(folder)
                continue
        except OSError as error:
            unreadable(folder, f"the folder cannot be read ({error.strerror}).")
            continue
        for entry in (entry for entry in entries if not _is_hidden(entry.name)):
            path, is_link = folder / entry.name, entry.is_symlink()
            if os.path.isdir(path) if is_link else entry.is_dir():  # noqa: PTH112
                # Links come last, so that a file is named by its real place.
                (pending.append if is_link else pending.appendleft)(path)
            elif path.suffix.lower() in suffixes:
                found.append(path)
            elif is_link and not path.suffix and not os.path.exists(path):  # noqa: PTH110
                unreadable(path, BROKEN_LINK)
    return sorted(found)


def without_results(folder: Path, files: list[Path], *, clips_wanted: bool) -> list[Path]:
    """Leave out maps, and clips that were cut into a folder below the drives."""
    records = {parent: read_record(Folder(parent)) for parent in {f.parent for f in files}}
    made_by = {file: records[file.parent].get(file.name, ("",))[0] for file in files}
    files = [file for file in files if made_by[file] != "explain"]
    drives = [file for file in files if made_by[file] != "clips" or file.parent == folder]
    return files if clips_wanted else drives or files


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS
