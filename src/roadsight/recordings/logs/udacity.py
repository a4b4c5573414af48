"""Logs of Udacity's driving simulator, read from the centre camera."""

from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from roadsight.recordings.find import VIDEO_SUFFIXES, files_in
from roadsight.recordings.logs.log import ImageLog, warn_skipped
from roadsight.recordings.logs.videos import TABLE_SUFFIXES
from roadsight.tables.reader import read_table

LOG_NAME = "driving_log.csv"
_COLUMNS = ("center", "left", "right", "steering", "throttle", "brake", "speed")
_USUAL_RATE = 14.0


def is_udacity(file: Path) -> bool:
    has_video = bool(files_in(file.parent, VIDEO_SUFFIXES))
    is_placed = (file.parent / "IMG").is_dir() or (file.name == LOG_NAME and not has_video)
    return is_placed and file.suffix.lower() in TABLE_SUFFIXES and file.is_file()


def open_udacity(file: Path) -> ImageLog:
    aliases = {"center": ["centre"], "steering": ["steer", "steering_angle", "angle"]}
    table = read_table(file, _COLUMNS, aliases=aliases, header_optional=True)
    # The paths are another machine's, and Windows paths accept either kind of slash.
    names = pd.Series([PureWindowsPath(cell).name for cell in table.text("center")])
    stamps = names.str.extract(r"(\d{4}(?:_\d\d){5}_\d{3})\.")[0]
    dates = pd.to_datetime(stamps, format="%Y_%m_%d_%H_%M_%S_%f", errors="coerce")
    if dates.isna().all():
        order = np.arange(len(names))
        clock_s = order / _USUAL_RATE
    else:
        seconds = (dates - dates.min()).dt.total_seconds().dropna().drop_duplicates().sort_values()
        clock_s, order = seconds.to_numpy(), seconds.index.to_numpy()
        warn_skipped(file, len(names) - len(order), len(names), "a repeated or missing time")
    controls = {
        "steer": table.numbers("steering")[order],
        "throttle": (table.numbers("throttle") - table.numbers("brake"))[order],
    }
    files = [[file.parent / "IMG" / name] for name in names[order]]
    return ImageLog(file.parent, files, np.arange(len(order)), clock_s, controls)
