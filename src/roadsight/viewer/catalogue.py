"""The questions that the page asks of the scores, quick on millions of windows."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat

from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.reports.timeline import KINDS, kind_numbers
from roadsight.reports.wording import when
from roadsight.scoring.summary import BANDS, band_numbers, counts, reasons, spaced

PAGE = 24
_LISTED_DRIVES = 500
_FEWEST_PEAKS = 3
_APART_S = (2.0, 10.0)
"""The least and the most that lies between two moments, depending on the drive's length."""
_LAST_LATITUDE = 85.0511


class Filter(BaseModel):
    band: list[str] = []
    min_load: FiniteFloat | None = None
    max_load: FiniteFloat | None = None
    tag: list[str] = []
    motion: Literal["under way", "moving", "creeping", "standing", "any"] = "under way"
    first_day: date | None = None
    last_day: date | None = None
    name: str = ""
    area: list[FiniteFloat] | None = Field(None, min_length=4, max_length=4)
    """Left, top, right and bottom on the web map, on which the world is a unit square."""


class Search(Filter):
    order: Literal["highest", "lowest", "newest", "oldest"] = "highest"
    skip: int = Field(0, ge=0, le=100_000)


class MapView(Filter):
    view: list[FiniteFloat] = Field(min_length=4, max_length=4)
    across: int = Field(ge=1, le=1000)
    down: int = Field(ge=1, le=1000)


class Catalogue:
    """Windows are named by their row, and drives by their place among the categories."""

    def __init__(self, windows: pd.DataFrame) -> None:
        self.windows, self.names = windows, windows["video"].cat.categories
        self._drives = windows["video"].cat.codes.to_numpy()
        self._loads, self._starts_s = windows["load"].to_numpy(), windows["start_s"].to_numpy()
        self._counted = counts(windows)
        self._firsts = np.flatnonzero(np.diff(self._drives, prepend=-1))
        self._lengths_s = np.maximum.reduceat(windows["end_s"].to_numpy(), self._firsts)

    def overview(self) -> dict[str, Any]:
        windows, has_load = self.windows, np.isfinite(self._loads).any()
        peaks = np.fmax.reduceat(np.where(self._counted, self._loads, np.nan), self._firsts)
        listed = np.argsort(-peaks, kind="stable")[:_LISTED_DRIVES].tolist()
        tags = windows["tags"].cat.categories if "tags" in windows else []
        dated = self._times is not None and self._times.notna().any()
        return {
            "drive_count": len(self.names),
            "duration_s": self._lengths_s.sum(),
            "drives": [{"drive": drive, "name": self.names[drive]} for drive in listed],
            "loads": [np.nanmin(self._loads), np.nanmax(self._loads)] if has_load else [0, 1],
            "tags": sorted({tag for joined in tags for tag in joined.split(";") if tag}),
            "has_motion": "motion" in windows and any(windows["motion"].cat.categories),
            "has_dates": bool(dated),
            "extent": self._extent(),
        }

    def drive(self, drive: int) -> dict[str, Any]:
        rows = np.arange(*np.r_[self._firsts, len(self.windows)][drive : drive + 2])
        loads = np.pad(
            np.where(self._counted[rows], self._loads[rows], -np.inf), 1, constant_values=-np.inf
        )
        tops = rows[(loads[1:-1] > loads[:-2]) & (loads[1:-1] >= loads[2:])]
        ranked = self._apart(tops[np.argsort(-self._loads[tops], kind="stable")], len(rows))
        high = (self.windows["percentile"].to_numpy()[ranked] >= HIGH_PERCENTILE).sum()
        return {
            "drive": drive,
            "name": self.names[drive],
            "duration_s": self._lengths_s[drive],
            "windows": self._described(rows),
            "peaks": ranked[: max(high, _FEWEST_PEAKS)],
        }

    def search(self, search: Search) -> dict[str, Any]:
        """A page of moments. A window right beside a better one is passed over."""
        rows = np.flatnonzero(self._matching(search))
        keys = self._loads[rows] * (-1 if search.order == "highest" else 1)
        if search.order in ("newest", "oldest") and self._times is not None:
            times = self._times.to_numpy()[rows]
            keys = times.astype(float) * (-1 if search.order == "newest" else 1)
            keys[np.isnat(times)] = np.inf
        wanted, considered = search.skip + PAGE + 1, 0
        moments: list[int] = []
        # Sorting only the best is what keeps this quick.
        while len(moments) < wanted and considered < len(rows):
            considered = min(16 * max(considered, wanted), len(rows))
            best = np.flatnonzero(keys <= np.partition(keys, considered - 1)[considered - 1])
            moments = self._apart(rows[best[np.argsort(keys[best], kind="stable")]], wanted)
        return {
            "windows": len(rows),
            "moments": self._described(moments[search.skip : wanted - 1]),
            "more": len(moments) == wanted,
        }

    def dots(self, asked: MapView) -> list[list[Any]]:
        """Of the matching windows, the highest in each cell of a grid over the view."""
        left, top, right, bottom = asked.view
        if "latitude" not in self.windows or right <= left or bottom <= top:
            return []
        rows = np.flatnonzero(self._matching(asked) & self._inside(asked.view))
        x, y = self._map_points
        column = ((x[rows] - left) * (asked.across / (right - left))).astype(np.int32)
        line = ((y[rows] - top) * (asked.down / (bottom - top))).astype(np.int32)
        cells, loads = line * (asked.across + 1) + column, self._loads[rows]
        highest = np.full((asked.down + 1) * (asked.across + 1), -np.inf)
        np.maximum.at(highest, cells, loads)
        tops = np.flatnonzero(loads == highest[cells])
        rows = rows[tops[np.unique(cells[tops], return_index=True)[1]]]
        rows = rows[np.argsort(self._loads[rows])]
        kinds = np.array(KINDS)[kind_numbers(self.windows.iloc[rows])]
        columns = x[rows].round(10), y[rows].round(10), kinds, self._drives[rows], rows
        return [column.tolist() for column in columns]

    def _matching(self, wanted: Filter) -> np.ndarray:
        match = self._counted.copy() if wanted.motion == "under way" else np.isfinite(self._loads)
        if wanted.motion not in ("under way", "any"):
            match &= self._where("motion", lambda motion: motion == wanted.motion)
        if wanted.band:
            chosen = np.array([band.name in wanted.band for band in BANDS] + [False])
            match &= chosen[self._bands]
        if wanted.min_load is not None:
            match &= self._loads >= wanted.min_load
        if wanted.max_load is not None:
            match &= self._loads <= wanted.max_load
        if wanted.tag:
            match &= self._where("tags", lambda tags: set(wanted.tag) <= set(tags.split(";")))
        if wanted.name:
            match &= self._where("video", lambda name: wanted.name.casefold() in name.casefold())
        if wanted.first_day and self._times is not None:
            match &= self._days >= np.datetime64(wanted.first_day)
        if wanted.last_day and self._times is not None:
            match &= self._days <= np.datetime64(wanted.last_day)
        if wanted.area and "latitude" in self.windows:
            match &= self._inside(wanted.area)
        return match

    def _where(self, column: str, test: Callable[[str], bool]) -> np.ndarray:
        if column not in self.windows:
            return np.zeros(len(self.windows), bool)
        text = self.windows[column].cat
        return np.array(list(map(test, text.categories.tolist())))[text.codes.to_numpy()]

    def _inside(self, box: list[float]) -> np.ndarray:
        (x, y), (left, top, right, bottom) = self._map_points, box
        return (x >= left) & (x < right) & (y >= top) & (y < bottom)

    def _apart(self, ranked: np.ndarray, count: int) -> list[int]:
        drives = self._drives[ranked]
        gaps_s = np.clip(self._lengths_s[drives] / 12, *_APART_S)
        moments = zip(map(int, ranked), drives, self._starts_s[ranked], gaps_s, strict=True)
        return list(islice(spaced(moments), count))

    def _described(self, rows: Any) -> list[dict[str, Any]]:
        table = self.windows.iloc[rows]
        table = table.assign(
            row=rows, drive=self._drives[rows], kind=np.array(KINDS)[kind_numbers(table)]
        )
        table["band"] = np.array([*(band.name for band in BANDS), ""])[
            band_numbers(table["percentile"])
        ]
        if "latitude" in table:
            table["x"], table["y"] = _on_map(
                table["latitude"].to_numpy(), table["longitude"].to_numpy()
            )
        windows = table.astype(object).where(table.notna(), None).to_dict("records")
        return [
            {key: value for key, value in window.items() if not str(key).startswith("time_")}
            | {"reasons": reasons(window), "when": when(window)}
            for window in windows
        ]

    def _extent(self) -> list[float] | None:
        if "latitude" not in self.windows or self.windows["latitude"].isna().all():
            return None
        north, east = self.windows["latitude"], self.windows["longitude"]
        x, y = _on_map(np.array([north.max(), north.min()]), np.array([east.min(), east.max()]))
        return [x[0], y[0], x[1], y[1]]

    @cached_property
    def _map_points(self) -> tuple[np.ndarray, np.ndarray]:
        return _on_map(self.windows["latitude"].to_numpy(), self.windows["longitude"].to_numpy())

    @cached_property
    def _bands(self) -> np.ndarray:
        return band_numbers(self.windows["percentile"]).astype(np.int8)

    @cached_property
    def _times(self) -> pd.Series | None:
        known = [self.windows[name] for name in ("time_utc", "time_camera") if name in self.windows]
        return known[0].fillna(known[-1]) if known else None

    @cached_property
    def _days(self) -> np.ndarray:
        return np.asarray(self._times, "datetime64[D]")


def _on_map(latitude: np.ndarray, longitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Web Mercator, as map tiles use."""
    north = np.radians(latitude.clip(-_LAST_LATITUDE, _LAST_LATITUDE))
    return longitude / 360 + 0.5, 0.5 - np.arctanh(np.sin(north)) / (2 * np.pi)
