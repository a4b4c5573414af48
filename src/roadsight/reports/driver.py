"""The page that sets a driving network's predictions against the logged controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadsight.driver.metrics import LEARNED_R2
from roadsight.driver.settings import STEPS
from roadsight.recordings.base import CONTROLS
from roadsight.reports.page import figure_uri, render_page
from roadsight.reports.style import BLUE, INK, ORANGE, open_frames

_ROW_S = 45.0
_MOST_ROWS = 6


def driver_report(rows: pd.DataFrame, metrics: Mapping[str, Any]) -> bytes:
    """`rows` is the table of predictions, with the logged values beside them."""
    pieces = np.array_split(np.arange(len(rows)), -(-len(rows) // _row_length(metrics)))
    shown = [rows.iloc[pieces[k]] for k in _spread(len(pieces))]
    return render_page(
        "driver.html",
        metrics=metrics,
        controls=CONTROLS,
        learned_r2=LEARNED_R2,
        horizon_s=STEPS / metrics["frame_rate"],
        share_shown=sum(map(len, shown)) / len(rows),
        timelines=[figure_uri(_timeline(piece, metrics["frame_rate"])) for piece in shown],
        agreement=figure_uri(_agreement(rows, metrics)),
    )


def _row_length(metrics: Mapping[str, Any]) -> int:
    return max(1, round(_ROW_S * metrics["frame_rate"]))


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_ROWS)).round().astype(int)


def _timeline(rows: pd.DataFrame, frame_rate: float) -> Figure:
    """Stretches are drawn end to end, and the axis gives their times in the log."""
    times_s = rows["time_s"].to_numpy()
    cuts = np.flatnonzero(np.diff(times_s) > 3 / frame_rate) + 1
    places = np.insert(np.arange(len(rows), dtype=float), cuts, np.nan)
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    panels = figure.subplots(len(CONTROLS), sharex=True)
    for axes, name in zip(panels, CONTROLS, strict=True):
        for column, label, colour in ((f"true_{name}", "logged", INK), (name, "predicted", BLUE)):
            values = np.insert(rows[column].to_numpy(), cuts, np.nan)
            axes.plot(places, values, color=colour, linewidth=1.1, label=label)
        for cut in cuts:
            axes.axvline(cut - 0.5, color="#9aa4b0", linestyle=":", linewidth=1)
        axes.set_ylabel(name)
        axes.margins(x=0)
    ticks = np.unique(np.linspace(0, len(rows) - 1, 10).round().astype(int))
    panels[-1].set_xticks(ticks, [f"{time_s:.1f}" for time_s in times_s[ticks]])
    panels[-1].set_xlabel("time in the log (s)")
    panels[0].legend(loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, frameon=False)
    return open_frames(figure)


def _agreement(rows: pd.DataFrame, metrics: Mapping[str, Any]) -> Figure:
    figure = Figure(figsize=(10, 3.1), layout="constrained")
    *scatters, ahead = figure.subplots(1, len(CONTROLS) + 1)
    some = rows.iloc[:: max(1, len(rows) // 5000)]
    for axes, name, colour in zip(scatters, CONTROLS, (BLUE, ORANGE), strict=True):
        truth = some[f"true_{name}"]
        axes.scatter(truth, some[name], s=5, alpha=0.3, color=colour, linewidths=0)
        axes.axline((truth.mean(), truth.mean()), slope=1, color=INK, linewidth=0.8)
        axes.set(xlabel=f"logged {name}", ylabel=f"predicted {name}")
        if by_step := metrics[f"{name}_r2_by_step"]:
            seconds = np.arange(1, STEPS + 1) / metrics["frame_rate"]
            ahead.plot(
                seconds, np.maximum(by_step, 0), "o-", color=colour, label=name, clip_on=False
            )
    ahead.set(xlabel="seconds ahead", ylabel="R² (0 where negative)", ylim=(0, 1))
    if ahead.lines:
        ahead.legend(frameon=False)
    return open_frames(figure)
