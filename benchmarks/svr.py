"""Time a tuning trial at the paper's size, beside scikit-learn's SVR under hyperopt.

Run: python benchmarks/svr.py
"""

import time

import numpy as np
from hyperopt import fmin, hp, tpe
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVR

from roadsight.core.devices import usable_cores
from roadsight.load.svr import squared_distances
from roadsight.load.svr_tuning import C_RANGE, EPSILON, GAMMA_RANGE, CrossValidation, tune

CLIPS, FEATURES, TRIALS, PLAIN_TRIALS = 1206, 4096, 500, 6


def paper_sized_data() -> tuple[np.ndarray, np.ndarray]:
    """Sparse features of unit length, as C3D's are, that explain a little over half the rating."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(CLIPS, 40)) / np.sqrt(np.arange(1, 41))
    features = causes @ random.normal(size=(40, FEATURES)) + random.normal(size=(CLIPS, FEATURES))
    features = np.maximum(features, 0)
    signal = causes[:, :8].sum(axis=1) + np.sin(2 * causes[:, 0])
    ratings = 25 + 5 * (signal / signal.std() + random.normal(0, 0.8, CLIPS))
    return features / np.linalg.norm(features, axis=1, keepdims=True), ratings


def main() -> None:
    features, ratings = paper_sized_data()
    folds = list(KFold(3).split(features))

    began = time.perf_counter()
    distances = squared_distances(features, features)
    tune(distances, ratings, folds, trials=TRIALS, seed=0)
    ours = (time.perf_counter() - began) / TRIALS

    epsilon, tried = EPSILON * ratings.std(), []

    def loss(parameters: dict[str, float]) -> float:
        plain = SVR(epsilon=epsilon, **parameters)
        predicted = cross_val_predict(plain, features, ratings, cv=folds, n_jobs=usable_cores())
        tried.append((parameters, predicted))
        return -r2_score(ratings, predicted)

    space = {
        "C": hp.loguniform("C", *np.log(np.multiply(C_RANGE, ratings.std()))),
        "gamma": hp.loguniform("gamma", *np.log(np.divide(GAMMA_RANGE, distances.mean()))),
    }
    loss({"C": 1.0, "gamma": 1.0})  # starts the worker processes
    began = time.perf_counter()
    fmin(loss, space, tpe.suggest, PLAIN_TRIALS, rstate=np.random.default_rng(0), verbose=False)
    plain = (time.perf_counter() - began) / PLAIN_TRIALS

    validation = CrossValidation(distances, ratings, folds, epsilon)
    gap = max(abs(validation.predictions(p["C"], p["gamma"]) - found).max() for p, found in tried)
    print(f"roadsight {ours * 1000:.0f} ms a trial, over {TRIALS} trials")
    print(f"scikit-learn and hyperopt {plain * 1000:.0f} ms a trial, over {PLAIN_TRIALS} trials")
    print(f"{plain / ours:.0f}x; predictions differ by at most {gap:.1e}")


if __name__ == "__main__":
    main()
