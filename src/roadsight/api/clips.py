"""`roadsight.clips`: choosing and cutting the clips of a study."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from roadsight.arguments import as_list, expands_home, require_choice
from roadsight.curation.candidates import Candidates
from roadsight.curation.export import clip_name, drive_names, write_clips
from roadsight.curation.labels import DENSITIES, FEATURES, read_scene_labels
from roadsight.curation.selection import Strategy, select_clips
from roadsight.curation.sequences import CLIP_S, find_sequences
from roadsight.curation.statistics import clip_statistics
from roadsight.errors import InputError, name_some, warn
from roadsight.features.detector import DEFAULT_DETECTOR, Detector
from roadsight.load.route import POSITION_COLUMNS, add_positions
from roadsight.progress import progress
from roadsight.recordings.clip_folders import CLIP_LIST
from roadsight.recordings.find import STILL_SUFFIXES, VIDEO_SUFFIXES, distinct_names, find_media
from roadsight.recordings.gps.align import GpsLogs, GpsPaths
from roadsight.recordings.video import Video
from roadsight.storage import PathLike, check_output_folder
from roadsight.tables.writer import write_table


@expands_home
def clips(
    videos: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    gps: GpsPaths = None,
    gps_offset_s: float | None = None,
    labels: PathLike | None = None,
    count: int | None = None,
    strategy: Strategy = "auto",
    min_speed_mph: float = 5.0,
    detector: str = DEFAULT_DETECTOR,
    seed: int = 0,
    device: str = "auto",
) -> pd.DataFrame:
    """Choose two-second clips from drives, and return a row for each.

    `location` takes groups of clips from one place whose densities differ most. `even` samples
    each combination of densities equally. `auto` takes groups, then fills `count` evenly.
    With `out`, write the clips, `clips.csv`, `sequences.csv`, `statistics.csv` and `report.html`.
    """
    require_choice("strategy", strategy, get_args(Strategy))
    if count is not None and count < 1:
        raise InputError(f"count must be at least 1, not {count}.")
    paths = find_media(videos)
    check_output_folder(out, [CLIP_LIST, "statistics.csv"], labels, *as_list(gps))
    opened = dict(zip(distinct_names(paths), map(Video, paths), strict=True))
    labelled = read_scene_labels(labels, list(opened)) if labels is not None else {}
    if labelled and (rest := [name for name in opened if name not in labelled]):
        warn(f"{labels} has no rows for {name_some(rest)}; their features are estimated.")
    by_path = GpsLogs(gps, paths, gps_offset_s).tracks({one.path: one for one in opened.values()})
    tracks = {name: by_path[video.path] for name, video in opened.items()}
    if gps and (rest := [name for name, track in tracks.items() if track is None]):
        warn(f"there is no GPS for {name_some(rest)}.")
    counter = Detector(detector, device=device, quick=True)
    found = {
        name: find_sequences(
            video, tracks[name], labelled.get(name), counter, min_speed_mph=min_speed_mph
        )
        for name, video in opened.items()
    }
    sequences = _numbered(found, min_speed_mph)

    candidates = Candidates(sequences)
    _rule_out_damage(candidates, opened)
    chosen = select_clips(candidates, tracks, strategy=strategy, count=count, seed=seed)
    if count and len(chosen) < count:
        warn(f"only {len(chosen)} of the {count} clips asked for could be chosen.")
    chosen = add_positions(chosen, tracks)
    chosen["drive"] = chosen["video"].map(dict(zip(opened, drive_names(list(opened)), strict=True)))
    chosen["clip"] = list(map(clip_name, chosen["drive"], chosen["start_s"]))
    columns = ["clip", "drive", "location_group", "video", "start_s", "end_s", "sequence"]
    chosen = chosen.reindex(columns=[*columns, *FEATURES, "group_score", *POSITION_COLUMNS])
    if out is not None:
        estimated = any(not set(DENSITIES) <= set(labelled.get(name, ())) for name in opened)
        _write(Path(out), chosen, sequences, opened, detector if estimated else None)
        listing = Path(out) / "sequences.csv"
        # The labels may be an earlier run's listing that the user has edited.
        if labels is None or Path(labels).resolve() != listing.resolve():
            write_table(sequences.round(3), listing)
    return chosen


def _numbered(found: Mapping[str, pd.DataFrame], min_speed_mph: float) -> pd.DataFrame:
    empty = [name for name, sequences in found.items() if sequences.empty]
    message = (
        f"{name_some(empty)}: no stretch of {CLIP_S:g} s has the car above {min_speed_mph:g} mph "
        "in an unchanging scene."
    )
    if len(empty) == len(found):
        raise InputError(f"{message} A lower --min-speed keeps slower driving.")
    if empty:
        warn(message)
    sequences = pd.concat(found, names=["video"]).reset_index("video").reset_index(drop=True)
    return sequences.assign(sequence=sequences.index + 1)


def _rule_out_damage(candidates: Candidates, videos: Mapping[str, Video]) -> None:
    for number, row in enumerate(candidates.sequences.itertuples()):
        video = videos[row.video]
        if not video.is_intact(row.start_s, row.end_s):
            for clip in np.flatnonzero(candidates.sequence == number):
                start_s = candidates.start_s[clip]
                candidates.free[clip] = video.is_intact(start_s, start_s + CLIP_S)


def _write(
    out: Path,
    chosen: pd.DataFrame,
    sequences: pd.DataFrame,
    videos: Mapping[str, Video],
    detector: str | None,
) -> None:
    from roadsight.reports.clips import write_clips_report

    files = {f"{clip}.mp4" for clip in chosen["clip"]}
    media = (
        path for path in out.glob("*") if path.suffix.lower() in VIDEO_SUFFIXES | STILL_SUFFIXES
    )
    if others := sorted(
        path.name for path in media if path.name not in files and path.name[0] != "."
    ):
        raise InputError(
            f"{out}: the folder holds other footage ({name_some(others, 3)}), which a study would "
            "take for clips. Choose an empty folder."
        )
    with progress("Writing clips", len(chosen)) as advance:
        for name, rows in chosen.groupby("video"):
            targets = {row.start_s: out / f"{row.clip}.mp4" for row in rows.itertuples()}
            for _ in write_clips(videos[str(name)], targets):
                advance(1)
    statistics = clip_statistics(chosen)
    write_table(statistics, out / "statistics.csv")
    write_table(chosen, out / CLIP_LIST)
    write_clips_report(out / "report.html", chosen, sequences, statistics, detector)
