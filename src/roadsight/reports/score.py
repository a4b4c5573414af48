"""The report of scored drives. Every list in it is capped, so its size is bounded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roadsight.reports.page import render_page
from roadsight.reports.route import route_drawing

MOST_TIMELINES = 24
MOST_ROWS = 300
_MOST_BARS = 500


@dataclass(frozen=True)
class Moment:
    video: str
    start_s: float
    load: float
    percentile: float
    status: str
    clip_uri: str
    poster_uri: str
    map_uri: str = ""


def score_report(
    scores: pd.DataFrame,
    *,
    drives: pd.DataFrame,
    places: pd.DataFrame | None,
    highest: Sequence[Moment],
    lowest: Sequence[Moment],
    thumbnails: Sequence[tuple[str, float, str]],
    problems: Sequence[str],
    card: Mapping[str, Any],
    rating_quantiles: np.ndarray,
    high_percentile: int,
    synthetic: bool,
) -> bytes:
    pictures = defaultdict(list)
    for video, time_s, jpeg in thumbnails:
        pictures[video].append((time_s, jpeg))
    shown = drives["video"][:MOST_TIMELINES]
    rows = scores[scores["video"].isin(shown)].groupby("video")
    low = np.fmin(rating_quantiles[1], scores["load"].min())
    top = np.fmax(rating_quantiles[99], scores["load"].max())
    return render_page(
        "score.html",
        synthetic=synthetic,
        card=card,
        high_percentile=high_percentile,
        totals=drives.sum(numeric_only=True),
        peak=scores["load"].max(),
        drive_count=len(drives),
        drives=drives[:MOST_ROWS].to_dict("records"),
        timelines=[
            {"video": video, "bars": _bars(rows.get_group(video)), "pictures": pictures[video]}
            for video in shown
        ],
        scale={"low": low, "top": top, "high": rating_quantiles[high_percentile]},
        highest=highest,
        lowest=lowest,
        route=route_drawing(scores),
        places=[] if places is None else places.to_dict("records"),
        problems=problems[:MOST_ROWS],
        problem_count=len(problems),
        clock=clock,
    )


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _bars(rows: pd.DataFrame) -> list[list[Any]]:
    """Each bar's span, and the start, load, percentile and status of its highest window."""
    step = -(-len(rows) // _MOST_BARS)
    bar = np.arange(len(rows)) // step
    peaks = rows.loc[rows["load"].fillna(-np.inf).groupby(bar).idxmax()]
    begins = rows["start_s"].to_numpy()[::step]
    table = peaks[["start_s", "load", "percentile", "status"]].round(2)
    table.insert(0, "until_s", [*begins[1:], rows["end_s"].max()])
    table.insert(0, "from_s", begins)
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()
