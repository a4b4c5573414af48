"""Opening any path as a recording, with its format recognised from what is there."""

from collections.abc import Sequence
from pathlib import Path

from roadsight.errors import InputError, name_some
from roadsight.recordings.base import Recording
from roadsight.recordings.find import VIDEO_SUFFIXES, files_in
from roadsight.recordings.logs import donkey, kitti, udacity, videos
from roadsight.recordings.video import Video
from roadsight.storage import PathLike

_HDF5_SUFFIXES = {".h5", ".hdf5", ".hdf", ".h5py"}


def open_recording(path: PathLike) -> Recording:
    """Open a driving log (its folder or its main file), a video or a still."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    return _open_folder(path) if path.is_dir() else _open_file(path)


def open_logs(paths: Sequence[PathLike]) -> list[Recording]:
    """Open paths whose controls are wanted. A video stands for the table that goes with it."""
    given = list(dict.fromkeys(map(Path, paths)))
    clips = [path for path in given if path.suffix.lower() in VIDEO_SUFFIXES]
    tables = [path for path in given if path.suffix.lower() in videos.TABLE_SUFFIXES]
    if clips and len(tables) == 1 and len(clips) == len(given) - 1:
        return [videos.VideoLog(videos.left_then_right(tables[0], clips), tables[0])]
    logs = [videos.table_for(path) or path if path in clips else path for path in given]
    return [open_recording(log) for log in dict.fromkeys(logs)]


def _open_file(file: Path) -> Recording:
    suffix = file.suffix.lower()
    if suffix in _HDF5_SUFFIXES:
        from roadsight.recordings.logs.berkeley import BerkeleyLog  # h5py is slow to import

        return BerkeleyLog(file)
    if suffix in videos.TABLE_SUFFIXES:
        has_video = bool(files_in(file.parent, VIDEO_SUFFIXES))
        if (file.parent / "IMG").is_dir() or (file.name == udacity.LOG_NAME and not has_video):
            return udacity.open_udacity(file)
        return videos.VideoLog(videos.videos_for(file), file)
    if file.name in ("manifest.json", "meta.json", "poses.txt"):
        return _open_folder(file.parent)
    if suffix in (".zip", ".gz", ".tgz", ".tar"):
        raise InputError(f"{file}: this is an archive; unpack it and give the folder.")
    return Video(file)


def _open_folder(folder: Path) -> Recording:
    if donkey.is_tub(folder):
        return donkey.open_tub(folder)
    if (folder / udacity.LOG_NAME).is_file():
        return _open_file(folder / udacity.LOG_NAME)
    if kitti.camera_folders(folder):
        return kitti.open_kitti(folder)
    files = files_in(folder, videos.TABLE_SUFFIXES | _HDF5_SUFFIXES)
    clips = files_in(folder, VIDEO_SUFFIXES)
    if len(files) == 1 and (clips or files[0].suffix.lower() in _HDF5_SUFFIXES):
        return _open_file(files[0])
    if clips and not files:
        return videos.VideoLog(videos.left_then_right(folder, clips), None)
    inner = files if len(files) > 1 else list(filter(donkey.is_tub, sorted(folder.glob("*/"))))
    if inner:
        raise InputError(
            f"{folder}: the folder may hold several logs; name the ones to use: "
            f"{name_some(log.name for log in inner)}."
        )
    raise InputError(
        f"{folder}: unknown layout. A log is a Donkeycar tub, a Udacity driving_log.csv, a "
        "Berkeley HDF5 file, left and right image folders with poses.txt, or one or two videos "
        "with a table of time_s,steer,throttle."
    )
