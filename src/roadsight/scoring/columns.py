"""What the scores say of each window's file: which it is, and what its clocks read."""

from collections.abc import Mapping
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadsight.gps.positions import add_positions, motion_at
from roadsight.gps.track import Track
from roadsight.scoring.drives import Drive, Survey
from roadsight.scoring.window import Reading

TIME_COLUMNS = ("time_utc", "time_camera")
_LAST_DATE_S = 9e9


class _Origins(NamedTuple):
    surveys: list[Survey]
    """By window, of the file in which it starts."""
    seconds: np.ndarray
    """By window, its start in that file."""


def complete_windows(
    scores: pd.DataFrame,
    drives: Mapping[str, Drive],
    tracks: Mapping[str, Track | None],
    *,
    join: bool,
) -> pd.DataFrame:
    """Add files, positions and times, and take the load from footage of unknown speed."""
    surveys, seconds = _origins(scores, drives)
    why = np.array([survey.unknown_speed for survey in surveys], object)
    if (unknown := why != "").any():
        scores = scores.copy()
        scores.loc[unknown, [field.name for field in fields(Reading)]] = np.nan
        scores.loc[unknown, "status"] = why[unknown]
    if join:
        names = [survey.file.name for survey in surveys]
        scores = scores.assign(file=names, file_start_s=seconds.clip(0).round(3))
    scores = add_positions(scores, tracks)
    if "speed_kmh" in scores:
        by_gps = motion_at(scores["speed_kmh"].where(scores["load"].notna()) / 3.6)
        scores = scores.assign(motion=by_gps.fillna(scores["motion"]))
    starts_s = {
        id(file.survey): file.survey.start_clock_s for one in drives.values() for file in one
    }
    utc_s = np.array([survey.utc_s for survey in surveys], float) + seconds
    camera_s = np.array([starts_s[id(survey)] for survey in surveys], float) + seconds
    camera_s[unknown | np.isfinite(utc_s)] = np.nan
    for name, times_s in zip(TIME_COLUMNS, (utc_s, camera_s), strict=True):
        times_s[abs(times_s) > _LAST_DATE_S] = np.nan
        if np.isfinite(times_s).any():
            times = pd.to_datetime((times_s * 1000).round(), unit="ms", utc=name == "time_utc")
            scores = scores.assign(**{name: times.as_unit("us")})
    return scores


def _origins(scores: pd.DataFrame, drives: Mapping[str, Drive]) -> _Origins:
    surveys, seconds = np.empty(len(scores), object), scores["start_s"].to_numpy(copy=True)
    for video, rows in scores.groupby("video").indices.items():
        drive = drives[str(video)]
        starts_s = np.array([file.start_s for file in drive])
        places = np.searchsorted(starts_s, seconds[rows] + 1e-3) - 1
        surveys[rows] = [drive[place].survey for place in places]
        seconds[rows] -= starts_s[places]
    return _Origins(surveys.tolist(), seconds)
