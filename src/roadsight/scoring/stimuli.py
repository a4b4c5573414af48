"""Choosing scored windows by their load, and saving windows as a study's clips."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.curation.export import clip_name, drive_names, source_mark, write_clips
from roadsight.curation.sequences import CLIP_S
from roadsight.outputs.record import publish
from roadsight.recordings.clip_folders import CLIP_LIST
from roadsight.scoring.locate import FootageFinder
from roadsight.scoring.summary import counts, is_photo, text_column
from roadsight.tables.writer import table_bytes

_CARRIED = ["file", "file_start_s", "latitude", "longitude", "speed_kmh", "time_utc", "time_camera"]


def choose_by_load(
    windows: pd.DataFrame, *, strategy: str, count: int, per_drive: int | None
) -> pd.DataFrame:
    """Return windows that do not overlap, the highest first.

    `extremes` takes the highest and the lowest in turn, and names each in `level`. `spread` takes
    the nearest to each of `count` evenly spaced loads.
    """
    rows = windows[counts(windows) & ~is_photo(windows)]
    loads, starts_s = rows["load"].to_numpy(), rows["start_s"].to_numpy()
    drives, free = rows["video"].factorize()[0], np.ones(len(rows), bool)
    if rows.empty:
        return rows
    count, upper = min(count, len(rows)), loads >= np.median(loads)
    # From the ends inwards, since few windows lie there and a drive's share may run out.
    is_high = np.arange(count) % 2 == 0
    inwards = np.arange(count) // 2 / max(count - 1, 1) * np.ptp(loads) * (strategy == "spread")
    targets = np.where(is_high, loads.max() - inwards, loads.min() + inwards)
    chosen: list[int] = []
    taken: Counter[int] = Counter()
    for target, high in zip(targets, is_high, strict=True):
        open_to = np.flatnonzero(free & (upper == high) if strategy == "extremes" else free)
        if len(open_to):
            chosen.append(best := open_to[np.abs(loads[open_to] - target).argmin()])
            taken[drives[best]] += 1
            own = np.flatnonzero(drives == drives[best])
            free[own] &= np.abs(starts_s[own] - starts_s[best]) > CLIP_S - 1e-3
            free[own] &= taken[drives[best]] != per_drive
    if strategy == "extremes":
        rows = rows.assign(level=np.where(upper, "high", "low"))
    return rows.iloc[chosen].sort_values("load", ascending=False, kind="stable")


def clip_list(chosen: pd.DataFrame, videos: list[str]) -> pd.DataFrame:
    """The rows of clips.csv. `videos` are all the drives, so that no name depends on the choice."""
    drives = chosen["video"].astype("str").map(dict(zip(videos, drive_names(videos), strict=True)))
    texts = {
        name: text_column(chosen, name) for name in ("video", "status", "motion", "tags", "why")
    }
    clips = chosen.assign(
        clip=list(map(clip_name, drives, chosen["start_s"], strict=True)), drive=drives, **texts
    )
    if "time_utc" in clips:
        clips["time_utc"] = clips["time_utc"].dt.tz_localize("UTC")
    columns = ["clip", "drive", "video", "start_s", "end_s", "level", "load", "percentile"]
    columns += ["status", "motion", "tags", "why", *_CARRIED]
    return clips[[name for name in columns if name in clips]].reset_index(drop=True)


def clip_marks(clips: pd.DataFrame, finder: FootageFinder) -> dict[str, str]:
    files = (Path(finder.find(name).location) for name in clips.get("file", clips["video"]))
    return dict(zip(clips["clip"] + ".mp4", map(source_mark, files), strict=True))


def save_clips(
    out: Path, clips: pd.DataFrame, finder: FootageFinder, *, blur: bool = False
) -> None:
    """Write the clips of a `clip_list`, and then the list."""
    rows = list(clips.itertuples())
    for row in rows:  # nothing is written if a video is missing
        for name, begins_s, ends_s in finder.files(row.video):
            if begins_s < row.end_s and ends_s > row.start_s:
                finder.find(name)

    def write(row: Any) -> None:
        drive = finder.recording(row.video, row.start_s, row.end_s)
        list(write_clips(drive, {row.start_s: out / f"{row.clip}.mp4"}, blur=blur))

    in_turn = sorted(rows, key=lambda row: (row.video, row.start_s))
    list(tracked("Writing clips", ordered_map(write, in_turn), len(rows)))
    publish(out, "clips", {CLIP_LIST: table_bytes(clips)}, clip_marks(clips, finder))
