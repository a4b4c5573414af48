"""The ways to fit a head to features."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import REGRESSOR, SEED, TRIALS, RegressorName
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats
from roadsight.features.base import Extractor
from roadsight.load.model import Head
from roadsight.load.ridge import fit_fixed_ridge, fit_ridge, inverse_scale_of
from roadsight.load.splits import split_clips
from roadsight.load.svr import KernelHead, squared_distances

_TUNING_FOLDS = 3
_MOST_CLIPS_FOR_TUNING = 2000


@dataclass(frozen=True)
class Regressor:
    name: str = REGRESSOR
    penalty: float | str | None = None
    """Ridge's penalty, or `auto` to learn it. By default the extractor's own."""
    trials: int = TRIALS
    seed: int = SEED

    def __post_init__(self) -> None:
        require_choice("regressor", self.name, get_args(RegressorName))
        if self.name == "svr":
            require_extra("fitting an SVR", "sklearn", "optuna")
        if self.trials < 1:
            raise InputError(f"trials must be at least 1, not {self.trials}.")
        if self.penalty not in (None, "auto"):
            penalty = pd.to_numeric(self.penalty, errors="coerce")
            if not 1e-9 <= penalty < np.inf:
                raise InputError(f"penalty {self.penalty!r} is not auto or a positive number.")

    def fit(self, features: Floats, clips: pd.DataFrame, extractor: Extractor) -> Head:
        """Fit to a table from `match_clips`. All scaling and tuning uses only these clips."""
        ratings = clips["mu"].to_numpy(float)
        if np.ptp(ratings) < 1e-9:
            raise InputError("the training clips all have the same rating; rate more clips.")
        features = np.asarray(features, float)
        if self.name == "svr":
            return self._fit_svr(features, clips, standardise=not extractor.on_one_scale)
        penalty = self.penalty or extractor.penalty
        if penalty != "auto":
            return fit_fixed_ridge(features, ratings, float(penalty))
        return fit_ridge(
            features,
            ratings,
            blocks=extractor.blocks,
            gate=extractor.gate,
            groups=clips["group"].to_numpy(str),
        )

    def _fit_svr(self, features: Floats, clips: pd.DataFrame, *, standardise: bool) -> KernelHead:
        from roadsight.load.svr_tuning import solve, tune

        ratings, centre = clips["mu"].to_numpy(float), features.mean(axis=0)
        inverse_scale = inverse_scale_of(features) if standardise else np.ones_like(centre)
        z = (features - centre) * inverse_scale
        distances = squared_distances(z, z)
        some = np.sort(
            np.random.default_rng(self.seed).permutation(len(z))[:_MOST_CLIPS_FOR_TUNING]
        )
        fold_of = split_clips(clips.iloc[some], folds=_TUNING_FOLDS, seed=self.seed).folds
        folds = [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in set(fold_of)]
        c, gamma, epsilon = tune(
            distances[np.ix_(some, some)], ratings[some], folds, trials=self.trials, seed=self.seed
        )
        distances *= -gamma
        dual, bias = solve(np.exp(distances, out=distances), ratings, c, epsilon)
        support = dual != 0
        numbers = map(np.array, (bias, c, gamma, epsilon))
        return KernelHead(centre, inverse_scale, z[support], dual[support], *numbers)
