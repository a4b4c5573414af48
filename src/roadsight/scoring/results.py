"""What scoring found. The API, the report and the viewer all read this one object."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import pandas as pd

from roadsight.core.errors import name_some
from roadsight.core.model import Floats
from roadsight.gps.positions import route_geojson
from roadsight.gps.track import Track
from roadsight.recordings.base import UNKNOWN_SPEEDS
from roadsight.recordings.find import VIDEO_SUFFIXES
from roadsight.scoring.columns import TIME_COLUMNS
from roadsight.scoring.drives import Drive, Survey
from roadsight.scoring.origin import RUN_FILE, Origin, run_record
from roadsight.scoring.places import demanding_places
from roadsight.scoring.subtitles import subtitle_files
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
        columns = ["video", *filter(self.windows.__contains__, TIME_COLUMNS)]
        starts = self.windows[columns].drop_duplicates("video")
        return summarise_drives(self.windows).merge(starts, "left", "video")

    @cached_property
    def extremes(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The most and the least demanding moments."""
        return extreme_moments(self.windows, count=3)

    @cached_property
    def places(self) -> pd.DataFrame:
        return demanding_places(self.windows) if "latitude" in self.windows else pd.DataFrame()

    @property
    def record(self) -> bytes:
        return run_record(self.origin, self.card, self.rating_quantiles.tolist())

    def files(self, *, parquet: bool, subtitles: bool = False) -> dict[str, bytes]:
        """By name. scores.csv comes last, since it marks a finished run."""
        files = {"drives.csv": table_bytes(self.summary), RUN_FILE: self.record}
        if parquet:
            files["scores.parquet"] = self.windows.to_parquet(index=False)
        if subtitles:
            files |= subtitle_files(self.windows, self.drives)
        if "latitude" in self.windows:
            files["route.geojson"] = json.dumps(route_geojson(self.windows, self.tracks)).encode()
        if self.failures:
            failures = pd.DataFrame(self.failures.items(), columns=["video", "error"])
            files["failures.csv"] = table_bytes(failures)
        return files | {"scores.csv": table_bytes(self.windows)}

    def notices(self) -> list[str]:
        notices = [*self.failures.values(), *self._damage(), *self._speeds()]
        if short := self.windows["video"][self.windows["status"] == "short"].tolist():
            notices.append(f"{name_some(short)}: shorter than a window, so given no load.")
        return notices

    def problems(self) -> list[str]:
        """Failures and damage, with no folder names from this machine."""
        failures = [
            # Only videos are named from their folder. A GPS log is named as the user gave it.
            f"{name if name in self.origin.sizes else PurePath(name).name}: {_cause(name, why)}"
            for name, why in self.failures.items()
        ]
        return failures + self._damage() + self._speeds()

    def _speeds(self) -> list[str]:
        """Messages about files that do not say how fast they were taken."""
        names: dict[str, list[str]] = defaultdict(list)
        for survey in (file.survey for drive in self.drives.values() for file in drive):
            names[_speed_notice(survey)].append(survey.file.name)
        return [f"{name_some(names[notice])}: {notice}" for notice in filter(None, names)]

    def _damage(self) -> list[str]:
        """A message for each drive that could be scored only in part."""
        lost = self.windows[self.windows["status"] == "damaged"].groupby("video")["start_s"].min()
        cut = {name: drive[-1] for name, drive in self.drives.items() if drive[-1].survey.cut_short}
        first_s = {name: file.end_s for name, file in cut.items()} | lost.to_dict()
        notices = []
        for name in (name for name in first_s if name not in self.failures):
            time_s, drive = first_s[name], self.drives[name]
            file = [one for one in drive if one.start_s <= time_s + 1e-3][-1]
            is_video = PurePath(name).suffix.lower() in VIDEO_SUFFIXES
            notices.append(
                f"{file.survey.file.name}: the file is damaged{'' if is_video else ' or has a gap'}"
                f"{' and ends early' * file.survey.cut_short}. The readable part is scored; the "
                f"first loss is near {max(0, time_s - file.start_s):.1f} s."
            )
        return notices


def _cause(name: str, message: str) -> str:
    """What follows the path in a message. A folder's name may hold a colon too."""
    return message.split(PurePath(name).name or name, 1)[-1].partition(": ")[2]


def _speed_notice(survey: Survey) -> str:
    if why := UNKNOWN_SPEEDS.get(survey.unknown_speed):
        if survey.pace:
            return (
                f"{why}, {survey.pace:.3g} times as fast as its GPS log, so it is given no load. "
                f"--frame-rate {survey.frame_rate / survey.pace:.4g} scores it in real time."
            )
        return f"{why}, so it is given no load. Give the rate it was taken at as --frame-rate."
    if survey.pace and not (survey.file.frame_rate or survey.file.recording):
        return (
            f"{UNKNOWN_SPEEDS['no_rate']}, so the {survey.frame_rate:g} fps of cameras that use "
            "this name is taken. --frame-rate sets another."
        )
    return ""
