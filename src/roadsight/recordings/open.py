"""Opening any path as a recording, with its format recognised from what is there."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.extras import require_extra
from roadsight.core.storage import PathLike
from roadsight.recordings.base import UNKNOWN_SPEEDS, Recording
from roadsight.recordings.find import VIDEO_SUFFIXES, distinct_names, files_in, find_media
from roadsight.recordings.frame_folders import numbered_frames, open_frames
from roadsight.recordings.logs import donkey, kitti, udacity, videos
from roadsight.recordings.video import Video

Source = PathLike | Recording
Sources = Source | Iterable[Source]
HDF5_SUFFIXES = {".h5", ".hdf5", ".hdf", ".h5py"}


class Format(NamedTuple):
    fits: Callable[[Path], object]
    open: Callable[..., Recording]
    takes_rate: bool = False
    """Whether `open` takes a frame rate too. A log with a clock of its own does not."""


def open_recording(source: Source, frame_rate: float | None = None) -> Recording:
    """Open a driving log (its folder or its main file), a video, a folder of frames or a still.

    `frame_rate` is the rate at which the frames were taken, whatever a video says.
    """
    check_frame_rate(frame_rate)
    if isinstance(source, Recording):
        return source
    path = require_path(source)
    if path.name in ("manifest.json", "meta.json", "poses.txt"):
        path = path.parent
    formats = (*LOG_FOLDERS, *VIDEO_FOLDERS, _FRAMES) if path.is_dir() else FILES
    if found := next((one for one in formats if one.fits(path)), None):
        return found.open(path, frame_rate) if found.takes_rate else found.open(path)
    if inner := _logs_in(path):
        raise InputError(
            f"{path}: the folder may hold several logs; name the ones to use: "
            f"{name_some(log.name for log in inner)}."
        )
    raise InputError(
        f"{path}: unknown layout. A log is a Donkeycar tub, a Udacity driving_log.csv, a "
        "Berkeley HDF5 file, left and right image folders with poses.txt, or one or two videos "
        "with a table of time_s,steer,throttle."
    )


def check_frame_rate(frame_rate: float | None) -> None:
    if frame_rate is not None and not 0.001 <= frame_rate <= 10_000:
        raise InputError(f"the frame rate must be from 0.001 to 10000, not {frame_rate}.")


def is_log_folder(folder: Path) -> bool:
    return any(one.fits(folder) for one in LOG_FOLDERS)


def find_recordings(
    sources: Sources, frame_rate: float | None = None, *, video_logs: bool = False
) -> list[Path | Recording]:
    """List each recording once. A folder is one log or run of frames, or stands for its videos.

    With `video_logs`, videos with a table, or a left and a right one, are a log too.
    """
    formats = (*LOG_FOLDERS, *VIDEO_FOLDERS) if video_logs else LOG_FOLDERS
    found: dict[object, Path | Recording] = {}
    for source in as_list(sources):
        if isinstance(source, Recording):
            found[id(source)] = source
        else:
            path = require_path(source)
            is_log = path.is_dir() and (any(one.fits(path) for one in formats) or _is_frames(path))
            for file in [path] if is_log else find_media(path):
                if video_logs and file.suffix.lower() in VIDEO_SUFFIXES:
                    file = videos.controls_for(file, frame_rate) or file
                found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def open_recordings(
    sources: Sources, frame_rate: float | None = None, *, video_logs: bool = False
) -> list[Recording]:
    """Open all that `find_recordings` finds, with names that tell them apart.

    A card often holds a file that was never finished. It is left out, unless it was named.
    """
    check_frame_rate(frame_rate)
    sources = as_list(sources)
    named = [Path(one) for one in sources if isinstance(one, PathLike)]
    found, opened, failures = find_recordings(sources, frame_rate, video_logs=video_logs), [], []
    for source, name in zip(found, names_of(found), strict=True):
        try:
            recording = open_recording(source, frame_rate)
        except InputError as error:
            failures.append(str(error))
            if source in named or len(failures) == len(found):
                raise
            continue
        if recording is not source:
            recording.name = name
        opened.append(recording)
    for failure in failures:
        warn(f"{failure} It is left out.")
    return opened


def of_known_speed(recordings: list[Recording]) -> list[Recording]:
    """Leave out footage whose seconds may not be real ones. If that is all of it, refuse it."""
    known = [one for one in recordings if not one.unknown_speed]
    advice = "Give the rate it was taken at as --frame-rate."
    for speed, why in UNKNOWN_SPEEDS.items():
        if names := [one.name for one in recordings if one.unknown_speed == speed]:
            if not known:
                raise InputError(f"{name_some(names)}: {why}. {advice}")
            warn(f"{name_some(names)}: {why}, so it is left out. {advice}")
    return known


def open_logs(sources: Sources) -> list[Recording]:
    """Open recordings whose controls are wanted. A video stands for the table that goes with it."""
    ready = [source for source in as_list(sources) if isinstance(source, Recording)]
    given = _once(require_path(one) for one in as_list(sources) if one not in ready)
    clips = [path for path in given if path.suffix.lower() in VIDEO_SUFFIXES]
    tables = [path for path in given if path.suffix.lower() in videos.TABLE_SUFFIXES]
    logs = _once(videos.table_for(path) or path if path in clips else path for path in given)
    if clips and len(tables) == 1 and len(clips) == len(given) - 1:
        are_two_logs = len(logs) > 1 and videos.table_for(clips[0]) and videos.videos_for(tables[0])
        if not are_two_logs:
            return [*ready, videos.VideoLog(videos.left_then_right(tables[0], clips), tables[0])]
    return [*ready, *map(open_recording, logs)]


def _once(paths: Iterable[Path]) -> list[Path]:
    return list({os.path.realpath(path): path for path in paths}.values())


def names_of(found: Iterable[Path | Recording]) -> list[str]:
    """A path is named as below the folder that all share. Equal names are numbered."""
    listed = list(found)
    paths = iter(distinct_names([one for one in listed if isinstance(one, Path)]))
    names: dict[str, None] = {}
    for number, one in enumerate(listed, 1):
        name = next(paths) if isinstance(one, Path) else one.name
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def require_path(source: object) -> Path:
    if not isinstance(source, PathLike):
        raise InputError(f"a path or a recording is needed, not a {type(source).__name__}.")
    if not os.path.lexists(source):
        raise InputError(f"{source}: there is no such file or folder.")
    return Path(source)


def _is_frames(folder: Path) -> bool:
    """A dashcam keeps a numbered thumbnail beside each video."""
    videos = (file for file in folder.rglob("*") if file.suffix.lower() in VIDEO_SUFFIXES)
    return bool(numbered_frames(folder)) and not any(videos)


def _ends_in(suffixes: Iterable[str]) -> Callable[[Path], bool]:
    return lambda file: file.suffix.lower() in suffixes


def _open_hdf5(file: Path) -> Recording:
    require_extra(f"{file}: an HDF5 log", "h5py")
    from roadsight.recordings.logs.berkeley import BerkeleyLog

    return BerkeleyLog(file)


def _refuse_archive(file: Path) -> Recording:
    raise InputError(f"{file}: this is an archive; unpack it and give the folder.")


def _logs_in(folder: Path) -> list[Path]:
    files = videos.tables_in(folder, videos.TABLE_SUFFIXES | HDF5_SUFFIXES)
    return files if len(files) > 1 else list(filter(donkey.is_tub, sorted(folder.glob("*/"))))


def _only(suffixes: set[str], *, beside_video: bool) -> Format:
    """A folder that stands for the one log file in it."""

    def fits(folder: Path) -> bool:
        has_video = bool(files_in(folder, VIDEO_SUFFIXES))
        return len(videos.tables_in(folder, suffixes)) == 1 and has_video == beside_video

    def open_it(folder: Path, frame_rate: float | None) -> Recording:
        return open_recording(videos.tables_in(folder, suffixes)[0], frame_rate)

    return Format(fits, open_it, takes_rate=True)


FILES = (
    Format(_ends_in(HDF5_SUFFIXES), _open_hdf5),
    Format(udacity.is_udacity, udacity.open_udacity),
    Format(_ends_in(videos.TABLE_SUFFIXES), videos.open_table, takes_rate=True),
    Format(_ends_in({".zip", ".gz", ".tgz", ".tar"}), _refuse_archive),
    Format(bool, Video, takes_rate=True),
)
LOG_FOLDERS = (
    Format(donkey.is_tub, donkey.open_tub),
    Format(
        lambda folder: udacity.is_udacity(folder / udacity.LOG_NAME),
        lambda folder: udacity.open_udacity(folder / udacity.LOG_NAME),
    ),
    Format(kitti.camera_folders, kitti.open_kitti, takes_rate=True),
    _only(HDF5_SUFFIXES, beside_video=False),
)
_FRAMES = Format(numbered_frames, open_frames, takes_rate=True)
VIDEO_FOLDERS = (
    _only(videos.TABLE_SUFFIXES, beside_video=True),
    Format(videos.is_one_view, videos.open_cameras, takes_rate=True),
)
