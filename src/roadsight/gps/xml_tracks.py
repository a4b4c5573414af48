"""KML and Garmin's TCX."""

import re
from pathlib import Path
from xml.etree import ElementTree

from roadsight.core.errors import InputError
from roadsight.core.text_files import read_text
from roadsight.gps.records import dated_log
from roadsight.gps.track import Log


def read_kml(path: Path) -> Log:
    """Tracks, or else points that each have a time. A plain line has no times."""
    root = _parse(path)
    points = [
        (when.text, (place.text or "").split())
        for track in root.iterfind(".//{*}Track")
        for when, place in zip(track.findall("{*}when"), track.findall("{*}coord"), strict=False)
    ] or [
        (mark.findtext(".//{*}when") or mark.findtext(".//{*}begin"), point.split(","))
        for mark in root.iterfind(".//{*}Placemark")
        if (point := mark.findtext("{*}Point/{*}coordinates"))
    ]
    return dated_log(path, [(when, at[1], at[0], None) for when, at in points if len(at) > 1])


def read_tcx(path: Path) -> Log:
    names = ("Time", "LatitudeDegrees", "LongitudeDegrees", "Speed")
    points = _parse(path).iterfind(".//{*}Trackpoint")
    return dated_log(path, [[one.findtext(f".//{{*}}{name}") for name in names] for one in points])


def _parse(path: Path) -> ElementTree.Element:
    text = re.sub(r"\A\s*(<\?xml[^>]*>)?", "", read_text(path))
    try:
        return ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: the XML cannot be read ({error}).") from None
