"""Places at which the load is high on repeated passes."""

import numpy as np
import pandas as pd

from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.gps.track import EARTH_RADIUS_M, earth_points
from roadsight.recordings.camera_names import camera_of
from roadsight.scoring.columns import TIME_COLUMNS
from roadsight.scoring.drives import SEAM_TOLERANCE_S
from roadsight.scoring.summary import counts, is_standing, own_seconds

_PLACE_M = 60.0
_PLACES_APART_M = 150.0
_PASSES_APART_S = 60.0


def demanding_places(scores: pd.DataFrame, count: int = 6) -> pd.DataFrame:
    """Places that were high on at least two passes, and on half of all, by the mean over passes.

    Each pass counts once. `peak` is the label of the place's highest window.
    """
    # This clock stops while the car stands, so a long wait does not make two passes of one.
    trips = _trips(scores)
    clock_s = (own_seconds(scores) * ~is_standing(scores)).groupby(trips).cumsum()
    rows = scores.assign(trip=trips, clock_s=clock_s)[counts(scores)].dropna(subset="latitude")
    north = np.floor(np.radians(rows["latitude"]) * EARTH_RADIUS_M / _PLACE_M)
    shrink = np.cos(north * _PLACE_M / EARTH_RADIUS_M)
    east = np.floor(np.radians(rows["longitude"]) * shrink * EARTH_RADIUS_M / _PLACE_M)
    rows = rows.assign(north=north, east=east)
    since_s = rows.groupby(["north", "east", "trip"])["clock_s"].diff()
    rows["arrival_s"] = rows["clock_s"].where(~(since_s <= _PASSES_APART_S))
    rows["arrival_s"] = rows.groupby(["north", "east", "trip"])["arrival_s"].ffill()
    values = ["latitude", "longitude", "load", "percentile"]
    passes = rows.groupby(["north", "east", "trip", "arrival_s"])[values].mean()
    passes["is_high"] = passes["percentile"] >= HIGH_PERCENTILE
    places = passes.groupby(["north", "east"]).agg(
        latitude=("latitude", "mean"),
        longitude=("longitude", "mean"),
        passes=("load", "size"),
        high_passes=("is_high", "sum"),
        mean_load=("load", "mean"),
    )
    places["peak"] = rows.groupby(["north", "east"])["load"].idxmax()
    places = places[places["high_passes"] >= np.maximum(2, places["passes"] / 2)]
    return _apart(places.sort_values("mean_load", ascending=False, kind="stable"), count)


def _trips(scores: pd.DataFrame) -> pd.Series:
    """By window, a number that a camera's files share while each takes up where the last ended."""
    firsts = scores.drop_duplicates("video").set_index("video")
    lengths_s = scores.groupby("video", sort=False)["end_s"].max()
    cameras = pd.Series(map(camera_of, firsts.index), firsts.index)
    follows = pd.Series(False, firsts.index)
    for name in filter(firsts.__contains__, TIME_COLUMNS):
        apart_s = firsts[name].diff().dt.total_seconds()
        follows |= (apart_s > 0) & ((apart_s - lengths_s.shift()).abs() <= SEAM_TOLERANCE_S)
    return scores["video"].map((~follows | (cameras != cameras.shift())).cumsum())


def _apart(places: pd.DataFrame, count: int) -> pd.DataFrame:
    """One junction spans several squares, and is named once."""
    places = places.reset_index()
    points, left = earth_points(*places[["latitude", "longitude"]].to_numpy().T), places.index
    chosen: list[int] = []
    while len(left) and len(chosen) < count:
        chosen.append(left[0])
        left = left[np.linalg.norm(points[left] - points[left[0]], axis=1) > _PLACES_APART_M]
    return places.iloc[chosen].drop(columns=["north", "east"]).reset_index(drop=True)
