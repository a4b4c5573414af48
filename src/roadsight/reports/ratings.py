"""The report on a set of ratings: their spread, their reliability and their raters."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from roadsight.ratings.raters import MAX_REFITS, PROLIFIC_ID, doubtful_first
from roadsight.ratings.reliability import GOOD_RELIABILITY, Reliability
from roadsight.ratings.review import Review
from roadsight.reports.page import figure_uri, render_page
from roadsight.reports.style import BLUE, ORANGE, open_frames

_MOST_ROWS = 300
_ITEMS_AT_EACH_END = 10


def ratings_report(review: Review, source: str, labels: Mapping[str, str] | None = None) -> bytes:
    """`labels` are shown in place of the names that they are keyed by."""
    ratings = review.ratings
    ranked = ratings.sort_values("mu", ascending=False, kind="stable")
    groups = ratings.groupby("group")["item"].agg(["size", "first"]) if "group" in ratings else None
    raters = doubtful_first(review.raters).assign(fine=review.raters["flag"] == "")
    # A page gets passed around, and one ID follows a person through all their studies.
    rows = raters["rater"][raters["rater"].map(PROLIFIC_ID.search).notna()]
    hidden = {name: f"rater {row + 1}" for row, name in rows.items()} | dict(labels or {})
    raters["rater"] = [hidden.get(name, name) for name in raters["rater"]]
    return render_page(
        "ratings.html",
        source=source,
        review=review,
        model=ratings.attrs,
        groups=[] if groups is None else list(groups.itertuples()),
        highest=list(ranked.head(_ITEMS_AT_EACH_END).itertuples()),
        lowest=list(ranked[_ITEMS_AT_EACH_END:].tail(_ITEMS_AT_EACH_END)[::-1].itertuples()),
        raters=list(raters.head(_MOST_ROWS).itertuples()),
        flagged=int((~raters["fine"]).sum()),
        unchecked=int((~raters["checked"]).sum()),
        unchecked_share=raters["judgements"][~raters["checked"]].sum()
        / max(1, raters["judgements"].sum()),
        has_hidden_names=bool(hidden),
        has_labels=bool(labels),
        most_rows=_MOST_ROWS,
        max_refits=MAX_REFITS,
        histogram=figure_uri(_histogram(ratings)),
        projection=review.reliability and figure_uri(_projection(review.reliability)),
        agreement=len(raters) > 1 and figure_uri(_agreement(raters)),
        show=lambda value, form: "\N{EN DASH}" if math.isnan(value) else format(value, form),
    )


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.8, 3))
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    return open_frames(figure), axes


def _histogram(ratings: pd.DataFrame) -> Figure:
    figure, axes = _axes("Rating", "Items")
    bins = int(np.clip(np.sqrt(len(ratings)), 5, 40))
    axes.hist(ratings["mu"].round(6), bins, color=BLUE, edgecolor="white", linewidth=0.5)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _projection(reliability: Reliability) -> Figure:
    figure, axes = _axes("Judgements", "Reliability")
    multiples = np.linspace(0.05, 3, 100)
    axes.plot(multiples * reliability.judgements, list(map(reliability.at, multiples)), BLUE)
    axes.axhline(GOOD_RELIABILITY, color="grey", linestyle=":")
    axes.plot(reliability.judgements, reliability.at(), "o", color=ORANGE, label="This study")
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower right", frameon=False)
    return figure


def _agreement(raters: pd.DataFrame) -> Figure:
    figure, axes = _axes("Judgements", "Agreement, left out")
    for chosen, colour, marker, label in (
        (raters["fine"] & ~raters["checked"], "darkgrey", ".", "Too few to check"),
        (raters["fine"] & raters["checked"], BLUE, "o", "Checked"),
        (~raters["fine"], ORANGE, "x", "Flagged"),
    ):
        if len(rows := raters[chosen]):
            points = rows["judgements"], rows["agreement_left_out"]
            axes.plot(*points, marker, c=colour, ms=4, label=label)
    axes.axhline(0.5, color="grey", linestyle=":")
    axes.set(xlim=(0, 1.1 * raters["judgements"].max()), ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", frameon=False)
    return figure
