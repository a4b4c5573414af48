"""The report of scored drives. Every list in it is capped, so its size is bounded."""

from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.parallel import ordered_map
from roadsight.reports.heat import colour_limit, overlay
from roadsight.reports.media import jpeg_uri, video_uri
from roadsight.reports.page import render_page
from roadsight.reports.route import route_panels
from roadsight.reports.timeline import (
    KINDS,
    Axis,
    bar_paths,
    kind_numbers,
    time_ticks,
    timeline_bars,
)
from roadsight.reports.wording import accuracy, band_name, clock, duration, when
from roadsight.scoring.moments import CLIP_RATE, Footage
from roadsight.scoring.results import Results
from roadsight.scoring.summary import BANDS, is_photo, own_seconds, reasons

MOST_TIMELINES = 24
MOST_ROWS = 300
_MOST_BAR_PICTURES = 1200


def score_report(results: Results, footage: Footage | None, *, synthetic: bool) -> bytes:
    """With no `footage`, the page shows no positions either."""
    scores, drives, quantiles = results.windows, results.summary, results.rating_quantiles
    highest, lowest = results.extremes
    places = results.places.to_dict("records") if footage else []
    marks = {str(number): label for number, label in enumerate(highest.index, 1)}
    lettered = {chr(ord("A") + at): place["peak"] for at, place in enumerate(places)}
    panels, area_count = route_panels(scores, marks | lettered) if footage else ([], 0)
    axis, problems = Axis.around(scores["load"], quantiles), results.problems()
    photos = len(scores) == len(drives) and is_photo(scores).sum() == scores["load"].count() > 0
    timelines = [] if photos else _timelines(results, footage, axis)
    amounts = np.bincount(kind_numbers(scores), None if photos else own_seconds(scores), len(KINDS))
    edges = np.interp([band.from_percentile for band in BANDS], np.arange(101), quantiles)

    def described(label: int) -> dict[str, Any]:
        return _moment(label, scores.loc[label].to_dict(), footage)

    return render_page(
        "score.html",
        synthetic=synthetic,
        has_pictures=footage is not None,
        card=results.card,
        accuracy=accuracy(results.card),
        bands=list(zip(BANDS, edges, strict=True)),
        photos=photos,
        amounts=dict(zip(KINDS, amounts, strict=True)),
        totals=drives.sum(numeric_only=True),
        drive_count=len(drives),
        drives=drives[:MOST_ROWS].to_dict("records"),
        highest=list(ordered_map(described, highest.index)),
        lowest=list(map(described, lowest.index)),
        places=[
            place | {"name": name, "peak": described(place["peak"])}
            for name, place in zip(lettered, places, strict=True)
        ],
        axis=axis,
        timelines=timelines,
        panels=panels,
        area_count=area_count,
        problems=problems[:MOST_ROWS],
        problem_count=len(problems),
        band_name=band_name,
        clock=clock,
        duration=duration,
    )


def _moment(label: int, window: dict[Any, Any], footage: Footage | None) -> dict[str, Any]:
    media = dict.fromkeys(["still", "clip", "map"], "")
    if footage and label in footage.clips:
        frames = footage.clips[label]
        still = frames[len(frames) // 2]
        media["still"] = jpeg_uri(still, quality=80)
        if len(frames) > 1:
            media["clip"] = video_uri(frames, frame_rate=CLIP_RATE, crf=25)
        if (heat := footage.heat.get(label)) is not None:
            tinted = overlay(still[None], heat[None], colour_limit(heat))[0]
            media["map"] = jpeg_uri(tinted, quality=80)
    elif footage:
        media["still"] = _uri(footage.thumbnail_of(window["video"], window["start_s"]))
    return window | media | {"reasons": reasons(window), "when": when(window)}


def _uri(thumbnail: str | None) -> str:
    return f"data:image/jpeg;base64,{thumbnail}" if thumbnail else ""


def _timelines(results: Results, footage: Footage | None, axis: Axis) -> list[dict[str, Any]]:
    """The drives with the highest peaks, which include those of the top moments."""
    scores, shown = results.windows, results.summary["video"][:MOST_TIMELINES]
    rows = scores[scores["video"].isin(shown)].groupby("video")
    bars = {video: timeline_bars(rows.get_group(video)) for video in shown}
    ranked = pd.concat(bars.values()).sort_values(["kind", "load"], ascending=False)
    pictured = set(ranked.index[:_MOST_BAR_PICTURES]) if footage else set()

    def tip(label: Any, bar: dict[Any, Any]) -> list[Any]:
        title = f"Not scored: {bar['status'].replace('_', ' ')}"
        if bar["kind"]:
            title = f"Load {bar['load']:.1f}, {band_name(bar['percentile'])}"
            title += ", standing" * (KINDS[bar["kind"]] == "standing")
        detail = " · ".join(filter(None, [clock(bar["start_s"]), reasons(bar)]))
        own = footage and label in pictured and footage.thumbnail_of(bar["video"], bar["start_s"])
        return [round(bar["from_s"], 2), round(bar["until_s"], 2), title, detail, _uri(own or None)]

    return [
        {
            "video": video,
            "duration_s": table["until_s"].iloc[-1],
            "ticks_s": time_ticks(table["until_s"].iloc[-1]),
            "paths": bar_paths(table, axis),
            "tips": [tip(*bar) for bar in table.to_dict("index").items()],
        }
        for video, table in bars.items()
    ]
