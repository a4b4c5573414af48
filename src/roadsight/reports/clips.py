"""The page that describes a set of chosen clips."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from roadsight.reports.page import figure_uri, render_page
from roadsight.reports.style import BLUE, open_frames

_MOST_BARS = 12


def clips_report(
    clips: pd.DataFrame,
    sequences: pd.DataFrame,
    statistics: pd.DataFrame,
    detector: str | None,
) -> bytes:
    """`detector` names the network that estimated densities, if one did."""
    usable_s = (sequences["end_s"] - sequences["start_s"]).groupby(sequences["video"], sort=False)
    drives = usable_s.agg(sequences="size", usable_s="sum")
    drives["clips"] = clips["video"].value_counts().reindex(drives.index, fill_value=0)
    densities = pd.crosstab(clips["pedestrian_density"], clips["vehicle_density"])
    return render_page(
        "clips.html",
        clips=len(clips),
        groups=clips["location_group"].nunique(),
        matched=clips["location_group"].count(),
        drives=drives.reset_index().to_dict("records"),
        densities=densities.reindex(index=range(4), columns=range(4), fill_value=0).to_numpy(),
        figure=figure_uri(_bars(statistics)),
        detector=detector,
    )


def _bars(statistics: pd.DataFrame) -> Figure:
    situation = "layout" if (statistics["statistic"] == "layout").any() else "manoeuvre"
    titles = {situation: situation.capitalize(), "location_group_size": "Clips at one location"}
    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, (statistic, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        rows = statistics[statistics["statistic"] == statistic]
        rows = rows.nlargest(_MOST_BARS, "clips").sort_index()
        axes.bar_label(axes.bar(range(len(rows)), rows["clips"], 0.7, color=BLUE))
        axes.set_xticks(range(len(rows)), rows["value"].str[:16], parse_math=False)
        axes.set(xlabel=title, ylabel="Clips", xlim=(-1, len(rows)))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return open_frames(figure)
