"""The route coloured by load, drawn with no map tiles."""

from typing import Any

import numpy as np
import pandas as pd

from roadsight.gps.track import EARTH_RADIUS_M, wrap_longitude

_WIDTH, _HEIGHT, _MARGIN = 800, 420, 36
_COLOURS = ["#0072b2", "#56b4e9", "#e3c800", "#ee8a00", "#b8202e"]
_NO_SCORE = "#b4bcc6"
_MOST_SEGMENTS = 3000


def route_drawing(scores: pd.DataFrame) -> dict[str, Any] | None:
    """What `route.svg` draws of the rows that have a position, or None if none has."""
    if "latitude" not in scores or scores["latitude"].isna().all():
        return None
    north = scores["latitude"].to_numpy(float)
    east = wrap_longitude(
        scores["longitude"].to_numpy(float) - scores["longitude"].dropna().iloc[0]
    )
    metres = np.column_stack([east * np.cos(np.radians(np.nanmean(north))), -north])
    metres *= np.radians(EARTH_RADIUS_M)
    low, high = np.nanmin(metres, axis=0), np.nanmax(metres, axis=0)
    room = np.array([_WIDTH, _HEIGHT]) - 2 * _MARGIN
    scale = float((room / np.maximum(high - low, 50)).min())
    points = (metres - (low + high) / 2) * scale + [_WIDTH / 2, _HEIGHT / 2]

    located = np.isfinite(north)
    videos = scores["video"].to_numpy()
    joined = np.r_[False, located[:-1] & (videos[1:] == videos[:-1])]
    rows = np.flatnonzero(located)
    bands = np.minimum(scores["percentile"].to_numpy(float) // 20, 4)
    step = -(-len(rows) // _MOST_SEGMENTS)
    paths: dict[int, list[str]] = {}
    for run in np.split(rows, np.flatnonzero(~joined[rows])[1:]):
        for start in range(0, len(run), step):
            piece = run[start : start + step]
            # Each piece reaches halfway to its neighbours, and shows its highest load.
            before, after = run[max(start - 1, 0)], run[min(start + step, len(run) - 1)]
            line = points[[before, piece[0], piece[len(piece) // 2], piece[-1], after]]
            line = np.array([line[:2].mean(axis=0), line[2], line[3:].mean(axis=0)])
            band = int(np.nan_to_num(bands[piece], nan=-1).max())
            paths.setdefault(band, []).append("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line))
    bar_m = 10 ** np.floor(np.log10(_WIDTH / 4 / scale))
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "paths": [([*_COLOURS, _NO_SCORE][band], "".join(paths[band])) for band in sorted(paths)],
        "start": points[rows[0]].round(1),
        "colours": _COLOURS,
        "no_score": _NO_SCORE,
        "bar_px": round(bar_m * scale, 1),
        "bar_label": f"{bar_m / 1000:g} km" if bar_m >= 1000 else f"{bar_m:g} m",
    }
