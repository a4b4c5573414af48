"""What scoring found. The API, the report and the viewer all read this one object."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from roadsight.core.errors import name_some
from roadsight.core.model import Floats
from roadsight.gps.positions import route_geojson
from roadsight.gps.track import Track
from roadsight.scoring.drives import Drive
from roadsight.scoring.origin import RUN_FILE, Origin, run_record
from roadsight.scoring.places import demanding_places
from roadsight.scoring.summary import extreme_moments, summarise_drives
from roadsight.tables.writer import table_bytes


class Thumbnail(NamedTuple):
    video: str
    start_s: float
    jpeg: str
    """In base 64."""


@dataclass
class Results:
    card: dict[str, Any]
    """The model's."""
    rating_quantiles: Floats
    windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rows of scores.csv."""
    drives: dict[str, Drive] = field(default_factory=dict)
    tracks: dict[str, Track | None] = field(default_factory=dict)
    thumbnails: list[Thumbnail] = field(default_factory=list)
    """Of a bounded number of windows, the highest if not all."""
    failures: dict[str, str] = field(default_factory=dict)
    """By name, the message for each file that could not be scored."""
    origin: Origin = field(default_factory=Origin)
    folder: Path | None = None
    """Where they were read back from. Then only the windows, model and origin are known."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The rows of drives.csv."""
        return summarise_drives(self.windows)

    @cached_property
    def extremes(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The most and the least demanding moments."""
        return extreme_moments(self.windows, count=3)

    @cached_property
    def places(self) -> pd.DataFrame:
        return demanding_places(self.windows) if "latitude" in self.windows else pd.DataFrame()

    def files(self, *, parquet: bool) -> dict[str, bytes]:
        """By name. scores.csv comes last, since it marks a finished run."""
        files = {"drives.csv": table_bytes(self.summary)}
        files[RUN_FILE] = run_record(self.origin, self.card, self.rating_quantiles.tolist())
        if parquet:
            files["scores.parquet"] = self.windows.to_parquet(index=False)
        if "latitude" in self.windows:
            files["route.geojson"] = json.dumps(route_geojson(self.windows, self.tracks)).encode()
        if self.failures:
            failures = pd.DataFrame(self.failures.items(), columns=["video", "error"])
            files["failures.csv"] = table_bytes(failures)
        return files | {"scores.csv": table_bytes(self.windows)}

    def notices(self) -> list[str]:
        notices = [*self.failures.values(), *self._damage()]
        if short := self.windows["video"][self.windows["status"] == "short"].tolist():
            notices.append(f"{name_some(short)}: shorter than a window, so given no load.")
        return notices

    def problems(self) -> list[str]:
        """Failures and damage, with no folder names from this machine."""
        failures = [f"{name}: {why.partition(': ')[2]}" for name, why in self.failures.items()]
        return failures + self._damage()

    def _damage(self) -> list[str]:
        """A message for each drive that could be scored only in part."""
        lost = self.windows[self.windows["status"] == "damaged"].groupby("video")["start_s"].min()
        cut = {name: drive[-1] for name, drive in self.drives.items() if drive[-1].survey.cut_short}
        first_s = {name: file.end_s for name, file in cut.items()} | lost.to_dict()
        return [
            f"{name}: the file is damaged{' and ends early' * (name in cut)}. The readable part "
            f"is scored; the first loss is near {time_s:.1f} s."
            for name, time_s in first_s.items()
            if name not in self.failures
        ]
