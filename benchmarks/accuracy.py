"""Print the table of load models in docs/accuracy.md. The first run extracts features.

Run: python benchmarks/accuracy.py DATA_FOLDER [FEATURES+REGRESSOR[+PENALTY] ...]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.features.cache import clip_features
from roadsight.features.registry import choose_extractor
from roadsight.load.clipset import match_clips
from roadsight.load.metrics import agreement
from roadsight.load.regressors import Regressor
from roadsight.load.splits import split_clips
from roadsight.load.training import FOLDS, predict_out_of_fold
from roadsight.ratings.labels import read_labels

RECIPES = [
    "scene+ridge",
    "scene+svr",
    "resnet18.a1_in1k+ridge",
    "resnet18.a1_in1k+svr",
    "detections+ridge",
    "detections+ridge+auto",
    "detections+svr",
]
COLUMNS = ["By drive", "At random", "`streets` to `world`", "`world` to `streets`", "Street photos"]


def cell(rated: pd.Series, predicted: np.ndarray) -> str:
    r2, _, _, accuracy = agreement(rated.to_numpy(), predicted)
    return f"{r2:.2f} / {accuracy:.1%}"


def row(recipe: str, load: pd.DataFrame, photos: pd.DataFrame) -> list[str]:
    name, *settings = recipe.split("+")
    extractor, regressor = choose_extractor(name), Regressor(*settings)

    def cross_validated(clips: pd.DataFrame, split: str) -> str:
        features = clip_features(extractor, list(clips["path"]))
        folds = split_clips(clips, split, folds=FOLDS).folds
        return cell(clips["mu"], predict_out_of_fold(features, clips, extractor, folds, regressor))

    # With the two sets as folds, each is predicted from the other.
    in_world = (load["set"] == "world").to_numpy()
    features = clip_features(extractor, list(load["path"]))
    across = predict_out_of_fold(features, load, extractor, in_world.astype(int), regressor)
    return [
        f"`{name}`, {' '.join(settings)}",
        cross_validated(load, "grouped"),
        cross_validated(load, "random"),
        cell(load["mu"][in_world], across[in_world]),
        cell(load["mu"][~in_world], across[~in_world]),
        cross_validated(photos, "random"),
    ]


def main(data: Path, recipes: list[str]) -> None:
    warnings.simplefilter("ignore")
    load = match_clips(data / "load/clips", read_labels(data / "load/judgements.csv").ratings)
    load["set"] = load["item"].map(pd.read_csv(data / "load/clips.csv", index_col="clip")["set"])
    photos = match_clips(data / "streets/images", read_labels(data / "streets/ratings.csv").ratings)
    print("| Recipe |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for recipe in recipes:
        print("|", " | ".join(row(recipe, load, photos)), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or RECIPES)
