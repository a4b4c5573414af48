"""Splitting a drive into pieces that can be scored, and saved, on their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadsight.recordings.pieces import spaced_cuts
from roadsight.scoring.drives import Drive, files_during
from roadsight.scoring.window import window_starts

_PIECES_A_FILE = 16
_PIECE_LIMITS_S = (3.5, 60.0)
THUMBNAIL_WITHIN_S = 1.0
"""Every window has a thumbnail that starts this near to it, and so shows the same scene."""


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
    return spaced_cuts(keyframes_s.tolist(), length_s, duration_s)


def split_drive(drive: Drive, window_s: float, hop_s: float, *, fine: bool) -> Iterator[Piece]:
    """Fine pieces keep every core busy on a few files. Otherwise they only add overhead."""
    starts = np.array(window_starts(drive[-1].end_s, window_s, hop_s))
    cuts = []
    for file in drive:
        own, duration_s = file.survey.cuts_s, file.survey.duration_s
        kept = own if fine else spaced_cuts(own, _PIECE_LIMITS_S[1], duration_s)
        cuts += [file.start_s + cut - 1e-3 for cut in kept]
    every = max(1, int(THUMBNAIL_WITHIN_S / hop_s))
    for share in np.split(starts, np.searchsorted(starts, cuts[1:])):
        if len(share):
            files = files_during(drive, share[0], share[-1] + window_s)
            yield Piece(drive[0].survey.file.name, files, tuple(share.tolist()), every)
