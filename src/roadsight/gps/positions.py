"""Scores on the map: position and speed for each window, and GeoJSON."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from roadsight.gps.track import MPH_MPS, Track

POSITION_COLUMNS = ["latitude", "longitude", "speed_kmh"]
# A receiver at rest still reads a little. The paper leaves out footage under 5 mph.
_SLOWEST_MPS = {"standing": -np.inf, "creeping": 0.6, "moving": 5 * MPH_MPS}


def motion_at(speeds_mps: pd.Series) -> pd.Series:
    edges = [*_SLOWEST_MPS.values(), np.inf]
    return pd.cut(speeds_mps, edges, right=False, labels=list(_SLOWEST_MPS)).astype("str")


def add_positions(scores: pd.DataFrame, tracks: Mapping[str, Track | None]) -> pd.DataFrame:
    """Add where the car was at the middle of each window. `tracks` is keyed by `video`.

    The table comes back as it is if no video has a track.
    """
    if not any(tracks.values()):
        return scores
    values = np.full((len(scores), 3), np.nan)
    middles = ((scores["start_s"] + scores["end_s"]) / 2).to_numpy()
    for video, rows in scores.groupby("video", sort=False).indices.items():
        if track := tracks.get(str(video)):
            fixes = track.at(middles[rows])
            values[rows, :2] = np.round([fixes.latitude, fixes.longitude], 7).T
            values[rows, 2] = np.round(fixes.speed_mps * 3.6, 1)
    return scores.assign(**dict(zip(POSITION_COLUMNS, values.T, strict=True)))


def route_geojson(scores: pd.DataFrame, tracks: Mapping[str, Track | None]) -> dict[str, Any]:
    """A line for each window that has a position, with the window's row as its properties."""
    features = []
    for video, rows in scores.dropna(subset="latitude").groupby("video", sort=False):
        track = tracks[str(video)]
        assert track is not None
        fixes = track.at(np.linspace(rows["start_s"], rows["end_s"], 3, axis=1))
        lines = np.stack([fixes.longitude, fixes.latitude], axis=-1).round(7)
        text = rows.to_json(orient="records", date_format="iso", date_unit="ms")
        for line, row in zip(lines, json.loads(text), strict=True):
            # An end with no fix, or across the date line, shrinks to the middle.
            points = np.where(abs(line[:, :1] - line[1, 0]) < 180, line, line[1])
            geometry = {"type": "LineString", "coordinates": points.tolist()}
            features.append({"type": "Feature", "geometry": geometry, "properties": row})
    return {"type": "FeatureCollection", "features": features}
