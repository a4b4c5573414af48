"""The heads that give `motion` and `tags`. tools/fit_starter.py fits and saves them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from roadsight.features.scene.extractor import Scene
from roadsight.load.ridge import block_inverse_scale, standardise

MOTIONS = ("standing", "moving")
# With true probabilities, F1 is highest at about half its own value.
THRESHOLDS = {"moving": 0.5, "standing": 0.45}
TAG_THRESHOLD = 0.35
DIRECTIONS = 400


class DescriberFit:
    """Logistic regression on the cues and on the main directions of the tokens."""

    def __init__(self, features: np.ndarray, items: pd.DataFrame) -> None:
        self.items, self.features = items, features
        self.centre = features.mean(axis=0)
        self.inverse_scale = block_inverse_scale(features, Scene.blocks)
        z = standardise(features, self.centre, self.inverse_scale).astype(np.float32)
        sizes = np.repeat(*[[block.size for block in Scene.blocks]] * 2)
        is_cue = sizes < 32
        axes = randomized_svd(z * ~is_cue / np.sqrt(sizes, dtype="f"), DIRECTIONS, random_state=0)[
            2
        ]
        self.basis = np.vstack(
            [axes * ~is_cue / np.sqrt(sizes), np.eye(len(sizes), dtype="f")[is_cue]]
        )
        self.inputs = z @ self.basis.T

    def head(self, name: str, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Weights on `inputs`, and a bias that puts the threshold at zero."""
        of_motion = name in MOTIONS
        rows = rows & (self.items["is_clip"].to_numpy() | (not of_motion))
        token_scale, cue_scale = (0.7, 0.12) if of_motion else (1.5, 0.12)
        scale = np.where(np.arange(len(self.basis)) < DIRECTIONS, token_scale, cue_scale)
        inputs, shares = self.inputs[rows] * scale, self.items[name].to_numpy()[rows]
        # An item counts for and against by the share of its labels that say so.
        weights, labels = np.r_[1 - shares, shares], np.repeat([0, 1], len(shares))
        used = weights > 0
        fitted = LogisticRegression(max_iter=500).fit(
            np.vstack([inputs, inputs])[used], labels[used], weights[used]
        )
        threshold = THRESHOLDS.get(name, TAG_THRESHOLD)
        return fitted.coef_[0] * scale, fitted.intercept_[0] - np.log(threshold / (1 - threshold))

    def held_out(self, name: str, folds: np.ndarray) -> np.ndarray:
        found = np.zeros(len(folds), bool)
        for fold in np.unique(folds):
            weights, bias = self.head(name, folds != fold)
            found[folds == fold] = self.inputs[folds == fold] @ weights + bias > 0
        return found

    def arrays(self, tags: list[str]) -> dict[str, np.ndarray]:
        everything = np.ones(len(self.items), bool)
        weights, bias = zip(
            *(self.head(name, everything) for name in (*MOTIONS, *tags)), strict=True
        )
        # How the features move with each tag while the other tags stay as they are.
        design = self.items[[*tags, "standing", "is_clip"]].assign(one=1).to_numpy(float)
        shifts = np.linalg.lstsq(design, self.features)[0][: len(tags)]
        return {
            "centre": self.centre.astype(np.float32),
            "inverse_scale": self.inverse_scale.astype(np.float32),
            "weights": (np.array(weights) @ self.basis).astype(np.float16),
            "bias": np.array(bias, np.float32),
            "shifts": shifts.astype(np.float16),
        }


def f1(found: np.ndarray, shares: pd.Series) -> float:
    labelled = shares.to_numpy() >= 0.5
    return 2 * (found & labelled).sum() / max(found.sum() + labelled.sum(), 1)
