"""`roadsight.clips`: choosing and cutting the clips of a study."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public, require_choice
from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.progress import progress
from roadsight.core.storage import PathLike
from roadsight.curation.candidates import Candidates
from roadsight.curation.density import choose_counter
from roadsight.curation.export import clip_name, drive_names, source_mark, write_clips
from roadsight.curation.labels import DENSITIES, FEATURES, read_scene_labels
from roadsight.curation.selection import select_clips
from roadsight.curation.sequences import CLIP_S, find_sequences
from roadsight.curation.statistics import clip_statistics
from roadsight.gps.align import GpsLogs, GpsPaths
from roadsight.gps.positions import POSITION_COLUMNS, add_positions
from roadsight.gps.track import Track
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.folder import Folder
from roadsight.outputs.record import publish, read_record
from roadsight.recordings.base import Recording
from roadsight.recordings.clip_folders import CLIP_LIST
from roadsight.recordings.find import STILL_SUFFIXES, VIDEO_SUFFIXES, files_in
from roadsight.recordings.open import Sources, of_known_speed, open_recordings
from roadsight.scoring.locate import FootageFinder
from roadsight.scoring.saved import read_results
from roadsight.scoring.stimuli import choose_by_load, clip_list, clip_marks, save_clips
from roadsight.tables.reader import TableSource
from roadsight.tables.writer import table_bytes

_BY_LOAD = ("extremes", "spread")
_KMH_PER_MPH = 1.609344


@public
def clips(
    videos: Sources,
    *,
    out: PathLike | None = None,
    frame_rate: float | None = None,
    gps: GpsPaths = None,
    gps_offset_s: float | None = None,
    labels: PathLike | None = None,
    scores: TableSource | None = None,
    count: int | None = None,
    per_drive: int | None = None,
    strategy: defaults.Strategy = defaults.STRATEGY,
    min_speed_mph: float = defaults.MIN_SPEED_MPH,
    detector: str = defaults.COUNTER,
    blur: bool = False,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> pd.DataFrame:
    """Choose two-second clips from drives, and return a row for each.

    Args:
        videos: files, folders or recordings.
        out: a folder for the clips, clips.csv, sequences.csv, statistics.csv and report.html.
        frame_rate: the rate at which frames were taken, for raw video, time-lapses and folders.
        gps: logs or folders of logs. By default a log named like the video, or the video's own.
        gps_offset_s: how far the log's clock is ahead of the video's.
        labels: a table of `video,start_s,end_s` and what is known of each stretch.
        scores: results of `score` for these videos, or its data frame, to choose by load.
        count: how many to choose. By default all location groups, 500 evenly, or 40 by load.
        per_drive: with `scores`, the most clips from one drive.
        strategy: `location` takes groups from one place whose densities differ most, `even` samples
            each combination of densities equally, and `auto` does the two in turn. With
            `scores`, `extremes` takes the highest and lowest loads, and `spread` or `auto` covers
            their range.
        min_speed_mph: slower stretches are dropped.
        detector: what counts road users: `scene`, or an object detector's hub name or folder.
        blur: whether faces and number plates are made unreadable.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    require_choice("strategy", strategy, get_args(defaults.Strategy))
    for option, value in {"count": count, "per_drive": per_drive}.items():
        if value is not None and value < 1:
            raise InputError(f"{option} must be at least 1, not {value}.")
    check_output_folder(out, [CLIP_LIST, "statistics.csv"], labels, *as_list(gps))
    if scores is not None:
        if (
            strategy in ("location", "even")
            or labels
            or gps
            or frame_rate
            or gps_offset_s is not None
        ):
            raise InputError(
                "--scores chooses by load, with --strategy extremes or spread, and takes no "
                "labels, GPS or frame rate: its times and positions are those of the results."
            )
        count = count or defaults.CLIPS_BY_LOAD
        return _by_load(videos, scores, out, strategy, count, per_drive, min_speed_mph, blur)
    if strategy in _BY_LOAD or per_drive:
        option = f"--strategy {strategy}" if strategy in _BY_LOAD else "--per-drive"
        raise InputError(f"{option} needs --scores, a folder that `score` wrote.")
    counter, videos = choose_counter(detector, device), as_list(videos)
    if not (opened := {one.name: one for one in open_recordings(videos, frame_rate)}):
        raise InputError("no video was given.")
    drives = dict(zip(opened, drive_names(list(opened)), strict=True))
    _refuse_other_footage(out, lambda clip: clip.rpartition("_")[0] in drives.values())
    lengths_s = {name: video.duration_s for name, video in opened.items()}
    labelled = read_scene_labels(labels, lengths_s) if labels is not None else {}
    if labelled and (rest := [name for name in opened if name not in labelled]):
        warn(f"{labels} has no rows for {name_some(rest)}; their features are estimated.")
    roots = [Path(one) for one in videos if isinstance(one, PathLike)]
    tracks = _real_time_tracks(list(opened.values()), gps, gps_offset_s, roots)
    opened = {name: opened[name] for name in tracks}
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
    _warn_if_fewer(len(chosen), count)
    chosen = add_positions(chosen, tracks)
    chosen["drive"] = chosen["video"].map(drives)
    chosen["clip"] = list(map(clip_name, chosen["drive"], chosen["start_s"], strict=True))
    columns = ["clip", "drive", "location_group", "video", "start_s", "end_s", "sequence"]
    chosen = chosen.reindex(columns=[*columns, *FEATURES, "group_score", *POSITION_COLUMNS])
    if out is not None:
        estimated = any(not set(DENSITIES) <= set(labelled.get(name, ())) for name in opened)
        _refuse_other_clips(out, _marks(chosen, opened))
        _write(Path(out), chosen, sequences, opened, detector if estimated else None, labels, blur)
    return chosen


def _real_time_tracks(
    videos: list[Recording], gps: GpsPaths, offset_s: float | None, roots: list[Path]
) -> dict[str, Track | None]:
    """By name, for the videos in which two seconds are two real seconds."""
    paths = {video.name: video.path or Path(video.name) for video in videos}
    timed = {paths[video.name]: video for video in of_known_speed(videos)}
    if not (tracks := GpsLogs(gps, list(paths.values()), offset_s, roots).tracks(timed)):
        raise InputError(f"{name_some(paths)}: none is in real time, so give --frame-rate.")
    return {name: tracks[path] for name, path in paths.items() if path in tracks}


def _by_load(
    videos: Sources,
    scores: TableSource,
    out: PathLike | None,
    strategy: str,
    count: int,
    per_drive: int | None,
    min_speed_mph: float,
    blur: bool,
) -> pd.DataFrame:
    results = read_results(scores)
    finder, names = FootageFinder(results, videos), results.windows["video"].cat.categories.tolist()
    if (windows := results.windows[finder.is_given()]).empty:
        raise InputError(f"none of these videos is in the scores, which are of {name_some(names)}.")
    if "speed_kmh" in windows:
        windows = windows[~(windows["speed_kmh"] < min_speed_mph * _KMH_PER_MPH)]
    strategy = "spread" if strategy == "auto" else strategy
    chosen = choose_by_load(windows, strategy=strategy, count=count, per_drive=per_drive)
    if chosen.empty:
        raise InputError("no window of these videos has a load while the car is under way.")
    _warn_if_fewer(len(chosen), count)
    listed = clip_list(chosen, names)
    if out is not None:
        _refuse_other_clips(out, clip_marks(listed, finder))
        save_clips(Path(out), listed, finder, blur=blur)
    return listed


def _warn_if_fewer(chosen: int, count: int | None) -> None:
    if count and chosen < count:
        warn(f"only {chosen} of the {count} clips asked for could be chosen.")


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


def _rule_out_damage(candidates: Candidates, videos: Mapping[str, Recording]) -> None:
    for number, row in enumerate(candidates.sequences.itertuples()):
        video = videos[row.video]
        if not video.is_intact(row.start_s, row.end_s):
            for clip in np.flatnonzero(candidates.sequence == number):
                start_s = candidates.start_s[clip]
                candidates.free[clip] = video.is_intact(start_s, start_s + CLIP_S)


def _refuse_other_footage(out: PathLike | None, is_ours: Callable[[str], bool]) -> None:
    media = [] if out is None else files_in(Path(out), VIDEO_SUFFIXES | STILL_SUFFIXES)
    if others := [path.name for path in media if not is_ours(path.stem)]:
        raise InputError(
            f"{out}: the folder holds other footage or an earlier choice of clips "
            f"({name_some(others, 3)}), which a study would take in too. Choose an empty folder."
        )


def _refuse_other_clips(out: PathLike, marks: Mapping[str, str]) -> None:
    """A clip may be replaced only by one of the same name from the same video."""
    record = read_record(Folder(out))
    same = {name for name in marks if record.get(name, ("", ""))[1] in ("", marks[name])}
    _refuse_other_footage(out, lambda clip: f"{clip}.mp4" in same)


def _marks(chosen: pd.DataFrame, videos: Mapping[str, Recording]) -> dict[str, str]:
    return {f"{row.clip}.mp4": source_mark(videos[row.video].path) for row in chosen.itertuples()}


def _write(
    out: Path,
    chosen: pd.DataFrame,
    sequences: pd.DataFrame,
    videos: Mapping[str, Recording],
    detector: str | None,
    labels: PathLike | None,
    blur: bool,
) -> None:
    from roadsight.reports.clips import clips_report

    with progress("Writing clips", len(chosen)) as advance:
        for name, rows in chosen.groupby("video"):
            targets = {row.start_s: out / f"{row.clip}.mp4" for row in rows.itertuples()}
            for _ in write_clips(videos[str(name)], targets, blur=blur):
                advance(1)
    statistics = clip_statistics(chosen)
    results = {
        "sequences.csv": table_bytes(sequences.round(3)),
        "statistics.csv": table_bytes(statistics),
        "report.html": clips_report(chosen, sequences, statistics, detector),
        CLIP_LIST: table_bytes(chosen),
    }
    kept = _marks(chosen, videos)
    # The labels may be an earlier run's listing that the user has edited.
    if labels is not None and Path(labels).resolve() == (out / "sequences.csv").resolve():
        del results["sequences.csv"]
        kept["sequences.csv"] = ""
    publish(out, "clips", results, kept)
