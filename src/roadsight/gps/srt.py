"""The subtitle files that DJI's cameras save beside a video."""

import math
import re
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.text_files import read_text
from roadsight.gps.records import playback_log
from roadsight.gps.track import Log

_CUE = re.compile(r"(\d\d?):(\d\d):(\d\d)[,.](\d{3}) ?-->")
_DEGREES = r" {0,3}(-?\d{1,3}(?:\.\d{1,20})?)"
# Some firmware misspells it.
_NAMED = re.compile(rf"(?i)latitude ?:{_DEGREES}\W{{1,5}}longt?itude ?:{_DEGREES}")
_LISTED = re.compile(rf"GPS ?\({_DEGREES},{_DEGREES}(, ?-?[\d.]{{1,20}}M)?")


def read_srt(path: Path) -> Log:
    parts = _CUE.split(read_text(path))[1:]
    rows = [
        (int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{thousandths}"), *fix)
        for hours, minutes, seconds, thousandths, text in zip(*[iter(parts)] * 5, strict=True)
        if (fix := caption_fix(text))
    ]
    if log := playback_log(rows):
        return log
    raise InputError(f"{path}: the subtitles hold no positions.")


def caption_fix(text: str) -> tuple[float, ...] | None:
    """Latitude and longitude, with no speed and no UTC: the caption's date is local."""
    if named := _NAMED.search(text):
        return float(named[1]), float(named[2]), math.nan, math.nan
    if listed := _LISTED.search(text):
        # Longitude comes first, except on models that give the height a unit.
        first, second = float(listed[1]), float(listed[2])
        place = (first, second) if listed[3] or abs(second) > 90 else (second, first)
        return *place, math.nan, math.nan
    return None
