"""Removing the faults that receivers leave in a log."""

import numpy as np

from roadsight.core.model import Floats
from roadsight.gps.track import Log, Track, is_jump, step_lengths_m

_HARDEST_START_MPS2 = 4.0
_STANDING_NOISE_M = 10.0
_SHORTEST_STOP_S = 1.5
_LONGEST_SPIKE_S = 3.0
_FASTEST_MPS = 200.0


def repair(log: Log) -> Track | None:
    """Return the log's trustworthy fixes, or None if it has none."""
    fixes = np.column_stack([log.times_s, log.latitude, log.longitude, log.speed_mps])
    on_earth = (abs(log.latitude) <= 90) & (abs(log.longitude) <= 180)
    fixes = fixes[on_earth & ((log.latitude != 0) | (log.longitude != 0))]
    fixes[~((fixes[:, 3] >= 0) & (fixes[:, 3] < _FASTEST_MPS)), 3] = np.nan  # -1 is unknown
    if not len(fixes):
        return None
    fixes = fixes[np.argsort(fixes[:, 0], kind="stable")]
    fixes = fixes[np.r_[True, np.diff(fixes[:, :3], axis=0).any(axis=1)]]
    fixes[:, 0] = _spread_repeated_times(fixes[:, 0])
    fixes = _without_spikes(_without_frozen(fixes))
    return Track(*np.ascontiguousarray(fixes.T))


def _spread_repeated_times(times: Floats) -> Floats:
    """Give distinct times to different fixes that were stamped with the same second."""
    stamps, first, counts = np.unique(times, return_index=True, return_counts=True)
    usual = np.median(np.diff(stamps)) if len(stamps) > 1 else 1.0
    before = np.diff(stamps, prepend=stamps[0] - usual)
    after = np.diff(stamps, append=stamps[-1] + usual)
    # Seconds 1, 3, 3, 4 were really 1, 2, 3, 4.
    early = (counts == 2) & (np.roll(counts, 1) == 1) & (before > 1.5 * usual) & (after < before)
    step = np.where(early, usual, np.minimum(after / counts, usual))
    place = np.arange(len(times)) - np.repeat(first + early, counts)
    return times + place * np.repeat(step, counts)


def _without_frozen(fixes: Floats) -> Floats:
    """Drop repeats of a position, unless the car can really have stood there and driven off."""
    times, steps = fixes[:, 0], step_lengths_m(fixes[:, 1], fixes[:, 2])
    lasts = np.flatnonzero(steps > 0)
    keep = np.ones(len(fixes), bool)
    for first, last in zip(np.r_[0, lasts + 1], lasts, strict=False):
        if first == last:
            continue
        reach = _STANDING_NOISE_M + _HARDEST_START_MPS2 * (times[last + 1] - times[last]) ** 2 / 2
        held = times[last + 1] - times[first]
        if steps[last] > reach or held < _SHORTEST_STOP_S:
            # Before its first lock a receiver repeats where it was last switched off.
            keep[first + (first > 0 or held < _SHORTEST_STOP_S) : last + 1] = False
    return fixes[keep]


def _without_spikes(fixes: Floats) -> Floats:
    """Drop brief runs of fixes that no car could have reached."""
    jumps = is_jump(step_lengths_m(fixes[:, 1], fixes[:, 2]), np.diff(fixes[:, 0]))
    runs = np.split(fixes, np.flatnonzero(jumps) + 1)
    lasting = [run for run in runs if run[-1, 0] - run[0, 0] >= _LONGEST_SPIKE_S]
    return np.concatenate(lasting) if lasting else max(runs, key=len)
