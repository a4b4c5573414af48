"""Dividing clips into folds, so that a test clip has no near twin among the training clips."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import SPLIT, SplitName
from roadsight.core.errors import InputError

ALWAYS_TRAINING = -1
_LARGEST_GROUP_SHARE = 2 / 3
_IF_SHARED = "If clips share one, the figures are too high."


@dataclass(frozen=True)
class Split:
    folds: np.ndarray
    """The fold in which each clip is tested, or `ALWAYS_TRAINING`."""
    description: str
    caveat: str | None = None
    """Why figures from this split may be too high."""


def split_clips(clips: pd.DataFrame, name: str = SPLIT, *, folds: int, seed: int = 0) -> Split:
    """Split a table from `match_clips`. Few groups give fewer folds than were asked for."""
    require_choice("split", name, get_args(SplitName))
    if folds < 2:
        raise InputError(f"there must be at least 2 folds, not {folds}.")
    random = np.random.default_rng(seed)
    each_clip = np.arange(len(clips))
    drives = clips["group"].factorize(sort=True)[0]
    has_drives = drives.max() + 1 < len(clips)
    has_places = (clips["location"] != "").any()
    places = np.where(clips["location"] != "", clips["location"].factorize()[0], -1 - each_clip)
    # For each clip, the first of its copies.
    _, firsts, sets = np.unique(clips.get("original", each_clip), True, True)
    originals = firsts[sets]
    unnamed = clips["group"] == "clip " + clips["item"]
    partly = f"{unnamed.sum()} clips have no drive in clips.csv. {_IF_SHARED}"
    twins = "Clips of one drive or place are on both sides, which raises the figures."

    def by(groups: np.ndarray, description: str, caveat: str | None = None) -> Split:
        if name in ("grouped", "drive") and unnamed.any() and not unnamed.all():
            caveat = caveat or partly
        if len(firsts) < len(clips):
            linked = _linked(np.unique(groups, return_inverse=True)[1], originals)
            groups = linked if _divisible(linked) else groups
        return Split(_balanced_folds(groups, folds, random)[originals], description, caveat)

    if name == "paper":
        tested = (random.permutation(len(clips)) < len(clips) // 3)[originals]
        caveat = twins if has_drives or has_places else None
        return Split(np.where(tested, 0, ALWAYS_TRAINING), "on a random third", caveat)
    if name == "random":
        return by(each_clip, "at random", twins if has_drives or has_places else None)
    if name != "grouped":
        groups, column, known = {
            "drive": (drives, "drive", not unnamed.all()),
            "location": (places, "location_group", has_places),
            "source": (clips["source"].factorize(sort=True)[0], "source", True),
        }[name]
        if not known or len(set(groups)) < 2:
            raise InputError(
                f"a split by {name} needs a clips.csv among the clips whose column {column} has "
                "two or more values."
            )
        return by(groups, f"by {name}")

    if not has_drives and not has_places:
        caveat = f"No clips.csv names the drives. {_IF_SHARED}"
        return by(each_clip, "by clip", caveat if unnamed.all() else None)
    if _divisible(linked := _linked(drives, places)):
        return by(linked, "by drive and location" if has_places else "by drive")
    if _divisible(drives):
        caveat = "Locations link most drives, so a place may be on both sides."
        return by(drives, "by drive", caveat)
    caveat = "Most clips come from one drive, so the figures hold only for that drive."
    stretches = clips["item"].rank(method="first").to_numpy(int) * 4 * folds // (len(clips) + 1)
    if has_places:
        return by(places, "by location", caveat)
    return by(stretches, "by runs of neighbouring clips", caveat)


def _linked(drives: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Number the sets of clips that are joined through a shared drive or place."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = drives.max() + 1 + np.unique(places, return_inverse=True)[1]
    links = coo_array((np.ones(len(drives)), (drives, ends)), shape=(ends.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][drives]


def _divisible(groups: np.ndarray) -> bool:
    return bool(np.bincount(groups).max() <= _LARGEST_GROUP_SHARE * len(groups))


def _balanced_folds(groups: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """Deal whole groups, the largest first, each to the fold that is then smallest."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    filled, fold_of = np.zeros(folds), np.empty(len(sizes), int)
    for group in np.lexsort([random.random(len(sizes)), -sizes]):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[codes]
