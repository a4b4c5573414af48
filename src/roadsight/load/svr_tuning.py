"""Choosing an RBF support-vector regression's C and gamma by a tree of Parzen estimators."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import sklearn
from sklearn.svm import SVR

from roadsight.core.devices import usable_cores
from roadsight.core.model import Floats
from roadsight.core.progress import tracked

# In units of the ratings' spread and of the mean squared distance, so any scale suits them.
C_RANGE = (0.03, 300.0)
GAMMA_RANGE = (1e-3, 10.0)
EPSILON = 0.1


class CrossValidation:
    """Scores parameters from squared distances, which no trial has to compute again."""

    def __init__(
        self,
        distances: Floats,
        ratings: Floats,
        folds: Iterable[tuple[np.ndarray, np.ndarray]],
        epsilon: float,
    ) -> None:
        self._ratings, self._epsilon = ratings, epsilon
        self._folds = [
            (train, test, distances[np.ix_(np.r_[train, test], train)]) for train, test in folds
        ]

    def predictions(self, c: float, gamma: float) -> Floats:
        """Each rating as predicted by the other folds."""
        predicted = np.empty(len(self._ratings))

        def predict_fold(train: np.ndarray, test: np.ndarray, distances: Floats) -> None:
            kernel = np.exp(-gamma * distances)
            dual, intercept = solve(kernel[: len(train)], self._ratings[train], c, self._epsilon)
            predicted[test] = kernel[len(train) :] @ dual + intercept

        # The solver releases the interpreter's lock.
        with ThreadPoolExecutor(usable_cores()) as threads:
            list(threads.map(predict_fold, *zip(*self._folds, strict=True)))
        return predicted

    def r2(self, c: float, gamma: float) -> float:
        """Pooled over the folds, since a fold of one drive may have no variance of its own."""
        errors = self.predictions(c, gamma) - self._ratings
        return float(1 - np.mean(errors**2) / (self._ratings.var() or 1))


def solve(kernel: Floats, ratings: Floats, c: float, epsilon: float) -> tuple[Floats, float]:
    """Return each training clip's dual weight, and the intercept."""
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = SVR(kernel="precomputed", C=c, epsilon=epsilon).fit(kernel, ratings)
    dual = np.zeros(len(ratings))
    dual[fitted.support_] = fitted.dual_coef_[0]
    return dual, float(fitted.intercept_[0])


def tune(
    distances: Floats,
    ratings: Floats,
    folds: Iterable[tuple[np.ndarray, np.ndarray]],
    *,
    trials: int,
    seed: int,
) -> tuple[float, float, float]:
    """Return the best C and gamma found, and the epsilon that was used."""
    spread, usual_distance = float(ratings.std()), float(distances.mean()) or 1.0
    validation = CrossValidation(distances, ratings, folds, EPSILON * spread)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed % 2**32)
    )
    optuna.logging.set_verbosity(verbosity)
    for _ in tracked("Tuning the SVR", range(trials)):
        trial = study.ask()
        c = trial.suggest_float("c", *np.multiply(C_RANGE, spread), log=True)
        gamma = trial.suggest_float("gamma", *np.divide(GAMMA_RANGE, usual_distance), log=True)
        study.tell(trial, validation.r2(c, gamma))
    return study.best_params["c"], study.best_params["gamma"], EPSILON * spread
