"""The scores as WebVTT subtitles, a file for each video."""

import html
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.storage import json_digest
from roadsight.scoring.drives import Drive

_LONGEST_NAME_BYTES = 255


def subtitle_files(scores: pd.DataFrame, drives: Mapping[str, Drive]) -> dict[str, bytes]:
    """By name. Players load subtitles that are named like the video, so the names follow its."""
    texts = {}
    for video, rows in scores.groupby("video", sort=False):
        starts_s = rows["start_s"].to_numpy()
        # Where windows overlap, a cue gives way to the next.
        ends_s = np.minimum(rows["end_s"].to_numpy(), np.append(starts_s[1:], np.inf))
        captions = list(map(_caption, rows.to_dict("records")))
        for file in drives[str(video)]:
            survey = file.survey
            first_s, last_s = (
                np.clip(times_s - file.start_s, 0, survey.duration_s) / survey.pace_given
                for times_s in (starts_s, ends_s)
            )
            cues = [
                f"{_clock(first_s[at])} --> {_clock(last_s[at])}\n{captions[at]}\n"
                for at in np.flatnonzero(last_s - first_s > 1e-3)
            ]
            if not survey.is_still:
                texts[survey.file.name] = "\n".join(["WEBVTT\n", *cues]).encode()
    stems = Counter(_stem(name).lower() for name in texts)
    return {
        _file_name(_stem(name) if stems[_stem(name).lower()] == 1 else name): text
        for name, text in texts.items()
    }


def _caption(row: Mapping[Any, Any]) -> str:
    if pd.isna(row["load"]):
        return f"No load: {row['status'].replace('_', ' ')}"
    doubt = "" if row["status"] == "ok" else f", {row['status']}"
    lines = [f"Load {row['load']:.1f} (percentile {row['percentile']:.0f}{doubt})"]
    if isinstance(why := row.get("why"), str) and why.strip():
        lines.append(" ".join(why.split()))
    return html.escape("\n".join(lines), quote=False)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)


def _file_name(stem: str) -> str:
    # Videos on two of Windows' drives are named with the drives' letters.
    parts = f"{stem.replace(':', '') if os.name == 'nt' else stem}.vtt".split("/")
    return "/".join(_fitted(part) for part in parts if part not in ("", ".."))


def _fitted(part: str) -> str:
    if len(part.encode()) <= _LONGEST_NAME_BYTES:
        return part
    return f"{part[:50]}-{json_digest(part)[:8]}{PurePosixPath(part).suffix[:5]}"
