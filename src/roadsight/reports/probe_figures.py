"""The probe's figures: scatter plots against the unchanged clip, and the hidden units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from roadsight.probing.classes import CLASSES
from roadsight.probing.conditions import (
    ALL_FROZEN,
    FROZEN,
    REMOVED,
    REVERSED,
    SHUFFLED,
    SWAPPED,
    UNCHANGED,
    Condition,
)
from roadsight.probing.units import profile_column
from roadsight.reports.style import BLUE, GREEN, INK, ORANGE, SOFT, open_frames

_SLOW, _FAST = [BLUE, "#56b4e9", GREEN], [ORANGE, "#e69f00", "#cc79a7"]
_OTHERS = [BLUE, ORANGE, GREEN]
_CLASS_COLOURS = dict(zip(CLASSES, [BLUE, "#e69f00", "#c3cad3"], strict=True))
_LEGEND_ABOVE: dict[str, Any] = {
    "loc": "lower center",
    "bbox_to_anchor": (0.5, 1),
    "frameon": False,
    "handlelength": 1,
    "columnspacing": 1,
}
_POINTS, _COLUMNS = 300, 3

Series = Sequence[tuple[Condition, str, str]]
"""A condition, its label and its colour."""


def scatter_figure(responses: pd.DataFrame, slopes: pd.DataFrame) -> Figure:
    """The paper's Figures 3 to 7 for one output, and the frozen frames."""
    keys = list(Condition._fields)
    points = {Condition(*key): rows for key, rows in responses.groupby(keys)}
    slope = slopes.set_index(keys)["slope"]
    panels = _panels(list(points))
    columns = min(_COLUMNS, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(3.2 * columns, 2.9 * rows))
    figure.subplots_adjust(0.7 / 3.2 / columns, 0.5 / 2.9 / rows, 0.99, 1 - 0.2 / rows, 0.08, 0.5)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes, (title, series) in zip(grid.flat, panels.items(), strict=False):
        for condition, label, colour in series:
            label += f": {slope[condition]:.2f}" if np.isfinite(slope[condition]) else ""
            _scatter(axes, points[condition], slope[condition], label, colour)
        ends = responses["unchanged"].agg(["min", "max"])
        axes.plot(ends, ends, ":", color=SOFT, linewidth=1)
        axes.set_title(title, fontsize=10, y=1.19, fontweight="bold")
        axes.legend(**_LEGEND_ABOVE, ncols=3 if title.startswith("Speed") else 2, fontsize=7)
        axes.locator_params(nbins=5)
        axes.tick_params(labelsize=8)
    for axes in grid.flat[len(panels) :]:
        axes.set_visible(False)
    for axes in grid.flat[len(panels) - columns : len(panels)]:
        axes.set_xlabel("unchanged clip", fontsize=9, visible=True)
        axes.tick_params(labelbottom=True)
    for axes in grid[:, 0]:
        axes.set_ylabel("changed clip", fontsize=9)
    return open_frames(figure)


def units_figure(units: pd.DataFrame, layers: pd.DataFrame) -> Figure:
    """The share of each class by layer, beside every unit's reversed and frozen slopes."""
    figure = Figure(figsize=(9.6, max(3.6, min(0.17 * len(layers) + 1, 30))))
    bars, cloud = figure.subplots(1, 2, gridspec_kw={"wspace": 0.3})
    left = np.zeros(len(layers))
    for name, colour in _CLASS_COLOURS.items():
        bars.barh(range(len(layers)), layers[name], left=left, color=colour, label=name)
        left = left + layers[name].to_numpy()
    names = [
        f"{name} ({count})" for name, count in zip(layers["layer"], layers["units"], strict=True)
    ]
    bars.set_yticks(range(len(layers)), names, parse_math=False)
    bars.set(xlim=(0, 1), ylim=(len(layers) - 0.5, -0.5), xlabel="share of the layer's units")
    bars.xaxis.set_major_formatter(PercentFormatter(1))
    bars.legend(**_LEGEND_ABOVE, ncols=3, fontsize=8)
    for name, colour in reversed(_CLASS_COLOURS.items()):
        own = units[units["class"] == name]
        x, y = (own[profile_column(one)].clip(-1.5, 1.5) for one in (REVERSED, FROZEN))
        cloud.plot(x, y, ".", color=colour, markersize=3, alpha=0.6)
    cloud.set(xlabel="slope, reversed", ylabel="slope, frozen", box_aspect=1, anchor="NE")
    bars.tick_params(labelsize=8)
    cloud.tick_params(labelsize=8)
    return open_frames(figure)


def _panels(ran: Sequence[Condition]) -> Mapping[str, Series]:
    speeds = sorted({condition.speed for condition in ran} - {0, 1})
    colour = {1.0: INK}
    for side, shades in [
        ([s for s in speeds if s < 1], _SLOW),
        ([s for s in speeds[::-1] if s > 1], _FAST),
    ]:
        colour |= {speed: shades[index % len(shades)] for index, speed in enumerate(side)}

    def by_speed(change: Condition) -> Series:
        every = [change._replace(speed=speed) for speed in sorted(colour)] if speeds else []
        return [(one, f"{one.speed:g}x", colour[one.speed]) for one in every if one != UNCHANGED]

    def alone(*changes: Condition) -> Series:
        return [(one, str(one), shade) for one, shade in zip(changes, _OTHERS, strict=False)]

    panels = {
        "Speed": by_speed(UNCHANGED),
        "Frame order": alone(REVERSED, SHUFFLED),
        "Frozen frame": alone(*ALL_FROZEN),
        "Speed, reversed": by_speed(REVERSED),
        "Speed, shuffled": by_speed(SHUFFLED),
        "Stereo": alone(SWAPPED, REMOVED),
        "Speed, stereo swapped": by_speed(SWAPPED),
        "Speed, stereo removed": by_speed(REMOVED),
    }
    possible = {title: [one for one in series if one[0] in ran] for title, series in panels.items()}
    return {title: series for title, series in possible.items() if series} or {
        "Unchanged": alone(UNCHANGED)
    }


def _scatter(axes: Axes, points: pd.DataFrame, slope: float, label: str, colour: str) -> None:
    x, y = points["unchanged"].to_numpy(), points["changed"].to_numpy()
    step = -(-len(x) // _POINTS)
    axes.plot(x[::step], y[::step], ".", color=colour, markersize=3.5, alpha=0.55)
    ends = np.array([x.min(), x.max()])
    axes.plot(ends, y.mean() + slope * (ends - x.mean()), color=colour, linewidth=1.4, label=label)
