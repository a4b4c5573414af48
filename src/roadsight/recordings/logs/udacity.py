"""Logs of Udacity's driving simulator, read from the centre camera."""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.core.text_files import read_text
from roadsight.recordings.find import VIDEO_SUFFIXES, files_in
from roadsight.recordings.logs.log import ImageLog, warn_skipped
from roadsight.recordings.logs.videos import TABLE_SUFFIXES
from roadsight.tables.reader import read_table

LOG_NAME = "driving_log.csv"
_COLUMNS = ("center", "left", "right", "steering", "throttle", "brake", "speed")
_USUAL_RATE = 14.0
_ROW = re.compile(r"(.+?\.(?:jpe?g|png)) *,.+\.(?:jpe?g|png) *,([-+\dEe, ]+)", re.I)
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*[1-9])?([Ee][-+]\d+)?")


def is_udacity(file: Path) -> bool:
    has_video = bool(files_in(file.parent, VIDEO_SUFFIXES))
    is_placed = (file.parent / "IMG").is_dir() or (file.name == LOG_NAME and not has_video)
    return is_placed and file.suffix.lower() in TABLE_SUFFIXES and file.is_file()


def open_udacity(file: Path) -> ImageLog:
    aliases = {"center": ["centre"], "steering": ["steer", "steering_angle", "angle"]}
    table = read_table(_rejoined(file), _COLUMNS, aliases=aliases, header_optional=True)
    table = replace(table, path=file)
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


def _rejoined(file: Path) -> Path | pd.DataFrame:
    """Where the decimal mark is a comma, the simulator writes it between cells and in them."""
    lines = read_text(file).splitlines() if file.suffix.lower() == ".csv" else []
    rows = {line: _ROW.fullmatch(text) for line, text in enumerate(lines, 1) if "." in text}
    found = {line: (row[1], row[2].strip(", ")) for line, row in rows.items() if row}
    if len(found) < len(rows) or all(numbers.count(",") < 4 for _, numbers in found.values()):
        return file
    records = []
    for line, (center, numbers) in found.items():
        if not (values := _four_numbers(numbers.split(","))):
            raise InputError(
                f"{file}, line {line}: {numbers!r} is not steering, throttle, brake and speed."
            )
        records.append([center, "", "", *values])
    return pd.DataFrame(records, columns=list(_COLUMNS))


def _four_numbers(parts: list[str]) -> list[float]:
    """Of the ways to pair the parts, the likeliest that is within the controls' ranges."""
    readings = []
    for widths in (one for one in product((1, 2), repeat=4) if sum(one) == len(parts)):
        rest = iter(parts)
        cells = [".".join(next(rest) for _ in range(width)).strip() for width in widths]
        if all(map(_NUMBER.fullmatch, cells)):
            steer, throttle, brake, speed = values = list(map(float, cells))
            if abs(steer) <= 1 and 0 <= throttle <= 1 and 0 <= brake <= 1 and speed >= 0:
                # Speed is hardly ever whole, and few press both pedals.
                readings.append((widths[3] == 1 and speed > 0, throttle * brake, values))
    return min(readings)[2] if readings else []
