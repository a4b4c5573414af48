"""Naming the chosen clips and writing them as videos."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from roadsight.core.model import Floats
from roadsight.curation.sequences import CLIP_S
from roadsight.privacy.blur import blurred
from roadsight.recordings.base import Recording
from roadsight.recordings.pieces import map_pieces
from roadsight.recordings.writer import write_video

_TALLEST_CLIP = 720


def drive_names(videos: Sequence[str]) -> list[str]:
    """Distinct names that are safe in a file name on any system."""
    names: dict[str, str] = {}
    for video in videos:
        stem = re.sub(r"[^\w-]+", "_", str(PurePosixPath(video).with_suffix("")))[-120:]
        name, copy = stem, 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}-{copy}"
        names[name.casefold()] = name
    return list(names.values())


def clip_name(drive: str, start_s: float) -> str:
    return f"{drive}_{round(start_s * 1000):08d}"


def source_mark(video: Path | None) -> str:
    """Cameras reuse their names, so a clip's name does not say which video it was cut from."""
    return f"cut from {video.stat().st_size} bytes" if video and video.is_file() else ""


def write_clips(video: Recording, paths: Mapping[float, Path], *, blur: bool) -> Iterator[Path]:
    """Cut a clip at each start, and yield its path once it is written."""
    scale = min(1.0, _TALLEST_CLIP / video.size[0])
    size = round(video.size[0] * scale), round(video.size[1] * scale)
    length = max(1, round(CLIP_S * video.frame_rate))

    def write(starts_s: Floats) -> Iterator[Path]:
        # A little late, so that a start halfway between two frames always rounds the same way.
        times = np.add.outer(starts_s, np.arange(length) / video.frame_rate + 1e-4)
        frames = video.for_encoder(times.ravel(), size)
        for start_s in starts_s:
            pictures: Iterator[Any] = (picture for _, picture, _ in islice(frames, length))
            if blur:
                pictures = blurred(pictures, video.frame_rate)
            write_video(paths[start_s], pictures, frame_rate=video.frame_rate)
            yield paths[start_s]

    return map_pieces(video, np.array(sorted(paths)), write)
