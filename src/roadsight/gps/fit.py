"""FIT activities, as sports watches and Garmin's cameras save them."""

from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.gps.records import dated_log
from roadsight.gps.track import Log

_SEMICIRCLE_DEGREES = 180 / 2**31


def read_fit(path: Path) -> Log:
    import fitdecode

    rows = []
    lenient = {"check_crc": fitdecode.CrcCheck.DISABLED}
    try:
        with fitdecode.FitReader(
            str(path), error_handling=fitdecode.ErrorHandling.IGNORE, **lenient
        ) as frames:
            for frame in frames:
                if frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name == "record":
                    values = {field.name: field.value for field in frame.fields}
                    place = [values.get(name) for name in ("position_lat", "position_long")]
                    place = [one if one is None else one * _SEMICIRCLE_DEGREES for one in place]
                    speed = values.get("enhanced_speed", values.get("speed"))
                    rows.append((values.get("timestamp"), *place, speed))
    except Exception as error:  # damage reaches fitdecode's callers as errors of many kinds
        # A device that lost power leaves its earlier records whole.
        if not rows:
            raise InputError(f"{path}: the FIT file cannot be read ({error}).") from None
    return dated_log(path, rows)
