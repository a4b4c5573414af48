"""The pages of `evaluate` and `compare`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadsight.load.comparison import Comparison
from roadsight.load.evaluation import MISS_RATE, Evaluation, Miss
from roadsight.load.model import LoadModel
from roadsight.reports.media import jpeg_uri, video_uri
from roadsight.reports.page import figure_uri, render_page
from roadsight.reports.style import BLUE, ORANGE, open_frames
from roadsight.reports.weight_maps import weight_maps


def evaluation_report(evaluation: Evaluation, model: LoadModel, misses: Iterable[Miss]) -> bytes:
    predictions, metrics = evaluation.predictions, evaluation.metrics
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _scatter(left, predictions["mu"], predictions["predicted"], metrics["scale"] == "same")
    _model_and_raters(right, metrics, evaluation.raters)
    maps, shown = weight_maps(model), list(map(_embedded, misses))
    return render_page(
        "evaluation.html",
        metrics=metrics,
        features=model.extractor.config["name"],
        card=model.card,
        figure=figure_uri(open_frames(figure)),
        has_raters=evaluation.raters is not None,
        maps=maps and figure_uri(maps),
        misses={
            "Predicted too high": [row for row in shown if row["miss"] > 0],
            "Predicted too low": [row for row in shown if row["miss"] < 0],
        },
    )


def comparison_report(comparison: Comparison) -> bytes:
    rows, predictions = comparison.results.to_dict("records"), comparison.predictions
    for row in rows:
        figure = Figure(figsize=(3.6, 3.4), layout="constrained")
        predicted = predictions[f"{row['features']} + {row['regressor']}"]
        _scatter(figure.subplots(), predictions["mu"], predicted, same_scale=True)
        row["figure"] = figure_uri(open_frames(figure))
    return render_page(
        "comparison.html",
        rows=rows,
        split=comparison.split,
        clips=len(predictions),
        folds=predictions["fold"].nunique(),
    )


def _scatter(axes: Axes, rated: pd.Series, predicted: pd.Series, same_scale: bool) -> None:
    axes.scatter(rated, predicted, s=14, alpha=0.55, color=BLUE, linewidths=0)
    ends = np.array([rated.min(), rated.max()])
    if same_scale:
        axes.plot(ends, ends, color="black", linewidth=1, label="perfect")
    axes.plot(ends, np.polyval(np.polyfit(rated, predicted, 1), ends), ":", color=BLUE, label="fit")
    axes.set(xlabel="Rating", ylabel="Predicted load")
    axes.legend(frameon=False, loc="upper left")


def _model_and_raters(axes: Axes, metrics: dict[str, Any], raters: pd.DataFrame | None) -> None:
    tests = {
        "With the ratings": ("agreement", "pair_accuracy"),
        f"On {metrics.get('judgements', 0):,} single judgements": (
            "agreement_left_out",
            "judgement_accuracy",
        ),
    }
    ticks, lowest = {}, 0.45
    for place, (title, (column, measure)) in enumerate(tests.items()):
        if raters is not None and len(shares := raters[column].dropna()):
            spread = np.random.default_rng(0).uniform(-0.12, 0.12, len(shares))
            axes.scatter(3 * place + spread, shares, s=16, alpha=0.6, color=ORANGE, linewidths=0)
            axes.hlines(metrics[f"rater_{column}"], 3 * place - 0.3, 3 * place + 0.3, color=ORANGE)
            ticks[3 * place], lowest = "Raters", min(lowest, shares.min())
        if measure in metrics:
            axes.plot(3 * place + 1, metrics[measure], "o", color=BLUE, markersize=9)
            span = metrics.get(f"{measure}_interval", [metrics[measure]] * 2)
            axes.vlines(3 * place + 1, *span, color=BLUE)
            axes.text(3 * place + 0.5, 1.03, title, ha="center")
            ticks[3 * place + 1], lowest = "Model", min(lowest, span[0])
    axes.axhline(0.5, color="grey", linestyle="--", linewidth=1)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(ylabel="Agreement on pairs", ylim=(lowest - 0.02, 1.02), xlim=(-1, max(ticks) + 1))
    axes.yaxis.set_major_formatter("{x:.0%}")


def _embedded(miss: Miss) -> dict[str, Any]:
    frames = miss.frames
    return miss.row | {
        "picture": jpeg_uri(frames[len(frames) // 2], quality=80),
        "clip": len(frames) > 1 and video_uri(frames, frame_rate=MISS_RATE, crf=25),
    }
