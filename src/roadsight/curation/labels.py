"""Reading a table of the six features that describe a stretch of road."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.storage import PathLike
from roadsight.recordings.clip_folders import item_name
from roadsight.tables.reader import read_table
from roadsight.tables.table import Table

DENSITIES = ["pedestrian_density", "vehicle_density"]
FEATURES = ["layout", "carriageway", "lanes", "manoeuvre", *DENSITIES]
_ALIASES = {
    "video": ["drive", "file"],
    "start_s": ["start"],
    "end_s": ["end"],
    "layout": ["road_layout", "current_road_layout", "road"],
    "carriageway": ["carriageway_type"],
    "lanes": ["number_of_lanes"],
    "manoeuvre": ["maneuver", "car_manoeuvre", "current_car_manoeuvre"],
    "pedestrian_density": ["pedestrians", "ped_density"],
    "vehicle_density": ["vehicles"],
}


def read_scene_labels(path: PathLike, lengths_s: Mapping[str, float]) -> dict[str, pd.DataFrame]:
    """Return, for each labelled video, `start_s`, `end_s` and the features that the table has."""
    table = read_table(path, ("start_s", "end_s"), aliases=_ALIASES)
    labels = pd.DataFrame({edge: _seconds(table, edge) for edge in ("start_s", "end_s")})
    table.refuse(labels["end_s"] <= labels["start_s"], "end_s", "is not after start_s")
    for feature in filter(table.has, FEATURES):
        if feature in DENSITIES:
            labels[feature] = table.numbers(feature)
            table.refuse(~labels[feature].isin(range(4)), feature, "is not 0, 1, 2 or 3")
        else:
            words = table.text(feature, allow_empty=True).str.casefold()
            labels[feature] = words.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True).to_numpy()
    if not labels.columns.isin(FEATURES).any():
        raise InputError(f"{path}: the table has none of the columns {', '.join(FEATURES)}.")
    labels["video"] = _videos_named(table, list(lengths_s))
    if table.text("end_s").str.fullmatch(r"\d+:\d\d:00").all():
        table.refuse(
            labels["end_s"] > labels["video"].map(lengths_s) + 60,
            "end_s",
            "is long after the video's end. A spreadsheet takes 1:05 for hours, so type 0:01:05",
        )
    ordered = labels.dropna(subset="video").sort_values("start_s")
    overlapping = ordered["start_s"] < ordered.groupby("video")["end_s"].shift() - 1e-6
    faulty = overlapping.reindex(labels.index, fill_value=False)
    table.refuse(faulty, "start_s", "lies inside another row of the same video")
    return {str(video): rows.drop(columns="video") for video, rows in ordered.groupby("video")}


def _seconds(table: Table, column: str) -> np.ndarray:
    text = table.text(column)
    if not text.str.contains(":").any():
        return table.numbers(column)
    parts = text.str.replace(",", ".").str.extract(r"^(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d+)?)$")
    table.refuse(parts[2].isna(), column, "is not a time such as 1:05 or 0:01:05.5")
    return parts.astype(float).fillna(0).to_numpy() @ [3600, 60, 1]


def _videos_named(table: Table, videos: Sequence[str]) -> list[str | None]:
    if not table.has("video"):
        if len(videos) > 1:
            raise InputError(f"{table.path}: a column `video` must say which video each row is of.")
        return [videos[0]] * len(table)

    spelt: dict[str, set[str]] = defaultdict(set)
    for video, path in zip(videos, map(PurePosixPath, videos), strict=True):
        for spelling in (video, path.name, path.stem, str(path.with_suffix(""))):
            spelt[item_name(spelling)].add(video)
    whole = {item_name(video): video for video in videos}

    def fitting(name: str) -> set[str]:
        endings = (name.split("/", cuts)[-1] for cuts in range(1, name.count("/") + 1))
        return spelt[name] | {whole[ending] for ending in endings if ending in whole}

    written = table.text("video").str.replace("\\", "/")
    matches = {name: fitting(name) for name in written.unique()}
    table.refuse(written.map(lambda name: len(matches[name]) > 1), "video", "fits several videos")
    unknown = [name for name, found in matches.items() if not found]
    if len(unknown) == len(matches):
        raise InputError(
            f"{table.path}: it labels {name_some(unknown)}, but the videos are {name_some(videos)}."
        )
    if unknown:
        warn(f"{table.path}: no video was given for the rows of {name_some(unknown)}.")
    return [next(iter(matches[name]), None) for name in written]
