"""GeoJSON, with times wherever converters and phone apps put them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roadsight.core.errors import InputError
from roadsight.core.text_files import read_text
from roadsight.gps.records import dated_log
from roadsight.gps.track import Log

_TIME_KEYS = ("coordtimes", "times", "timestamps", "time", "timestamp", "datetime", "time_utc")


def read_geojson(path: Path) -> Log:
    try:
        document = json.loads(read_text(path))
        features = document.get("features", [document])
        rows = [row for feature in features for row in _rows(feature)]
    except ValueError, TypeError, AttributeError, LookupError, RecursionError:
        raise InputError(f"{path}: this is not GeoJSON that can be read.") from None
    return dated_log(path, rows)


def _rows(feature: dict[str, Any]) -> Iterator[tuple[object, ...]]:
    geometry, properties = feature.get("geometry") or {}, feature.get("properties") or {}
    properties = properties | properties.get("coordinateProperties", {})
    named = {key.lower(): value for key, value in properties.items()}
    times = next((named[key] for key in _TIME_KEYS if key in named), None)
    points, kind = geometry.get("coordinates", []), geometry.get("type")
    if kind == "Point":
        points, times = [points], [times]
    elif kind == "MultiLineString":
        points = [point for line in points for point in line]
        if isinstance(times, list) and times and isinstance(times[0], list):
            times = [time for line in times for time in line]
    elif kind not in ("LineString", "MultiPoint"):
        return
    if not isinstance(times, list) or len(times) != len(points):
        times = [None] * len(points)
    for point, time in zip(points, times, strict=True):
        yield point[3] if time is None and len(point) > 3 else time, point[1], point[0], None
