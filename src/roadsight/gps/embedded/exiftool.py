"""Every other make, through ExifTool where the user has it."""

import math
import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from roadsight.gps.embedded.source import Source
from roadsight.gps.records import own_log, playback_log
from roadsight.gps.track import Log
from roadsight.recordings.boxes import boxes

TAGS = ("GPSLatitude", "GPSLongitude", "GPSDateTime", "SampleTime")
_LINE = re.compile(r"^\[(Doc[\d-]+)\] +(\w+) *: (.*)$", re.M)
_TIMEOUT_S = 120
_USUAL_BOXES = {b"ftyp", b"moov", b"mdat", b"wide", b"moof", b"mfra", b"sidx", b"styp"}
_USUAL_BOXES |= {b"mvhd", b"trak", b"udta", b"meta", b"iods", b"mvex"}
_SPARE_BYTES, _TAG_BYTES = 256, 2048
_NOT_GPS = re.compile("timecode|Core Media|GoPro")


def is_installed() -> bool:
    return shutil.which("exiftool") is not None


def read(source: Source) -> Log | None:
    return ask(source.path) if _holds_more_than_footage(source) else None


def ask(video: Path) -> Log | None:
    if not (program := shutil.which("exiftool")):
        return None
    options = ["-ee", "-n", "-s", "-G3", "-m", "-api", "LargeFileSupport=1"]
    command = [program, *options, *(f"-{tag}" for tag in TAGS), str(video.absolute())]
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_S
        )
        return parse(done.stdout.decode("latin-1"))
    return None


def parse(listing: str) -> Log | None:
    documents: dict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(TAGS, math.nan))
    for document, tag, text in _LINE.findall(listing):
        with suppress(ValueError):
            documents[document][tag] = _utc_s(text) if tag == "GPSDateTime" else float(text)
    # Its speeds are not in one unit for all makes, so speed comes from the positions.
    rows = [
        (one["SampleTime"], one["GPSLatitude"], one["GPSLongitude"], math.nan, one["GPSDateTime"])
        for one in documents.values()
        if math.isfinite(one["GPSLatitude"])
    ]
    return playback_log(rows) or own_log([row[1:] for row in rows])


def _utc_s(text: str) -> float:
    moment = datetime.fromisoformat(text.strip().replace(":", "-", 2))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _holds_more_than_footage(source: Source) -> bool:
    """ExifTool takes longer to start than a short clip does to score, so it is asked sparingly."""
    streams = source.container.streams
    others = [one for one in streams if one.type not in ("video", "audio", "attachment")]
    if others or not source.is_mp4:
        return any(not _NOT_GPS.search(str(one.metadata)) for one in others)
    top = list(boxes(source.file))
    inner = [one for box in source.boxes(b"moov") for one in boxes(source.file, box.body, box.end)]
    notes = sum(box.end - box.body for box in source.boxes(b"moov", b"udta"))
    unusual = [box for box in top + inner if box.kind not in _USUAL_BOXES]
    listed = sum(entry.size for stream in streams for entry in stream.index_entries)
    spare = sum(box.end - box.body for box in top if box.kind == b"mdat") - listed
    trailer = source.path.stat().st_size - (top[-1].end if top else 0)
    # Phones leave much padding, which is all zeros.
    filled = sum(len(box.read(source.file, _TAG_BYTES).strip(b"\0")) for box in unusual)
    return max(spare, trailer, filled) > _SPARE_BYTES or notes > _TAG_BYTES
