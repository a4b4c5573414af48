"""How well predictions match logged controls, beside what predicting the mean gets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roadsight.core.model import Floats
from roadsight.recordings.base import CONTROLS

LEARNED_R2 = 0.1
_BLOCK_WINDOWS = 60
_LEAST_BLOCKS = 5


def is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-6 * np.abs(values).max())


def score_controls(
    predicted: Mapping[str, Floats], truth: Mapping[str, Floats], means: Mapping[str, float]
) -> dict[str, Any]:
    """Score each control's (window, step), in time order.

    `means` are those of training. Where one is not known, the log's own stands in.
    """
    metrics: dict[str, Any] = {}
    for name, steps in predicted.items():
        logged = truth[name].astype(float)
        scores = _score(steps.astype(float), logged, means.get(name, logged.mean()))
        metrics |= {"windows": len(logged)} | {f"{name}_{key}": scores[key] for key in scores}
    return metrics


def scored_controls(metrics: Mapping[str, Any]) -> list[str]:
    return [name for name in CONTROLS if f"{name}_status" in metrics]


def _score(predicted: Floats, truth: Floats, mean: float) -> dict[str, Any]:
    """The main scores are of the steps' mean, which evens out a driver's single taps."""
    level = truth.mean(1)
    errors, mean_errors = (predicted.mean(1) - level) ** 2, (mean - level) ** 2
    scores: dict[str, Any] = {
        "status": "constant",
        **dict.fromkeys(["r2", "r2_interval", "r2_predicting_mean", "r2_all_steps", "r2_by_step"]),
        "rmse": float(errors.mean() ** 0.5),
        "rmse_predicting_mean": float(mean_errors.mean() ** 0.5),
    }
    if is_constant(level):
        return scores
    r2 = float(1 - errors.mean() / level.var())
    by_step = 1 - ((predicted - truth) ** 2).mean(0) / truth.var()
    interval = _interval(errors, level)
    learned = r2 >= LEARNED_R2 and (interval is None or interval[0] > 0)
    return scores | {
        "status": "learned" if learned else "not learned",
        "r2": r2,
        "r2_interval": interval,
        "r2_predicting_mean": round(float(1 - mean_errors.mean() / level.var()), 12) + 0,
        "r2_all_steps": float(by_step.mean()),
        "r2_by_step": by_step.tolist(),
    }


def _interval(errors: Floats, truth: Floats) -> list[float] | None:
    """A 95% bootstrap interval. Neighbouring windows overlap, so whole blocks are drawn."""
    count = min(len(truth) // _BLOCK_WINDOWS, 1000)
    if count < _LEAST_BLOCKS:
        return None
    centred = truth - truth.mean()
    moments = np.stack([errors, centred, centred**2], -1)
    blocks = np.array([block.mean(0) for block in np.array_split(moments, count)])
    error, mean, square = (
        blocks[np.random.default_rng(0).integers(0, count, (1000, count))].mean(1).T
    )
    # A draw in which the control never moves explains nothing.
    r2 = 1 - error / np.maximum(square - mean**2, 1e-3 * truth.var())
    return np.percentile(r2, [2.5, 97.5]).tolist()


def summarise(metrics: Mapping[str, Any]) -> str:
    lines = [f"  {_describe(metrics, name)}" for name in scored_controls(metrics)]
    return "\n".join([f"{metrics['windows']:,} windows:", *lines])


def _describe(metrics: Mapping[str, Any], name: str) -> str:
    status = metrics[f"{name}_status"]
    if status == "constant":
        return f"{name}: constant in this footage, so it has no R2"
    r2, steps, mean = (metrics[f"{name}_r2{k}"] for k in ("", "_all_steps", "_predicting_mean"))
    by_step = f"step by step {steps:.3f}; " if len(metrics[f"{name}_r2_by_step"]) > 1 else ""
    return f"{name}: {status}, R2 {r2:.3f} ({by_step}the mean gets {mean:.3f})"
