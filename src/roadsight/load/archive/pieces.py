"""Splitting a drive into pieces that can be scored, and saved, on their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadsight.load.archive.drives import Drive, files_during
from roadsight.load.scoring import window_starts

_PIECES_A_FILE = 16
_PIECE_LIMITS_S = (3.5, 60.0)
_THUMBNAILS_A_DRIVE = 300


@dataclass(frozen=True)
class Piece:
    drive: str
    files: Drive
    """Only those that its windows touch."""
    starts_s: tuple[float, ...]
    thumbnail_every: int


def choose_cuts(keyframes_s: np.ndarray, duration_s: float) -> tuple[float, ...]:
    """Cut at keyframes, so that no stretch is decoded twice. Cuts depend on the file alone."""
    length_s = np.clip(duration_s / _PIECES_A_FILE, *_PIECE_LIMITS_S)
    cuts = [0.0]
    for time_s in keyframes_s.tolist():
        if cuts[-1] + length_s <= time_s <= duration_s - length_s / 2:
            cuts.append(time_s)
    return tuple(cuts)


def split_drive(drive: Drive, window_s: float, hop_s: float) -> Iterator[Piece]:
    starts = np.array(window_starts(drive[-1].end_s, window_s, hop_s))
    cuts = [file.start_s + cut - 1e-3 for file in drive for cut in file.survey.cuts_s][1:]
    every = -(-len(starts) // _THUMBNAILS_A_DRIVE)
    for share in np.split(starts, np.searchsorted(starts, cuts)):
        if len(share):
            files = files_during(drive, share[0], share[-1] + window_s)
            yield Piece(drive[0].survey.file.name, files, tuple(share.tolist()), every)
