"""Cutting a recording at keyframes, so that cores can share it and nothing is decoded twice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from roadsight.core.model import Floats
from roadsight.core.parallel import ordered_map
from roadsight.recordings.base import Recording

_PIECE_S = 5.0


def spaced_cuts(times_s: Sequence[float], length_s: float, duration_s: float) -> tuple[float, ...]:
    """Zero, and those of `times_s` that leave pieces of at least `length_s`."""
    cuts = [0.0]
    for time_s in times_s:
        if cuts[-1] + length_s <= time_s <= duration_s - length_s / 2:
            cuts.append(time_s)
    return tuple(cuts)


def map_pieces[Result](
    recording: Recording, times_s: Floats, work: Callable[[Floats], Iterable[Result]]
) -> Iterator[Result]:
    """Yield in order all that `work` gives for runs of the ascending times, side by side."""
    cuts = spaced_cuts(recording.keyframe_times_s.tolist(), _PIECE_S, recording.duration_s)
    pieces = filter(len, np.split(times_s, np.searchsorted(times_s, cuts[1:])))
    return chain.from_iterable(ordered_map(lambda piece: list(work(piece)), pieces))
