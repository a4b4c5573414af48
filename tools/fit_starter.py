"""Fit the starter model that ships in the package, and print the figures of its card.

python tools/fit_starter.py ../shared/data/load
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.model_selection import GroupKFold

from roadsight.features.cache import clip_features
from roadsight.features.scene.extractor import Scene
from roadsight.load.clipset import match_clips
from roadsight.load.metrics import agreement
from roadsight.load.model import STARTER_PATH
from roadsight.load.regressors import Regressor
from roadsight.load.training import fit_load_model, predict_out_of_fold
from roadsight.ratings.labels import read_labels

SHUFFLES = 5
NOTES = {
    "name": "starter",
    "labels": "This is the starter model. Its training clips are model-labelled: "
    "an AI model ranked them, not people.",
    "footage": "JAAD (Rasouli, Kotseruba and Tsotsos; CC BY 4.0), PIE, Udacity and other public "
    "dashcam clips; docs/model-card.md lists the sources.",
}


def figures(clips: pd.DataFrame, predicted: np.ndarray, risk: pd.Series) -> pd.Series:
    rated = clips["mu"].to_numpy()
    r2, _, _, pairs = agreement(rated, predicted)
    within = {
        f"pairs in {name}": agreement(rated[rows], predicted[rows])[3]
        for name, rows in clips.groupby("set").indices.items()
    }
    crowd = spearmanr(pd.Series(predicted, clips["item"])[risk.index], risk)[0]
    return pd.Series({"R2": r2, "pairs": pairs, **within, "crowd risk": crowd})


def is_reserved(source: str) -> bool:
    """About a third of the sources, kept out of every choice of features."""
    return hashlib.md5(source.encode()).digest()[0] % 3 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    clips = match_clips(data / "clips", read_labels(data / "judgements.csv").ratings)
    clips["set"] = clips["item"].map(pd.read_csv(data / "clips.csv", index_col="clip")["set"])
    risk = pd.read_csv(data / "crowd_risk.csv", index_col="clip")["risk"]
    scene = Scene(device="cpu")
    model = fit_load_model(clips, scene, NOTES)
    model.save(STARTER_PATH)
    print({key: value for key, value in model.card.items() if not isinstance(value, list)})

    features, by_drive = clip_features(scene, list(clips["path"])), []
    for seed in range(SHUFFLES):
        folds = np.empty(len(clips), int)
        splits = GroupKFold(5, shuffle=True, random_state=seed).split(clips, groups=clips["group"])
        for number, (_, held) in enumerate(splits):
            folds[held] = number
        by_drive.append(figures(clips, predict_out_of_fold(features, clips, scene, folds), risk))
    unseen = predict_out_of_fold(features, clips, scene, clips["source"].factorize()[0])
    table = {
        "by drive, mean": pd.DataFrame(by_drive).mean(),
        "by drive, worst": pd.DataFrame(by_drive).min(),
        "by source": figures(clips, unseen, risk),
    }
    print(pd.DataFrame(table).T.round(3).to_string())

    held = ((clips["set"] == "world") & clips["source"].map(is_reserved)).to_numpy()
    predicted = Regressor().fit(features[~held], clips[~held], scene).predict(features[held])
    r2, _, _, pairs = agreement(clips["mu"][held].to_numpy(), predicted)
    sources = clips["source"][held].nunique()
    print(f"{held.sum()} reserved clips of {sources} sources: R2 {r2:.3f}, pairs {pairs:.3f}")


if __name__ == "__main__":
    main()
