"""The route coloured by load, with no map tiles, and a panel for each separate area."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from roadsight.gps.track import EARTH_RADIUS_M, wrap_longitude
from roadsight.reports.timeline import KINDS, kind_numbers
from roadsight.scoring.summary import counts

_WIDTH, _HEIGHT, _MARGIN = 800, 480, 50
_MOST_PANELS = 9
_MOST_LINES, _DOT = 2000, 3
_CELL_DEGREES = 0.02
"""Roads that come within about 2 km of each other share a panel."""
_MARKS_APART = 58


def route_panels(
    scores: pd.DataFrame, marks: Mapping[str, int]
) -> tuple[list[dict[str, Any]], int]:
    """What `route.svg` draws, and how many areas there are in all.

    `marks` gives the label of a window for each name that is to be shown on the route.
    """
    if "latitude" not in scores or scores["latitude"].isna().all():
        return [], 0
    rows = scores.assign(number=np.arange(len(scores))).dropna(subset="latitude")
    areas = pd.Series(_areas(rows), rows.index)
    marked = [areas[label] for label in marks.values() if label in areas]
    order = list(dict.fromkeys([*marked, *areas.value_counts().index]))
    return [_panel(rows[areas == area], marks) for area in order[:_MOST_PANELS]], len(order)


def _areas(rows: pd.DataFrame) -> np.ndarray:
    """Number the groups of grid cells that touch."""
    around = round(360 / _CELL_DEGREES)
    north, east = (rows[["latitude", "longitude"]].to_numpy().T // _CELL_DEGREES).astype(int)
    numbers, cells = pd.factorize(north * around + east % around)
    area: dict[int, int] = dict.fromkeys(cells.tolist(), -1)
    for number, first in enumerate(area):
        reached = [first]
        while reached:
            if area.get(cell := reached.pop()) == -1:
                area[cell] = number
                y, x = divmod(cell, around)
                steps = (-1, 0, 1)
                reached += [(y + dy) * around + (x + dx) % around for dy in steps for dx in steps]
    return np.array(list(area.values()))[numbers]


def _panel(rows: pd.DataFrame, marks: Mapping[str, int]) -> dict[str, Any]:
    north = rows["latitude"].to_numpy(float)
    east = wrap_longitude(rows["longitude"].to_numpy(float) - rows["longitude"].iloc[0])
    metres = np.column_stack([east * np.cos(np.radians(north.mean())), -north])
    metres *= np.radians(EARTH_RADIUS_M)
    low, high = metres.min(axis=0), metres.max(axis=0)
    size = np.array([_WIDTH, _HEIGHT])
    scale = float(((size - 2 * _MARGIN) / np.maximum(high - low, 50)).min())
    points = (metres - (low + high) / 2) * scale + size / 2
    bar_m = 10 ** np.floor(np.log10(_WIDTH / 3 / scale))
    here = {name: rows.index.get_loc(label) for name, label in marks.items() if label in rows.index}
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "paths": _paths(rows, points),
        "is_averaged": len(rows) > _MOST_LINES,
        "marks": _spread({name: points[at] for name, at in here.items()}),
        "drives": rows["video"].unique().tolist(),
        "near": f"{north[len(rows) // 2]:.2f}, {rows['longitude'].iloc[len(rows) // 2]:.2f}",
        "bar": bar_m * scale,
        "bar_label": f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m",
    }


def _paths(rows: pd.DataFrame, points: np.ndarray) -> list[tuple[str, str]]:
    """A path for each kind of window, the highest last so that it lies on top."""
    shapes = _lines(rows, points) if len(rows) <= _MOST_LINES else _dots(rows, points)
    return [(KINDS[kind], "".join(paths)) for kind, paths in shapes.groupby(level=0)]


def _lines(rows: pd.DataFrame, points: np.ndarray) -> pd.Series:
    """Each window reaches halfway to its neighbours in the drive."""
    joined = (np.diff(rows["number"]) == 1) & (np.diff(rows["video"].factorize()[0]) == 0)
    halves = np.diff(points, axis=0) * joined[:, None] / 2
    before, after = (
        points - np.pad(halves, ((1, 0), (0, 0))),
        points + np.pad(halves, ((0, 1), (0, 0))),
    )
    lines = zip(before, points, after, strict=True)
    paths = ["M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in lines]
    return pd.Series(paths, kind_numbers(rows))


def _dots(rows: pd.DataFrame, points: np.ndarray) -> pd.Series:
    """The mean of the windows under each dot. Their highest would paint a fleet's map red."""
    x, y = (points / _DOT).round().astype(int).T * _DOT
    means = rows["percentile"].where(counts(rows)).groupby([x, y]).mean()
    return pd.Series([f"M{x},{y}h0" for x, y in means.index], kind_numbers(means.to_frame()))


def _spread(points: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    """Set each name beside its point, where it hides no other name."""
    angles = np.radians([90, 30, 150, 330, 210, 270])
    around = np.column_stack([np.cos(angles), -np.sin(angles)]) * _MARKS_APART
    placed: list[dict[str, Any]] = []
    for name, point in points.items():
        spots = np.vstack([point + around, point + 2 * around])
        spots = spots.clip(_MARKS_APART / 2, np.array([_WIDTH, _HEIGHT]) - _MARKS_APART / 2)
        others = np.array([*points.values(), *(mark["label"] for mark in placed)])
        room = np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1)
        best = np.minimum(room, _MARKS_APART - 1).argmax()
        placed.append({"name": name, "point": point.round(1), "label": spots[best].round(1)})
    return placed
