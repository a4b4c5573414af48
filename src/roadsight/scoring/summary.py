"""What a scores table says about its drives and moments, and which windows count."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roadsight.core.defaults import HIGH_PERCENTILE


class Band(NamedTuple):
    name: str
    from_percentile: float


BANDS = (
    Band("low", 0),
    Band("moderate", 40),
    Band("high", HIGH_PERCENTILE),
    Band("very high", 95),
)
UNFAMILIAR = "unfamiliar footage, so trust it less"

_MOMENTS_APART_S = 20.0
_LONGEST_PHOTO_S = 0.5
_PACE_AT_HIGH_LOAD = 0.1


def band_numbers(percentiles: Any) -> np.ndarray:
    """Places in `BANDS`, or -1 for a window with no load."""
    edges = [band.from_percentile for band in BANDS]
    return np.searchsorted(edges, np.nan_to_num(percentiles, nan=-1), "right") - 1


def text_column(scores: pd.DataFrame, name: str) -> pd.Series:
    """Empty where it is unknown, and throughout in results that lack the column."""
    return (
        scores[name].astype("str").fillna("")
        if name in scores
        else pd.Series("", scores.index, "str")
    )


def is_standing(scores: pd.DataFrame) -> np.ndarray:
    if "motion" not in scores:
        return np.zeros(len(scores), bool)
    return (scores["motion"] == "standing").to_numpy()


def is_photo(scores: pd.DataFrame) -> np.ndarray:
    """A video this short gets no load, and a photo's status may be `unfamiliar`, not `still`."""
    brief = scores["end_s"] - scores["start_s"] < _LONGEST_PHOTO_S
    return (brief & scores["load"].notna()).to_numpy()


def counts(scores: pd.DataFrame) -> np.ndarray:
    """Whether each window may be a peak, high load, part of a place, or chosen by its load."""
    return scores["load"].notna().to_numpy() & ~is_standing(scores)


def reasons(window: Mapping[Any, Any]) -> str:
    """What must be said wherever a window is named: why it is high, and any doubt."""
    why = window.get("why")
    parts = [why if isinstance(why, str) else "", UNFAMILIAR * (window["status"] == "unfamiliar")]
    return "; ".join(filter(None, parts))


def own_seconds(scores: pd.DataFrame) -> pd.Series:
    """The time that each window stands for, which ends where the next one starts."""
    following = scores.groupby("video", sort=False)["start_s"].shift(-1)
    return following.fillna(scores["end_s"]) - scores["start_s"]


def summarise_drives(scores: pd.DataFrame) -> pd.DataFrame:
    """One row a drive, the highest peak first. Overlapping windows count their time once."""
    seconds, counted = own_seconds(scores), counts(scores)
    scored_s = seconds * scores["load"].notna()
    spans = {
        "high_s": seconds * (counted & (scores["percentile"] >= HIGH_PERCENTILE)),
        "unscored_s": seconds - scored_s,
        "unfamiliar_s": seconds * (scores["status"] == "unfamiliar"),
        "standing_s": scored_s * ~counted,
    }
    rows = scores.assign(scored_s=scored_s, load_seconds=scores["load"] * scored_s, **spans)
    by_drive = rows.groupby("video", sort=False)
    sums = by_drive[["scored_s", "load_seconds", *spans]].sum()
    peaks = scores.loc[scores[counted].groupby("video")["load"].idxmax()].set_index("video")
    drives = pd.DataFrame(index=sums.index).assign(
        duration_s=by_drive["end_s"].max(),
        mean_load=sums["load_seconds"] / sums["scored_s"],
        peak_load=peaks["load"],
        peak_s=peaks["start_s"],
        **{name: sums[name] for name in spans},
        peak_percentile=peaks["percentile"],
        peak_status=peaks["status"],
        peak_why=text_column(peaks, "why"),
    )
    return drives.sort_values("peak_load", ascending=False, kind="stable").round(3).reset_index()


def spaced(moments: Iterable[tuple[int, Hashable, float, float]]) -> Iterator[int]:
    """Of `(row, drive, time, gap)`, best first, the rows that are a gap from all kept before."""
    kept: dict[Hashable, list[float]] = defaultdict(list)
    for row, drive, time_s, gap_s in moments:
        times = kept[drive]
        at = bisect(times, time_s)
        if all(abs(time_s - other) > gap_s - 1e-3 for other in times[max(at - 1, 0) : at + 1]):
            insort(times, time_s)
            yield row


def extreme_moments(scores: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The most and the least demanding windows, each from its own stretch of driving.

    The first is the peak. Apart from it, no low window is among the most demanding, and the least
    demanding are all low.
    """
    counted, loads = counts(scores), scores["load"].to_numpy()
    drives = scores["video"].factorize()[0]
    # On this clock a wait takes no time and a busy stretch little, so each is one moment.
    pace = np.where(scores["percentile"] >= HIGH_PERCENTILE, _PACE_AT_HIGH_LOAD, 1)
    clock_s = (own_seconds(scores) * pace * ~is_standing(scores)).groupby(drives).cumsum()
    gaps_s = np.minimum(scores["end_s"].groupby(drives).transform("max") / 4, _MOMENTS_APART_S)
    columns = drives, clock_s.to_numpy(), gaps_s.to_numpy()

    def first_of(rows: np.ndarray) -> pd.DataFrame:
        moments = zip(rows, *(column[rows] for column in columns), strict=True)
        return scores.iloc[list(islice(spaced(moments), count))]

    ranked = np.flatnonzero(counted)[np.argsort(-loads[counted], kind="stable")]
    is_low = band_numbers(scores["percentile"])[ranked] == 0
    is_low[:1] = False
    return first_of(ranked[~is_low]), first_of(ranked[is_low][::-1])
