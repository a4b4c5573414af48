"""GPX tracks."""

from datetime import UTC
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.text_files import read_text
from roadsight.gps.track import Log


def read_gpx(path: Path) -> Log:
    import gpxpy

    try:
        gpx = gpxpy.parse(read_text(path).lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path}: the GPX cannot be read ({error}).") from None
    records = [
        (
            point.time.replace(tzinfo=point.time.tzinfo or UTC).timestamp(),
            None if point.type_of_gpx_fix == "none" else point.latitude,
            point.longitude,
            point.speed,
        )
        for point in gpx.walk(only_points=True)
        if point.time
    ]
    if not records:
        raise InputError(f"{path}: the GPX has no track points with times.")
    times, latitude, longitude, speed = np.array(records, float).T
    return Log(times, latitude, longitude, speed, "epoch", utc_ahead_s=0.0)
