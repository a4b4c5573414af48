"""Fitting a load model to rated clips."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from roadsight import __version__
from roadsight.errors import InputError
from roadsight.features.base import Extractor
from roadsight.features.cache import clip_features
from roadsight.load.familiarity import fit_familiarity
from roadsight.load.metrics import MEASURES, agreement
from roadsight.load.model import Head, LoadModel
from roadsight.load.ridge import fit_ridge
from roadsight.model import Floats
from roadsight.storage import file_digest

FEWEST_CLIPS = 10
MOST_CLIPS = 20_000
FOLDS = 5
_FEWEST_SOURCES = 3


def fit_load_model(
    clips: pd.DataFrame, extractor: Extractor, notes: Mapping[str, Any] | None = None
) -> LoadModel:
    """Fit to a table from `match_clips`. `notes` go on the model's card."""
    if not FEWEST_CLIPS <= len(clips) <= MOST_CLIPS:
        raise InputError(
            f"{len(clips)} clips have a label; training takes {FEWEST_CLIPS} to {MOST_CLIPS:,}."
        )
    ratings, groups = clips["mu"].to_numpy(float), clips["group"].to_numpy(str)
    if np.ptp(ratings) < 1e-9:
        raise InputError("every clip has the same rating, so there is nothing to learn.")
    features = clip_features(extractor, list(clips["path"]))
    if not np.ptp(features, axis=0).any():
        raise InputError("every clip looks the same to these features; check the clips.")
    card = {
        "roadsight": __version__,
        "fitted_on": date.today().isoformat(),
        "clips": len(clips),
        "groups": len(set(groups)),
        "rating_sd": round(float(ratings.std()), 3),
        "clip_digests": sorted(file_digest(path)[:16] for path in clips["path"]),
        "out_of_fold": _held_out_agreement(features, clips, extractor),
        **(notes or {}),
    }
    first_block = extractor.blocks[0].size if extractor.blocks else None
    return LoadModel(
        extractor,
        fit_head(features, clips, extractor),
        fit_familiarity(features[:, :first_block], groups),
        np.percentile(ratings, np.arange(101)),
        card,
    )


def fit_head(features: Floats, clips: pd.DataFrame, extractor: Extractor) -> Head:
    sources = clips["source"].to_numpy(str)
    return fit_ridge(
        features,
        clips["mu"].to_numpy(float),
        blocks=extractor.blocks,
        gate=extractor.gate,
        groups=clips["group"].to_numpy(str),
        # With fewer, a camera's quirks cannot be told from the rule.
        sources=sources if len(set(sources)) >= _FEWEST_SOURCES else None,
    )


def predict_out_of_fold(
    features: Floats, clips: pd.DataFrame, extractor: Extractor, folds: np.ndarray
) -> Floats:
    """Predict each clip with a head fitted on the other folds."""
    predicted = np.empty(len(clips))
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = fit_head(features[~held], clips[~held], extractor).predict(features[held])
    return predicted


def _held_out_agreement(
    features: Floats, clips: pd.DataFrame, extractor: Extractor
) -> dict[str, float] | None:
    codes = clips["group"].factorize(sort=True)[0]
    if codes.max() + 1 < FOLDS:
        return None
    folds = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % FOLDS
    predicted = predict_out_of_fold(features, clips, extractor, folds)
    figures = agreement(clips["mu"].to_numpy(float), predicted).round(3).tolist()
    return dict(zip(MEASURES, figures, strict=True))
