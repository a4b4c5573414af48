"""NMEA sentences, also as dashcams save them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.gps.records import steady_times
from roadsight.gps.track import DAY_S, KNOT_MPS, Clock, Log

SENTENCE = re.compile(
    rb"(?:\[(\d{12,14})\][ \t]{0,9})?(\$[A-Z]{2}(?:RMC|GGA),[\w.,-]{0,200}(?:\*\w\w)?)"
)


def read_nmea(path: Path) -> Log:
    if log := parse_nmea(path.read_bytes()):
        return log
    raise InputError(f"{path}: there are no NMEA RMC or GGA sentences in this file.")


def parse_nmea(data: bytes) -> Log | None:
    # Cameras pad their files with zeros and leave stray bytes, so look only for whole sentences.
    found = SENTENCE.findall(data.replace(b"\0", b""))
    # RMC has the date and speed, which GGA lacks.
    rmc = [match for match in found if match[1][3:6] == b"RMC"]
    found = rmc if 3 * len(rmc) > len(found) else [m for m in found if m[1][3:6] == b"GGA"]
    checksummed = 2 * sum(b"*" in sentence for _, sentence in found) > len(found)
    records = [
        (int(prefix) / 1000 if prefix else np.nan, *parse_sentence(sentence.decode(), checksummed))
        for prefix, sentence in found
    ]
    camera, midnight, of_day, *values = np.array(records, float).reshape(-1, 6).T
    fixed = np.isfinite(of_day + values[0])
    if not fixed.any():
        if not found:
            return None
        nothing = np.full(1, np.nan)
        return Log(np.zeros(1), nothing, nothing, nothing, "video")
    timed = np.isfinite(of_day)
    # Before lock a receiver's clock may be anywhere; keep only times that lead up to the first fix.
    first = np.argmax(fixed)
    timed[:first] &= (of_day[first] - of_day[:first]) % DAY_S <= 2 * (first - np.arange(first)) + 2
    times = np.full(len(of_day), np.nan)
    times[timed] = np.unwrap(of_day[timed], period=DAY_S)
    dated = np.isfinite(midnight[fixed]).all()
    if dated:
        # Some receivers change the date a moment after the time; others skip whole days.
        days = np.round((midnight + of_day - times)[fixed] / DAY_S)
        days = pd.Series(days).rolling(7, center=True, min_periods=1).quantile(0.5, "nearest")
        times += DAY_S * np.interp(np.arange(len(times)), np.flatnonzero(fixed), days).round()
    prefixed = np.isfinite(camera[fixed]).any()
    camera_ahead_s = float(np.nanmedian((camera - times)[fixed])) if prefixed else 0.0
    times = np.where(fixed, times + camera_ahead_s, camera) if prefixed else steady_times(times)
    known = np.isfinite(times)
    latitude, longitude, speed = (column[known] for column in values)
    clock: Clock = "epoch" if dated or prefixed else "time of day"
    return Log(
        times[known],
        latitude,
        longitude,
        speed,
        clock,
        utc_ahead_s=-camera_ahead_s if dated else None,
    )


def parse_sentence(sentence: str, checksummed: bool) -> tuple[float, ...]:
    """Return the date and the time of day in seconds, latitude, longitude and speed."""
    import pynmea2

    try:
        message = pynmea2.parse(sentence, check=checksummed)
        stamp, date = message.timestamp, getattr(message, "datestamp", None)
        of_day = stamp.hour * 3600 + stamp.minute * 60 + stamp.second + stamp.microsecond / 1e6
        midnight = (date.toordinal() - 719_163) * DAY_S if date else np.nan
        if not (_is_locked(message) and message.lat and message.lon_dir):
            return midnight, of_day, np.nan, np.nan, np.nan
        knots = getattr(message, "spd_over_grnd", None)
        speed = np.nan if knots is None else float(knots) * KNOT_MPS
        return midnight, of_day, message.latitude, message.longitude, speed
    except (
        ValueError,
        AttributeError,
        TypeError,
        OverflowError,
    ):  # pynmea2 leaves a bad field as text or None
        return (np.nan,) * 5


def _is_locked(message: Any) -> bool:
    if message.sentence_type != "RMC":
        return bool(message.is_valid)
    # From NMEA 4.10 a last field of V means only that the receiver does not rate its own safety.
    return message.status == "A" and message.data[11:12] != ["N"]
