"""What a scores table says about its drives, moments and places."""

import numpy as np
import pandas as pd

from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.gps.track import EARTH_RADIUS_M

_MOMENTS_APART_S = 4.0
_PLACE_M = 60.0
_PASSES_APART_S = 60.0


def summarise_drives(scores: pd.DataFrame) -> pd.DataFrame:
    """One row a drive, the most demanding first. Overlapping windows count their time once."""
    following = scores.groupby("video", sort=False)["start_s"].shift(-1)
    seconds = np.fmin(scores["end_s"], following) - scores["start_s"]
    scored_s = seconds * scores["load"].notna()
    rows = scores.assign(
        scored_s=scored_s,
        load_seconds=scores["load"] * scored_s,
        high_s=seconds * (scores["percentile"] >= HIGH_PERCENTILE),
        unscored_s=seconds - scored_s,
        unfamiliar_s=seconds * (scores["status"] == "unfamiliar"),
    ).groupby("video", sort=False)
    drives = rows[["scored_s", "load_seconds", "high_s", "unscored_s", "unfamiliar_s"]].sum()
    peaks = scores.sort_values("load", ascending=False, kind="stable").drop_duplicates("video")
    peaks = peaks.dropna(subset="load").set_index("video")
    drives = drives.assign(
        duration_s=rows["end_s"].max(),
        mean_load=drives["load_seconds"] / drives["scored_s"],
        peak_load=peaks["load"],
        peak_s=peaks["start_s"],
    )
    columns = ["duration_s", "mean_load", "peak_load", "peak_s", "high_s", "unscored_s"]
    ranked = drives.sort_values("mean_load", ascending=False, kind="stable")
    return ranked[[*columns, "unfamiliar_s"]].round(3).reset_index()


def extreme_moments(scores: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The most and the least demanding windows, leaving out neighbours of those chosen."""
    scored = scores.dropna(subset="load")
    middle = scored["load"].median()

    def best_of(candidates: pd.DataFrame, sign: int) -> pd.DataFrame:
        chosen: list[int] = []
        while len(candidates) and len(chosen) < count:
            chosen.append((sign * candidates["load"]).idxmax())
            row = candidates.loc[chosen[-1]]
            near = (candidates["start_s"] - row["start_s"]).abs() < _MOMENTS_APART_S
            candidates = candidates[~(near & (candidates["video"] == row["video"]))]
        return scored.loc[chosen]

    upper = scored["load"] >= middle
    return best_of(scored[upper], 1), best_of(scored[~upper], -1)


def demanding_places(scores: pd.DataFrame, count: int = 10) -> pd.DataFrame:
    """Places passed more than once, ranked by the mean over passes. Each pass counts once."""
    rows = scores.dropna(subset=["load", "latitude"])
    north = np.floor(np.radians(rows["latitude"]) * EARTH_RADIUS_M / _PLACE_M)
    shrink = np.cos(north * _PLACE_M / EARTH_RADIUS_M)
    east = np.floor(np.radians(rows["longitude"]) * shrink * EARTH_RADIUS_M / _PLACE_M)
    rows = rows.assign(north=north, east=east)
    since_s = rows.groupby(["north", "east", "video"])["start_s"].diff()
    rows["arrival_s"] = rows["start_s"].where(~(since_s <= _PASSES_APART_S))
    rows["arrival_s"] = rows.groupby(["north", "east", "video"])["arrival_s"].ffill()
    values = ["latitude", "longitude", "load"]
    passes = rows.groupby(["north", "east", "video", "arrival_s"])[values].mean()
    places = passes.groupby(["north", "east"]).agg(
        latitude=("latitude", "mean"),
        longitude=("longitude", "mean"),
        passes=("load", "size"),
        mean_load=("load", "mean"),
        lowest_load=("load", "min"),
    )
    return places[places["passes"] > 1].nlargest(count, "mean_load").reset_index(drop=True)
