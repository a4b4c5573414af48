"""Trying each format in turn."""

from pathlib import Path

from roadsight.core.errors import warn
from roadsight.gps.embedded import blackvue, camm, exiftool, gopro, novatek, subtitles, tesla
from roadsight.gps.embedded.source import Source
from roadsight.gps.track import Log
from roadsight.recordings.base import Recording
from roadsight.recordings.container import open_container, picture_stream

_READERS = (gopro, camm, novatek, blackvue, tesla, subtitles, exiftool)


def embedded_log(recording: Recording) -> Log | None:
    """Return the GPS inside a video, or None if none is found."""
    if recording.path is None or recording.is_still:
        return None
    try:
        return read_embedded(recording.path)
    except Exception as error:  # the pictures are of use without it
        warn(f"{recording.name}: the GPS inside it cannot be read ({error}).")
        return None


def read_embedded(video: Path) -> Log | None:
    with open_container(video, header_only=True) as container, video.open("rb") as file:
        picture_stream(container, str(video))
        source = Source(video, file, container)
        return next(filter(None, (reader.read(source) for reader in _READERS)), None)
