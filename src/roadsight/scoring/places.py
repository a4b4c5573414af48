"""Places at which the load is high on repeated passes."""

import numpy as np
import pandas as pd

from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.gps.track import EARTH_RADIUS_M
from roadsight.scoring.summary import counts, is_standing, own_seconds

_PLACE_M = 60.0
_PLACES_APART_M = 150.0
_PASSES_APART_S = 60.0


def demanding_places(scores: pd.DataFrame, count: int = 6) -> pd.DataFrame:
    """Places that were high on at least two passes, and on half of all, by the mean over passes.

    Each pass counts once. `peak` is the label of the place's highest window.
    """
    # This clock stops while the car stands, so a long wait does not make two passes of one.
    waits_s = own_seconds(scores) * is_standing(scores)
    clock_s = scores["start_s"] - waits_s.groupby(scores["video"]).cumsum()
    rows = scores.assign(clock_s=clock_s)[counts(scores)].dropna(subset="latitude")
    north = np.floor(np.radians(rows["latitude"]) * EARTH_RADIUS_M / _PLACE_M)
    shrink = np.cos(north * _PLACE_M / EARTH_RADIUS_M)
    east = np.floor(np.radians(rows["longitude"]) * shrink * EARTH_RADIUS_M / _PLACE_M)
    rows = rows.assign(north=north, east=east)
    since_s = rows.groupby(["north", "east", "video"])["clock_s"].diff()
    rows["arrival_s"] = rows["start_s"].where(~(since_s <= _PASSES_APART_S))
    rows["arrival_s"] = rows.groupby(["north", "east", "video"])["arrival_s"].ffill()
    values = ["latitude", "longitude", "load", "percentile"]
    passes = rows.groupby(["north", "east", "video", "arrival_s"])[values].mean()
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


def _apart(places: pd.DataFrame, count: int) -> pd.DataFrame:
    """One junction spans several squares, and is named once."""
    places = places.reset_index()
    squares, left = places[["north", "east"]].to_numpy(), np.arange(len(places))
    chosen: list[int] = []
    while len(left) and len(chosen) < count:
        chosen.append(left[0])
        left = left[np.hypot(*(squares[left] - squares[left[0]]).T) * _PLACE_M > _PLACES_APART_M]
    return places.iloc[chosen].drop(columns=["north", "east"]).reset_index(drop=True)
