"""The page that shows how a model drove."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadsight.closed_loop.run import DriveResult
from roadsight.closed_loop.trial import INTERVENTION_S, OFF_CENTRE_M, STALL_M, STALL_S
from roadsight.reports.page import data_uri, figure_uri, render_page
from roadsight.reports.style import BLUE, GREEN, INK, ORANGE, SOFT, open_frames
from roadsight.simulator.road import HUMP_LIMIT_M_S, Hump, Road

_MOST_DRAWN_M = 3000
_OBSTACLES = {True: ("hump", "^", "#e69f00"), False: ("crossing car", "s", GREEN)}
# An unclipped line with no points would otherwise squash the layout.
_OVER_AXIS = {"clip_on": False, "in_layout": False}


def drive_report(result: DriveResult, videos: Mapping[str, bytes]) -> bytes:
    return render_page(
        "drive.html",
        metrics=result.metrics,
        rows=result.table.to_dict("index"),
        videos={name: data_uri(video, "video/mp4") for name, video in videos.items()},
        path=figure_uri(path_figure(result)),
        cut_at_m=_MOST_DRAWN_M if result.metrics["distance_m"] > _MOST_DRAWN_M else None,
        rules={
            "off_centre_m": OFF_CENTRE_M,
            "hump_m_s": HUMP_LIMIT_M_S,
            "stall_m": STALL_M,
            "stall_s": STALL_S,
            "cost_s": INTERVENTION_S,
        },
    )


def path_figure(result: DriveResult) -> Figure:
    """The path from above, then its distance from the centre and its speed along the road."""
    road = result.trials["model"].road
    own, expert = (result.trials[name].path() for name in ("model", "expert"))
    end_m = min(max(own["distance_m"].max(), expert["distance_m"].max()), _MOST_DRAWN_M)
    own, expert = (path[path["distance_m"] <= end_m] for path in (own, expert))
    figure = Figure(figsize=(10, 6.2), layout="constrained")
    above, across, speed = figure.subplots(3, height_ratios=[1.5, 1, 1])
    _draw_map(above, road, own, end_m)

    across.axhspan(-OFF_CENTRE_M, OFF_CENTRE_M, color="#eef1f4")
    for axes, column in ((across, "cross_track_m"), (speed, "speed_m_s")):
        axes.plot(expert["distance_m"], expert[column], color=SOFT, linewidth=1, label="expert")
        axes.plot(own["distance_m"], own[column], color=BLUE, linewidth=1.3, label="model")
        taken = own[own["intervention"] != ""]
        axes.plot(taken["distance_m"], taken[column], "x", color=ORANGE, **_OVER_AXIS)
        axes.set_xlim(0, max(end_m, 1))
    for is_hump, (_, marker, colour) in _OBSTACLES.items():
        places_m = _obstacles_m(road, is_hump, end_m)
        speed.plot(places_m, np.zeros(len(places_m)), marker, color=colour, **_OVER_AXIS)
    across.set(ylabel="right of centre (m)", ylim=(-1.3 * OFF_CENTRE_M, 1.3 * OFF_CENTRE_M))
    speed.set(xlabel="distance along the road (m)", ylabel="speed (m/s)", ylim=(0, None))
    across.legend(loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, frameon=False)
    return open_frames(figure)


def _draw_map(axes: Axes, road: Road, own: pd.DataFrame, end_m: float) -> None:
    def centre(places_m: np.ndarray) -> np.ndarray:
        return np.array([complex(pose.x, pose.z) for pose in map(road.pose, places_m)], complex)

    start, end = centre(np.array([0, max(end_m, 1)]))

    def draw(points: np.ndarray, *style: str, **more: object) -> None:
        # Turned so that the road runs from left to right.
        turned = (points - start) * abs(end - start) / (end - start)
        axes.plot(turned.real, turned.imag, *style, **more)  # type: ignore[arg-type]

    draw(centre(np.arange(0, end_m + 1, 1.0)), color="#d3d9e0", linewidth=7, label="road")
    path = (own["x_m"] + 1j * own["y_m"]).to_numpy()
    draw(path, color=BLUE, linewidth=1.3, label="model")
    for is_hump, (label, marker, colour) in _OBSTACLES.items():
        draw(centre(_obstacles_m(road, is_hump, end_m)), marker, color=colour, label=label)
    draw(path[own["intervention"] != ""], "x", color=ORANGE, label="intervention")
    axes.annotate(
        "start", (0, 0), (-8, 0), textcoords="offset points", ha="right", va="center", color=INK
    )
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)


def _obstacles_m(road: Road, is_hump: bool, end_m: float) -> np.ndarray:
    places_m = np.array([one.along_m for one in road.obstacles if isinstance(one, Hump) == is_hump])
    return places_m[places_m <= end_m]
