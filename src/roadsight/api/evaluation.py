"""`roadsight.evaluate` and `roadsight.compare`."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from roadsight.api.train import Labels, clips_and_labels
from roadsight.errors import InputError, RoadsightWarning
from roadsight.features.base import Extractor
from roadsight.features.registry import choose_extractors
from roadsight.load.clipset import match_clips
from roadsight.load.comparison import Comparison, compare_recipes
from roadsight.load.evaluation import Evaluation, Scale, evaluate_model
from roadsight.load.model import LoadModel
from roadsight.load.regressors import PAPER_TRIALS, Regressor
from roadsight.load.splits import SplitName, split_clips
from roadsight.load.training import FOLDS
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.labels import read_labels
from roadsight.storage import PathLike, write_json
from roadsight.tables import write_table

METRICS_VERSION = 1


def evaluate(
    model: PathLike | LoadModel,
    clips: PathLike,
    labels: Labels | None = None,
    *,
    out: PathLike | None = None,
    scale: Scale = "auto",
    allow_training_clips: bool = False,
    seed: int = 0,
    device: str = "auto",
) -> Evaluation:
    """Test a model on a study, or on a folder of clips and their judgements or ratings.

    The model's training clips are left out. `scale` says whether the labels are on the `same`
    scale as its training ratings or on their `own`, where R² does not apply. With `out`, write
    `metrics.json`, `predictions.csv` and `report.html`.
    """
    opened = LoadModel.load(model, device=device)
    clips, labels = clips_and_labels(clips, labels)
    ratings = read_labels(labels)
    result = evaluate_model(
        opened,
        match_clips(clips, ratings),
        ratings,
        _judgements_if_any(labels),
        scale=scale,
        allow_training_clips=allow_training_clips,
        seed=seed,
    )
    for caveat in result.metrics["caveats"]:
        warnings.warn(caveat, RoadsightWarning, stacklevel=2)
    if out is not None:
        from roadsight.reports.evaluation import write_evaluation_report

        write_evaluation_report(Path(out) / "report.html", result, opened)
        write_table(result.predictions.drop(columns="path"), Path(out) / "predictions.csv")
        write_json(Path(out) / "metrics.json", {"version": METRICS_VERSION, **result.metrics})
    return result


def compare(
    clips: PathLike,
    labels: Labels | None = None,
    *,
    features: str | Extractor | Sequence[str | Extractor] = "scene",
    regressors: str | Sequence[str] = "ridge",
    weights: PathLike | None = None,
    split: SplitName = "grouped",
    folds: int = FOLDS,
    penalty: float | str | None = None,
    trials: int = PAPER_TRIALS,
    out: PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Comparison:
    """Cross-validate each of `features` with each of `regressors`, all on the same folds.

    With `out`, write `comparison.csv`, `predictions.csv` and `report.html`.
    """
    names = [regressors] if isinstance(regressors, str) else list(dict.fromkeys(regressors))
    fitters = [Regressor(name, penalty, trials, seed) for name in names]
    wanted = [features] if isinstance(features, str | Extractor) else features
    if not fitters or not wanted:
        raise InputError("name at least one set of features and one regressor.")
    clips, labels = clips_and_labels(clips, labels)
    rated = match_clips(clips, read_labels(labels))
    divided = split_clips(rated, split, folds=folds, seed=seed)
    extractors = choose_extractors(wanted, weights=weights, device=device)
    result = compare_recipes(rated, extractors, fitters, divided, seed)
    if divided.caveat:
        warnings.warn(divided.caveat, RoadsightWarning, stacklevel=2)
    if out is not None:
        from roadsight.reports.evaluation import write_comparison_report

        write_comparison_report(Path(out) / "report.html", result)
        write_table(result.predictions, Path(out) / "predictions.csv")
        write_table(result.results.assign(split=divided.description), Path(out) / "comparison.csv")
    return result


def _judgements_if_any(labels: Labels) -> pd.DataFrame | None:
    """The labels have been read once already, so an error here means that they are ratings."""
    try:
        return read_judgements(labels)
    except InputError:
        return None
