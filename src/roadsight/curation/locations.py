"""Grouping clips that were recorded at the same place, and choosing the most varied groups."""

import heapq
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from roadsight.core.model import Floats
from roadsight.curation.candidates import STEP_S, STEPS_PER_CLIP, Candidates
from roadsight.curation.labels import DENSITIES
from roadsight.gps.track import Track, earth_points

MATCH_M = 10.0
_MATCH_STEPS = round(1.0 / STEP_S)
# In slow traffic the next sequence is also within 10 m, but it is no second visit.
_SAME_PASS_S = 20.0
_ANCHORS_AT_ONCE = 2048


def group_score(densities: Floats) -> float:
    """Equation 1: the group's size times the sum of the variances of its two densities."""
    return float(((densities - densities.mean(axis=0)) ** 2).sum())


def select_location_groups(
    candidates: Candidates, tracks: Mapping[str, Track | None], count: int | None
) -> list[list[int]]:
    """Take the best group that overlaps no earlier one, again and again, up to `count` clips."""
    places = _Places(candidates, tracks)
    densities = np.column_stack([candidates.column(name) for name in DENSITIES]).astype(float)
    neighbours, bounds = places.neighbours(densities)
    # A group can only lose members, which never raises its score. So a stale score is an upper
    # bound, and only the group on top of the heap has to be formed again.
    heap = [(-bounds[anchor], -len(near), anchor) for anchor, near in neighbours.items()]
    heapq.heapify(heap)
    groups: list[list[int]] = []
    room = len(densities) if count is None else count
    while heap and room >= 2:
        anchor = heapq.heappop(heap)[2]
        near = neighbours[anchor]
        if not candidates.free[anchor] or len(near := near[candidates.free[near]]) < 2:
            continue
        group = places.mutually_matching(near)
        while len(group) > room:
            others = ([clip for clip in group if clip != left_out] for left_out in group)
            group = max(others, key=lambda rest: group_score(densities[rest]))
        entry = (-round(group_score(densities[group]), 9), -len(group), anchor)
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
        elif len(group) >= 2:
            for clip in group:
                candidates.take(clip)
            groups.append(group)
            room -= len(group)
    return groups


class _Places:
    """Where the car was at each step of each candidate."""

    def __init__(self, candidates: Candidates, tracks: Mapping[str, Track | None]) -> None:
        self._candidates = candidates
        # Candidates of one sequence share all but one of their steps, so each is stored once.
        self._first_point = np.arange(len(candidates.step)) + STEPS_PER_CLIP * candidates.sequence
        self._points = np.full((self._first_point[-1] + STEPS_PER_CLIP + 1, 3), np.nan)
        times = np.empty(len(self._points))
        videos, names = pd.factorize(candidates.sequences["video"])
        video_at = np.empty(len(self._points), int)
        for step in range(STEPS_PER_CLIP + 1):
            times[self._first_point + step] = candidates.start_s + step * STEP_S
            video_at[self._first_point + step] = videos[candidates.sequence]
        for video, points in pd.Series(video_at).groupby(video_at).indices.items():
            if track := tracks[names[video]]:
                self._points[points] = earth_points(*track.at(times[points])[:2])
        # One long clock on which different videos are far apart.
        self._moment_s = candidates.start_s + videos[candidates.sequence] * (times.max() + 1e3)

    def neighbours(self, densities: Floats) -> tuple[dict[int, np.ndarray], dict[int, float]]:
        """Map a clip at each second to itself and the closest matching clip of other sequences.

        Also return the score that each would have if all of those could join it.
        """
        # Any full second of a two-second clip holds its middle, so the middles must be close.
        middles = self._points[self._first_point + STEPS_PER_CLIP // 2]
        located = np.flatnonzero(np.isfinite(middles[:, 0]) & self._candidates.free)
        anchors = located[self._candidates.step[located] % _MATCH_STEPS == 0]
        index = KDTree(middles[located])
        neighbours: dict[int, np.ndarray] = {}
        bounds: dict[int, float] = {}
        for start in range(0, len(anchors), _ANCHORS_AT_ONCE):
            batch = anchors[start : start + _ANCHORS_AT_ONCE]
            pairs = KDTree(middles[batch]).sparse_distance_matrix(
                index, MATCH_M, output_type="ndarray"
            )
            pairs = pairs[np.lexsort([pairs["v"], pairs["i"]])]
            anchor, other = batch[pairs["i"]], located[pairs["j"]]
            keep = (anchor == other) | self._matching(anchor, other)
            anchor, other = anchor[keep], other[keep]
            sequences = self._candidates.sequence
            closest = np.sort(np.unique(anchor * len(sequences) + sequences[other], True)[1])
            anchor, other = anchor[closest], other[closest]
            keys, firsts, sizes = np.unique(anchor, return_index=True, return_counts=True)
            sums, squares = (np.add.reduceat(densities[other] ** n, firsts) for n in (1, 2))
            scores = (squares - sums**2 / sizes[:, None]).sum(axis=1).round(9)
            for key, near, score in zip(
                keys.tolist(), np.split(other, firsts[1:]), scores, strict=True
            ):
                if len(near) > 1:
                    neighbours[key], bounds[key] = np.r_[key, near[near != key]], float(score)
        return neighbours, bounds

    def mutually_matching(self, clips: np.ndarray) -> list[int]:
        """Keep, in order, each clip that matches all that were kept before it."""
        matches = self._matching(clips[:, None], clips[None, :])
        kept, possible = [], np.ones(len(clips), bool)
        for position, clip in enumerate(clips.tolist()):
            if possible[position]:
                kept.append(clip)
                possible &= matches[position]
        return kept

    def _matching(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """Whether two clips of different passes, played together, stay close for a second."""
        steps = np.arange(STEPS_PER_CLIP + 1)
        first, second = (self._first_point[clips][..., None] + steps for clips in (these, those))
        apart = self._points[first] - self._points[second]
        close = np.einsum("...i,...i", apart, apart) <= MATCH_M**2
        middle = STEPS_PER_CLIP // 2
        run = close[..., middle:].cumprod(-1).sum(-1) + close[..., middle::-1].cumprod(-1).sum(-1)
        sequence = self._candidates.sequence
        revisit = abs(self._moment_s[these] - self._moment_s[those]) > _SAME_PASS_S
        return (run - 1 > _MATCH_STEPS) & revisit & (sequence[these] != sequence[those])
