"""Cross-validating several recipes on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.features.base import Extractor
from roadsight.load.evaluation import check_testable
from roadsight.load.metrics import MEASURES, bootstrap, interval, with_intervals
from roadsight.load.regressors import Regressor
from roadsight.load.splits import ALWAYS_TRAINING, Split
from roadsight.load.training import learnable_features, predict_out_of_fold

_FEWEST_TRAINING_CLIPS = 5


@dataclass(frozen=True, repr=False)
class Comparison:
    results: pd.DataFrame
    """A row for each recipe, the best pair accuracy first. Intervals end in `_low` and `_high`."""
    predictions: pd.DataFrame
    """`item,mu,fold`, and a column for each recipe."""
    split: Split

    def __repr__(self) -> str:
        shown = self.results[["features", "regressor", *reversed(MEASURES)]].round(3)
        return f"Held out {self.split.description}.\n{shown.to_string(index=False)}"


def compare_recipes(
    clips: pd.DataFrame,
    extractors: Mapping[str, Extractor],
    regressors: Sequence[Regressor],
    split: Split,
    seed: int,
) -> Comparison:
    tested = split.folds != ALWAYS_TRAINING
    check_testable(clips[tested])
    if len(clips) - np.bincount(split.folds[tested]).max() < _FEWEST_TRAINING_CLIPS:
        raise InputError(f"a split {split.description} leaves too few clips to train on.")
    features = {name: learnable_features(clips, each) for name, each in extractors.items()}
    rated, groups = clips["mu"].to_numpy(float)[tested], clips["group"].to_numpy(str)[tested]
    predictions = clips[["item", "mu"]].assign(fold=split.folds + 1)[tested]
    rows, accuracies = [], []
    for name, regressor in product(extractors, regressors):
        predicted = predict_out_of_fold(
            features[name], clips, extractors[name], split.folds, regressor
        )[tested]
        resampled = bootstrap(rated, predicted, groups, seed)
        figures = with_intervals(rated, predicted, resampled)
        row = {"features": name, "regressor": regressor.name}
        for measure in MEASURES:
            row[measure] = figures[measure]
            row[f"{measure}_low"], row[f"{measure}_high"] = figures[f"{measure}_interval"]
        rows.append(row)
        accuracies.append(resampled[:, MEASURES.index("pair_accuracy")])
        predictions[f"{name} + {regressor.name}"] = predicted
    results = _ranked(pd.DataFrame(rows), np.array(accuracies))
    return Comparison(results, predictions.round(4).reset_index(drop=True), split)


def _ranked(results: pd.DataFrame, accuracies: Floats) -> pd.DataFrame:
    """Add how far each recipe's pair accuracy is behind the best, on the same resamples."""
    best = int(results["pair_accuracy"].argmax())
    results["behind"] = (results["pair_accuracy"][best] - results["pair_accuracy"]).round(4)
    results[["behind_low", "behind_high"]] = [
        interval(accuracies[best] - own) for own in accuracies
    ]
    return results.sort_values("behind", kind="stable", ignore_index=True)
