"""The report of scored drives. Every list in it is capped, so its size is bounded."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.core.parallel import ordered_map
from roadsight.reports.heat import colour_limit, overlay
from roadsight.reports.media import jpeg_uri, video_uri
from roadsight.reports.page import render_page
from roadsight.reports.route import route_drawing
from roadsight.scoring.moments import CLIP_RATE, Moment
from roadsight.scoring.results import Results

MOST_TIMELINES = 24
MOST_ROWS = 300
_MOST_BARS = 500


def score_report(results: Results, moments: Sequence[Moment], *, synthetic: bool) -> bytes:
    scores, drives, quantiles = results.windows, results.summary, results.rating_quantiles
    pictures = defaultdict(list)
    for video, time_s, jpeg in results.thumbnails:
        pictures[video].append((time_s, jpeg))
    shown = drives["video"][:MOST_TIMELINES]
    rows = scores[scores["video"].isin(shown)].groupby("video")
    low = np.fmin(quantiles[1], scores["load"].min())
    top = np.fmax(quantiles[99], scores["load"].max())
    drawn, problems = list(ordered_map(_drawn, moments)), results.problems()
    return render_page(
        "score.html",
        synthetic=synthetic,
        card=results.card,
        high_percentile=HIGH_PERCENTILE,
        totals=drives.sum(numeric_only=True),
        peak=scores["load"].max(),
        drive_count=len(drives),
        drives=drives[:MOST_ROWS].to_dict("records"),
        timelines=[
            {"video": video, "bars": _bars(rows.get_group(video)), "pictures": pictures[video]}
            for video in shown
        ],
        scale={"low": low, "top": top, "high": quantiles[HIGH_PERCENTILE]},
        highest=[moment for moment in drawn if moment["is_high"]],
        lowest=[moment for moment in drawn if not moment["is_high"]],
        route=route_drawing(scores),
        places=results.places.to_dict("records"),
        problems=problems[:MOST_ROWS],
        problem_count=len(problems),
        clock=clock,
    )


def _drawn(moment: Moment) -> dict[str, Any]:
    frames, heat = moment.frames, moment.heat
    encode = partial(video_uri, frame_rate=CLIP_RATE, crf=25)
    return moment.window | {
        "is_high": moment.is_high,
        "clip_uri": encode(frames),
        "poster_uri": jpeg_uri(frames[len(frames) // 2], quality=70),
        "map_uri": "" if heat is None else encode(overlay(frames, heat, colour_limit(heat))),
    }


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
