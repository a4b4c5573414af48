"""Making a log of the records that a format's reader found."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.gps.timestamps import unix_seconds
from roadsight.gps.track import Log
from roadsight.recordings.base import LEAST_TIME_LAPSE
from roadsight.tables.times import iso_seconds

NO_FIX = (math.nan,) * 4
"""Latitude, longitude, speed and UTC."""
_DATES_S = (6e8, 4e9)
_STALE_S = 60.0

Rows = Sequence[Sequence[float]] | Floats


def playback_log(rows: Rows) -> Log | None:
    """From rows of the video's time, latitude, longitude, speed and UTC."""
    table = np.array(rows, float).reshape(-1, 5)
    table = table[abs(table[:, 0]) < _DATES_S[0]]
    if not len(table):
        return None
    times_s, latitude, longitude, speed, utc_s = table[np.argsort(table[:, 0], kind="stable")].T
    dated = _is_date(utc_s) & np.isfinite(latitude)
    shown_s, utc_s, half = times_s[dated], utc_s[dated], dated.sum() // 2
    pace = 1.0
    if half and (apart_s := np.median(shown_s[-half:] - shown_s[:half])) >= 1:
        pace = float(np.median(utc_s[-half:] - utc_s[:half]) / apart_s)
    pace = pace if pace >= LEAST_TIME_LAPSE else 1.0
    start_s = float(np.median(utc_s - pace * shown_s)) if dated.any() else None
    return Log(times_s, latitude, longitude, speed, "playback", utc_ahead_s=start_s, pace=pace)


def own_log(rows: Rows) -> Log | None:
    """From rows of latitude, longitude, speed and UTC, written steadily during one video."""
    latitude, longitude, speed, utc_s = np.array(rows, float).reshape(-1, 4).T
    dated = np.flatnonzero(_is_date(utc_s))
    if not len(dated):
        return None
    # A camera may begin with the last fix of the drive before.
    steps_s = abs(np.diff(utc_s[dated]))
    breaks = steps_s > _STALE_S + 10 * np.median(steps_s) if len(steps_s) else []
    runs = np.split(dated, np.flatnonzero(breaks) + 1)
    lasting = [run for run in runs if np.ptp(utc_s[run]) > 0] or runs[-1:]
    trusted = np.isin(np.arange(len(utc_s)), np.concatenate(lasting))
    times_s = steady_times(np.where(trusted, utc_s, np.nan))
    latitude = np.where(trusted, latitude, np.nan)
    return Log(times_s, latitude, longitude, speed, "epoch", utc_ahead_s=0.0, of_one_video=True)


def steady_times(times_s: Floats) -> Floats:
    """Records without a time, as before lock, came at the same rate as the others."""
    places, known = np.arange(len(times_s)), np.flatnonzero(np.isfinite(times_s))
    step_s = 1.0
    if half := len(known) // 2:
        early, late = known[:half], known[-half:]
        step_s = float(np.median((times_s[late] - times_s[early]) / (late - early)))
        step_s = min(step_s, float(np.median(np.diff(times_s[known]) / np.diff(known))) or step_s)
    beyond = places - np.clip(places, known[0], known[-1])
    return np.interp(places, known, times_s[known]) + beyond * max(step_s, 0)


def dated_log(path: Path, rows: Sequence[Sequence[object]]) -> Log:
    """From rows of a time in UTC, latitude, longitude and speed, as text or numbers."""
    table = pd.DataFrame([[str(cell).strip() for cell in row] for row in rows], columns=range(4))
    counted, *values = (pd.to_numeric(table[at], errors="coerce").to_numpy(float) for at in table)
    times_s = np.where(np.isfinite(counted), unix_seconds(counted), iso_seconds(table[0]))
    if not (dated := _is_date(times_s)).any():
        raise InputError(f"{path}: the file has no track points with times.")
    latitude, longitude, speed = (column[dated] for column in values)
    return Log(times_s[dated], latitude, longitude, speed, "epoch", utc_ahead_s=0.0)


def _is_date(utc_s: Floats) -> np.ndarray:
    return (utc_s > _DATES_S[0]) & (utc_s < _DATES_S[1])
