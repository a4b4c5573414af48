"""How well predictions agree with ratings, and how sure that figure is."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from roadsight.core.model import Floats

MEASURES = ("r2", "pearson", "kendall_tau", "pair_accuracy")
RESAMPLES = 1000
_FEWEST_GROUPS = 10


def agreement(rated: Floats, predicted: Floats) -> Floats:
    """Return the `MEASURES`, or NaN if the ratings are all equal.

    Pair accuracy is the share of differently rated pairs that the predictions put in the same
    order, with half credit for a tie. Without ties it is the paper's (tau + 1) / 2.
    """
    if np.ptp(rated) == 0:
        return np.full(len(MEASURES), np.nan)
    r2 = 1 - np.mean((rated - predicted) ** 2) / rated.var()
    if np.ptp(predicted) == 0:
        return np.array([r2, 0, 0, 0.5])
    tau = kendalltau(rated, predicted, method="asymptotic" if len(rated) > 2 else "auto")[0]
    lead = tau * np.sqrt(_untied_pairs(predicted) / _untied_pairs(rated))
    return np.array([r2, np.corrcoef(rated, predicted)[0, 1], tau, (lead + 1) / 2])


def bootstrap(rated: Floats, predicted: Floats, groups: np.ndarray, seed: int) -> Floats:
    """Return (resample, measure). Clips of one group are alike, so whole groups are drawn.

    The draws depend only on `groups` and `seed`, so those of two recipes can be subtracted.
    """
    if len(set(groups)) < _FEWEST_GROUPS:
        groups = np.arange(len(groups))
    members = list(pd.Series(groups).groupby(groups).indices.values())
    draws = np.random.default_rng(seed).integers(len(members), size=(RESAMPLES, len(members)))
    samples = (np.concatenate([members[group] for group in draw]) for draw in draws)
    return np.array([agreement(rated[sample], predicted[sample]) for sample in samples])


def with_intervals(rated: Floats, predicted: Floats, resampled: Floats) -> dict[str, Any]:
    """Each measure, followed by its interval from `bootstrap`."""
    figures: dict[str, Any] = {}
    for name, value, draws in zip(MEASURES, agreement(rated, predicted), resampled.T, strict=True):
        figures |= {name: round(float(value), 4), f"{name}_interval": interval(draws)}
    return figures


def interval(resampled: Floats) -> list[float]:
    """The central 95%."""
    return np.nanpercentile(resampled, [2.5, 97.5]).round(4).tolist()


def _untied_pairs(values: Floats) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(len(values) ** 2 - (counts**2).sum()) / 2
