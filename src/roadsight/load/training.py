"""Fitting a load model to rated clips."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from roadsight import __version__
from roadsight.core.defaults import FOLDS
from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.core.progress import tracked
from roadsight.features.base import Extractor
from roadsight.features.cache import clip_features
from roadsight.load.adaptation import Adapter
from roadsight.load.copies import with_copies
from roadsight.load.familiarity import fit_familiarity
from roadsight.load.metrics import MEASURES, agreement
from roadsight.load.model import LoadModel
from roadsight.load.provenance import is_training_clip, training_record
from roadsight.load.regressors import Regressor
from roadsight.load.splits import ALWAYS_TRAINING, split_clips

FEWEST_CLIPS = 10
MOST_CLIPS = 20_000
_RIDGE = Regressor()


def fit_load_model(
    clips: pd.DataFrame, extractor: Extractor, fitter: Regressor | Adapter = _RIDGE
) -> LoadModel:
    """Fit to a table from `match_clips`."""
    features = learnable_features(clips, extractor)
    held_out = _held_out_agreement(features, with_copies(clips), extractor, fitter)
    return model_from(features, clips, extractor, fitter, held_out)


def model_from(
    features: Floats,
    clips: pd.DataFrame,
    extractor: Extractor,
    fitter: Regressor | Adapter,
    held_out: dict[str, Any] | None,
) -> LoadModel:
    ratings, groups = clips["mu"].to_numpy(float), clips["group"].to_numpy(str)
    head, record = fitter.fit(features, clips, extractor), training_record(clips)
    card: dict[str, Any] = {
        "roadsight": __version__,
        "fitted_on": date.today().isoformat(),
        "regressor": fitter.name,
        "clips": len(clips),
        "groups": len(set(groups)),
        "rating_sd": round(float(ratings.std()), 3),
        "weights": extractor.weights,
        **record,
        "out_of_fold": held_out,
    }
    if isinstance(fitter, Adapter):
        first = fitter.first
        card |= {key: sorted({*first.card.get(key, []), *own}) for key, own in record.items()}
        origin = f"the {name}" if (name := first.card.get("name")) else "another"
        card["labels"] = f"It is {origin} model, adapted to {len(clips):,} more rated clips."
        if "model-labelled" in first.card.get("labels", ""):
            card["labels"] += " The starter's own labels are model-labelled."
        if held_out is None:
            card["labels"] += f" A held-out figure needs {FEWEST_CLIPS} clips that are new to it."
        card |= {key: first.card[key] for key in ("rating_sd", "footage") if key in first.card}
        return replace(
            first, head=head, familiarity=first.familiarity.admitting(features), card=card
        )
    first_block = extractor.blocks[0].size if extractor.blocks else None
    familiarity = fit_familiarity(features[:, :first_block], groups)
    return LoadModel(extractor, head, familiarity, np.percentile(ratings, np.arange(101)), card)


def learnable_features(clips: pd.DataFrame, extractor: Extractor) -> Floats:
    """Return the clips' features, or say why nothing can be learnt from them."""
    if not FEWEST_CLIPS <= len(clips) <= MOST_CLIPS:
        raise InputError(
            f"{len(clips)} clips have a label; training takes {FEWEST_CLIPS} to {MOST_CLIPS:,}."
        )
    if np.ptp(clips["mu"].to_numpy(float)) < 1e-9:
        raise InputError("every clip has the same rating, so there is nothing to learn.")
    features = clip_features(extractor, list(clips["path"]))
    if not np.ptp(features, axis=0).any():
        raise InputError("every clip looks the same to these features; check the clips.")
    return features


def predict_out_of_fold(
    features: Floats,
    clips: pd.DataFrame,
    extractor: Extractor,
    folds: np.ndarray,
    regressor: Regressor | Adapter = _RIDGE,
) -> Floats:
    """Predict each clip with a head that was scaled, tuned and fitted on the other folds."""

    predicted = np.full(len(clips), np.nan)
    for fold in tracked("Cross-validating", np.unique(folds[folds != ALWAYS_TRAINING])):
        held = folds == fold
        head = regressor.fit(features[~held], clips[~held], extractor)
        predicted[held] = head.predict(features[held])
    return predicted


def _held_out_agreement(
    features: Floats, clips: pd.DataFrame, extractor: Extractor, regressor: Regressor | Adapter
) -> dict[str, Any] | None:
    split = split_clips(clips, folds=FOLDS, seed=regressor.seed)
    if isinstance(regressor, Adapter):
        # No fold can hold out a clip that the first model has learnt.
        split.folds[is_training_clip(regressor.first.card, clips)] = ALWAYS_TRAINING
    tested = split.folds != ALWAYS_TRAINING
    if tested.sum() < FEWEST_CLIPS or clips["mu"][tested].nunique() < 2:
        return None
    try:
        predicted = predict_out_of_fold(features, clips, extractor, split.folds, regressor)
    except InputError:  # one fold holds all the variety
        return None
    figures = agreement(clips["mu"].to_numpy(float)[tested], predicted[tested]).round(3).tolist()
    measured = dict(zip(MEASURES, figures, strict=True))
    if isinstance(regressor, Adapter):
        measured["r2"] = None  # it keeps the first model's scale, and not that of these ratings
    return {**measured, "split": split.description, "caveat": split.caveat}
