"""The page that sets a driving network's predictions against the logged controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from roadsight.core.model import Floats
from roadsight.driver.metrics import LEARNED_R2
from roadsight.reports.page import figure_uri, render_page
from roadsight.reports.style import BLUE, INK, ORANGE, open_frames

_ROW_S = 45.0
_MOST_ROWS = 6


def driver_report(
    rows: pd.DataFrame, metrics: Mapping[str, Any], ahead_s: Mapping[str, Floats]
) -> bytes:
    """`rows` has the predictions beside the logged values, and `ahead_s` each control's steps."""
    pieces = np.array_split(np.arange(len(rows)), -(-len(rows) // _row_length(metrics)))
    shown = [rows.iloc[pieces[k]] for k in _spread(len(pieces))]
    controls = list(ahead_s)
    return render_page(
        "driver.html",
        metrics=metrics,
        controls=controls,
        learned_r2=LEARNED_R2,
        horizon_s=max(steps[-1] for steps in ahead_s.values()),
        share_shown=sum(map(len, shown)) / len(rows),
        timelines=[figure_uri(_timeline(one, controls, metrics["frame_rate"])) for one in shown],
        agreement=figure_uri(_agreement(rows, metrics, ahead_s)),
    )


def _row_length(metrics: Mapping[str, Any]) -> int:
    return max(1, round(_ROW_S * metrics["frame_rate"]))


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, _MOST_ROWS)).round().astype(int)


def _timeline(rows: pd.DataFrame, controls: list[str], frame_rate: float) -> Figure:
    """Stretches are drawn end to end, and the axis gives their times in the log."""
    times_s = rows["time_s"].to_numpy()
    cuts = np.flatnonzero(np.diff(times_s) > 3 / frame_rate) + 1
    places = np.insert(np.arange(len(rows), dtype=float), cuts, np.nan)
    figure = Figure(figsize=(10, 0.6 + 1.3 * len(controls)), layout="constrained")
    panels = figure.subplots(len(controls), sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, controls, strict=True):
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


def _agreement(
    rows: pd.DataFrame, metrics: Mapping[str, Any], ahead_s: Mapping[str, Floats]
) -> Figure:
    colours = dict(zip(ahead_s, (BLUE, ORANGE), strict=False))
    fading = [name for name in ahead_s if len(metrics[f"{name}_r2_by_step"] or []) > 1]
    count = len(ahead_s) + bool(fading)
    figure = Figure(figsize=(3.3 * count, 3.1), layout="constrained")
    panels = figure.subplots(1, count, squeeze=False)[0]
    some = rows.iloc[:: max(1, len(rows) // 5000)]
    for axes, (name, colour) in zip(panels, colours.items(), strict=False):
        truth = some[f"true_{name}"]
        axes.scatter(truth, some[name], s=5, alpha=0.3, color=colour, linewidths=0)
        axes.axline((truth.mean(), truth.mean()), slope=1, color=INK, linewidth=0.8)
        axes.set(xlabel=f"logged {name}", ylabel=f"predicted {name}")
    for name in fading:
        r2 = np.maximum(metrics[f"{name}_r2_by_step"], 0)
        panels[-1].plot(ahead_s[name], r2, "o-", color=colours[name], label=name, clip_on=False)
    if fading:
        panels[-1].set(xlabel="seconds ahead", ylabel="R² (0 where negative)", ylim=(0, 1))
        panels[-1].legend(frameon=False)
    return open_frames(figure)
