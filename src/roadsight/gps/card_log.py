"""The log that a 70mai camera keeps for its whole card. Each row names its video."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from roadsight.core.text_files import check_size
from roadsight.gps.records import NO_FIX, own_log
from roadsight.gps.track import Log

PATTERN = "GPSData*.txt"
ROW = re.compile(
    rb"(?m)^(\d{9,10}),([AV]),(-?\d{1,3}\.\d{1,12}),(-?\d{1,3}\.\d{1,12}),-?\d{1,9},(-?\d{1,9}),"
    rb"(?:-?\d{1,9},){3}([\w-]{1,80})\.\w{2,3}\b"
)
_BEHIND_UTC_S = 8 * 3600


def read_card_log(path: Path, stems: Collection[str]) -> dict[str, Log]:
    """The log of each of the videos that has rows, by its name without the ending."""
    check_size(path)
    rows = defaultdict(list)
    for row in ROW.finditer(path.read_bytes()):
        time_s, state, latitude, longitude, centimetres, stem = row.groups()
        if stem.decode() in stems:
            fix = float(latitude), float(longitude), int(centimetres) / 100
            locked = state == b"A"
            rows[stem.decode()].append((*fix, int(time_s) + _BEHIND_UTC_S) if locked else NO_FIX)
    return {stem: log for stem, records in rows.items() if (log := own_log(records))}
