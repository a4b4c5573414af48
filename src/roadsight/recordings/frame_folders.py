"""A folder of numbered frames as a drive."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.core.text_files import read_text
from roadsight.recordings.find import STILL_SUFFIXES, files_in
from roadsight.recordings.logs.log import UNIX_YEARS_S, ImageLog
from roadsight.tables.times import iso_seconds

_TIME_FILES = ("timestamps.txt", "times.txt")
_PLAIN_NAME = re.compile(r"data|images?(_?\d+)?|imgs?|frames|rgb", re.I)
_NUMBER = re.compile(r"(\d{10}\.\d+|\d+)(?=\D*$)")
_SLOWEST_STEP_S = 1.0


def drive_folder(frames: Path, root: Path) -> Path:
    """The folder that names the drive: `drive_1` for `drive_1/image_02/data`."""
    while frames != root and _only_plain_folder(frames.parent) == frames:
        frames = frames.parent
    return frames


def numbered_frames(folder: Path) -> dict[float, Path]:
    """The folder's pictures by ascending number, if they differ in nothing else."""
    while not (files := files_in(folder, STILL_SUFFIXES)) and (inner := _only_plain_folder(folder)):
        folder = inner
    series: dict[str, dict[float, Path]] = {}
    for file in files:
        if number := _NUMBER.search(file.stem):
            series.setdefault(_NUMBER.sub("", file.stem), {})[float(number[0])] = file
    frames = max(series.values(), key=len, default={})
    # A stray preview among the frames does not make them photos.
    return dict(sorted(frames.items())) if len(frames) >= max(2, 0.9 * len(files)) else {}


def is_timed(frames: dict[float, Path]) -> bool:
    return bool(_time_file(next(iter(frames.values())).parent)) or _named_times(frames) is not None


def open_frames(folder: Path, frame_rate: float | None) -> ImageLog:
    frames = numbered_frames(folder)
    named_s = _named_times(frames)
    steps = np.diff(list(frames))
    # Every fifth frame of a video is a drive too, and a number that is missing is a gap.
    steps = np.maximum(1, np.round(steps / np.quantile(steps, 0.5, method="lower")))
    numbers = np.append(0, np.cumsum(steps if named_s is None else np.ones_like(steps)))
    if frame_rate:
        times_s = numbers / frame_rate
    else:
        listed_s = listed_times(next(iter(frames.values())).parent, numbers.astype(int))
        times_s = named_s if listed_s is None else listed_s
    if times_s is None:
        raise InputError(f"{folder}: the frames have no timestamps.txt; give --frame-rate.")
    return ImageLog(folder, [[file] for file in frames.values()], numbers, times_s, {})


def listed_times(frames: Path, numbers: np.ndarray, *also_in: Path) -> Floats | None:
    """The frames' times from the list beside them, if there is one. `numbers` count from zero."""
    if (file := _time_file(frames, *also_in)) is None:
        return None
    lines = pd.Series(read_text(file).splitlines(), dtype="str").str.strip()
    lines = lines[(lines != "") & ~lines.str.startswith("#")]
    if lines.str.contains(":").any():
        times_s = iso_seconds(lines)
    else:
        first = lines.str.extract(r"(\S*)")[0].str.replace(",", ".")
        times_s = _in_seconds(pd.to_numeric(first, errors="coerce").to_numpy(float))
    if len(faulty := lines.index[~np.isfinite(times_s)]):
        raise InputError(f"{file}, line {faulty[0] + 1}: this is not seconds, or a date and time.")
    if len(times_s) == len(numbers):
        return times_s
    if len(times_s) != numbers[-1] + 1:
        raise InputError(f"{file}: there are {len(times_s)} lines for {len(numbers)} frames.")
    return times_s[numbers]


def _time_file(frames: Path, *also_in: Path) -> Path | None:
    folders = [frames, frames.parent] if _PLAIN_NAME.fullmatch(frames.name) else [frames]
    files = (folder / name for folder in [*folders, *also_in] for name in _TIME_FILES)
    return next(filter(Path.is_file, files), None)


def _named_times(frames: dict[float, Path]) -> Floats | None:
    """Robots name frames by Unix time. So do phones, but their photos are far apart."""
    if len(str(int(min(frames)))) not in (10, 13, 16, 19):
        return None
    times_s = _in_seconds(np.array(list(frames)))
    is_unix = UNIX_YEARS_S[0] < times_s[0] < UNIX_YEARS_S[1]
    return times_s if is_unix and np.median(np.diff(times_s)) < _SLOWEST_STEP_S else None


def _in_seconds(times: Floats) -> Floats:
    """Units a thousand times finer show as dates out of range, or as frames far apart."""
    while (
        len(times) > 1
        and np.isfinite(times).all()
        and (times[0] > UNIX_YEARS_S[1] or np.median(np.diff(times)) > 10 * _SLOWEST_STEP_S)
    ):
        times = times / 1000
    return times


def _only_plain_folder(folder: Path) -> Path | None:
    inner = [one for one in folder.glob("*/") if _PLAIN_NAME.fullmatch(one.name)]
    return inner[0] if len(inner) == 1 and not inner[0].is_symlink() else None
