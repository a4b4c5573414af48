"""The two ways to choose clips: by matched locations, and evenly over densities."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from roadsight.core.defaults import Strategy
from roadsight.core.errors import InputError
from roadsight.curation.candidates import STEPS_PER_CLIP, Candidates
from roadsight.curation.labels import DENSITIES
from roadsight.curation.locations import group_score, select_location_groups
from roadsight.curation.sequences import CLIP_S
from roadsight.gps.track import Track

_DEFAULT_EVEN_COUNT = 500


def select_clips(
    candidates: Candidates,
    tracks: Mapping[str, Track | None],
    *,
    strategy: Strategy,
    count: int | None,
    seed: int,
) -> pd.DataFrame:
    """Return a row for each chosen clip: its sequence's columns, its times and its group."""
    groups = [] if strategy == "even" else select_location_groups(candidates, tracks, count)
    if strategy == "location" and not groups:
        raise InputError(
            "no place was passed twice with a GPS fix, so there are no location groups. "
            "Use --strategy even, which needs no GPS."
        )
    chosen = [clip for group in groups for clip in group]
    if strategy != "location" and (count or not groups):
        chosen += _sample_evenly(candidates, chosen, count or _DEFAULT_EVEN_COUNT, seed)
    clips = candidates.sequences.iloc[candidates.sequence[chosen]].reset_index(drop=True)
    clips["start_s"] = candidates.start_s[chosen].round(3)
    clips["end_s"] = (clips["start_s"] + CLIP_S).round(3)
    numbers = [number for number, group in enumerate(groups, 1) for _ in group]
    clips["location_group"] = pd.Series(numbers, dtype="Int64")
    scores = {
        number: round(group_score(rows.to_numpy(float)), 4)
        for number, rows in clips.groupby("location_group")[DENSITIES]
    }
    clips["group_score"] = clips["location_group"].map(scores).astype(float)
    return clips


def _sample_evenly(candidates: Candidates, earlier: list[int], count: int, seed: int) -> list[int]:
    """Draw at random from whichever combination of densities has the fewest clips so far."""
    random = np.random.default_rng(seed)
    combination = candidates.column(DENSITIES[0]) * 4 + candidates.column(DENSITIES[1])
    # Clips laid end to end come first, since clips at random offsets waste the room between.
    tiled = candidates.step % STEPS_PER_CLIP == 0
    order = np.lexsort([random.random(len(tiled)), tiled])
    pools = {key: order[combination[order] == key].tolist() for key in np.unique(combination)}
    pools = {key: pools[key] for key in random.permutation(list(pools))}
    taken = Counter(combination[earlier])
    chosen: list[int] = []
    while pools and len(earlier) + len(chosen) < count:
        key = min(pools, key=taken.__getitem__)
        clip = pools[key].pop()
        if candidates.free[clip]:
            candidates.take(clip)
            chosen.append(clip)
            taken[key] += 1
        if not pools[key]:
            del pools[key]
    return chosen
