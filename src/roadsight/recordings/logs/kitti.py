"""Left and right folders of numbered images, with controls worked out from camera poses."""

import re
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.core.text_files import read_text
from roadsight.recordings.find import STILL_SUFFIXES
from roadsight.recordings.frame_folders import listed_times
from roadsight.recordings.logs.log import ImageLog

FULL_THROTTLE_M_S = 30.0
_USUAL_RATE = 10.0
_PAIRS = [
    ("image_2", "image_3"),
    ("image_02/data", "image_03/data"),
    ("image_l", "image_r"),
    ("image_left", "image_right"),
    ("left", "right"),
    ("image_0", "image_1"),
    ("image_00/data", "image_01/data"),
]


def camera_folders(folder: Path) -> list[Path]:
    """The left and right folders, or none."""
    pairs = ([folder / left, folder / right] for left, right in _PAIRS)
    return next((pair for pair in pairs if all(side.is_dir() for side in pair)), [])


def open_kitti(folder: Path, frame_rate: float | None = None) -> ImageLog:
    sides = camera_folders(folder)
    left, right = map(_numbered_images, sides)
    if (min(left), max(left)) != (min(right), max(right)):
        raise InputError(
            f"{folder}: the cameras are of unequal length: {sides[0].name} has {len(left)} images "
            f"({min(left)} to {max(left)}) and {sides[1].name} has {len(right)} "
            f"({min(right)} to {max(right)})."
        )
    numbers = range(min(left), max(left) + 1)
    if len(numbers) > 2 * len(left):
        raise InputError(f"{sides[0]}: the images must be numbered one after another.")
    clock_s = None if frame_rate else listed_times(sides[0], np.arange(len(numbers)), folder)
    if clock_s is None:
        clock_s = np.arange(len(numbers)) / (frame_rate or _USUAL_RATE)
    elif (np.diff(clock_s) <= 0).any():
        raise InputError(f"{folder}: the frames' times do not ascend.")
    sequence = folder.resolve()
    places = [folder / "poses.txt", sequence.parent.parent / "poses" / f"{sequence.name}.txt"]
    poses = next((place for place in places if place.is_file()), None)
    controls = {}
    if poses and len(numbers) > 1:
        controls = _controls(_rows(poses, 12, len(numbers)).reshape(-1, 3, 4), clock_s)
    files = [[left.get(n, sides[0]), right.get(n, sides[1])] for n in numbers]
    return ImageLog(folder, files, np.array(numbers), clock_s, controls)


def _numbered_images(folder: Path) -> dict[int, Path]:
    images = {
        int(digits[-1]): file
        for file in sorted(folder.glob("[!.]*"))
        if file.suffix.lower() in STILL_SUFFIXES and (digits := re.findall(r"\d+", file.stem))
    }
    if not images:
        raise InputError(f"{folder}: the folder holds no numbered images.")
    return images


def _rows(file: Path, width: int, count: int) -> Floats:
    lines = [line.split() for line in read_text(file).splitlines() if line.strip()]
    if len(lines) != count:
        raise InputError(f"{file}: there are {len(lines)} lines for {count} frames.")
    try:
        return np.asarray_chkfinite(lines, float).reshape(count, width)
    except ValueError:
        raise InputError(f"{file}: each line must hold {width} numbers.") from None


def _controls(poses: Floats, clock_s: Floats) -> dict[str, Floats]:
    """Steer is the rate of turn to the right in rad/s, and throttle the forward speed."""
    inverse = poses[:-1, :, :3].transpose(0, 2, 1)
    turn = inverse @ poses[1:, :, :3]
    move = inverse @ np.diff(poses[:, :, 3:], axis=0)
    steps = np.diff(clock_s)
    steer = np.arctan2(turn[:, 0, 2], turn[:, 2, 2]) / steps
    throttle = move[:, 2, 0] / steps / FULL_THROTTLE_M_S
    # Each frame gets the move that follows it, so no label describes motion already seen.
    return {"steer": np.append(steer, steer[-1]), "throttle": np.append(throttle, throttle[-1])}
