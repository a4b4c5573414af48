"""The drives in a folder, such as a dashcam's card."""

from functools import partial
from pathlib import Path

from roadsight.core.errors import InputError, name_some, warn
from roadsight.recordings.find import (
    STILL_SUFFIXES,
    VIDEO_SUFFIXES,
    files_below,
    front_views,
    without_results,
)
from roadsight.recordings.frame_folders import drive_folder, is_timed, numbered_frames
from roadsight.recordings.open import is_log_folder


def drives_in(root: Path, frame_rate: float | None) -> dict[Path, str]:
    """The front camera's videos, logs and folders of frames. With none of those, the photos.

    A folder that cannot be read comes with the reason, and all else with none.
    """
    faults: dict[Path, str] = {}
    suffixes = VIDEO_SUFFIXES | STILL_SUFFIXES
    files = files_below(root, suffixes, faults.__setitem__, whole=partial(_is_log, root))
    files = without_results(root, files, clips_wanted=False)
    pictures = [file for file in files if file.suffix.lower() in STILL_SUFFIXES]
    drives = [file for file in files if file.suffix.lower() not in STILL_SUFFIXES]
    untimed: list[Path] = []
    # A dashcam keeps a numbered thumbnail beside each video.
    for folder in sorted({file.parent for file in pictures} - {one.parent for one in drives}):
        if frames := numbered_frames(folder):
            timed = frame_rate or is_timed(frames)
            (drives if timed else untimed).append(drive_folder(folder, root))
    if drives:
        return dict.fromkeys(front_views(sorted(drives)), "") | faults
    if not (pictures or faults):
        raise InputError(f"{root}: the folder holds no videos or pictures.")
    if untimed:
        warn(
            f"{name_some(untimed, 3)}: the pictures are scored as photos. If they are the frames "
            "of a drive, give --frame-rate."
        )
    return dict.fromkeys(pictures, "") | faults


def _is_log(root: Path, folder: Path) -> bool:
    """Folders named left and right, or a sensor's HDF5 file, may as well come with videos."""
    videos = (file for file in folder.rglob("*") if file.suffix.lower() in VIDEO_SUFFIXES)
    return is_log_folder(folder) and (folder == root or not any(videos))
