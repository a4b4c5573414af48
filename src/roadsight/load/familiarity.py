"""Telling whether footage looks like the clips that a model was fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from roadsight.core.components import main_directions
from roadsight.core.model import Floats

_DIRECTIONS = 24
_FOLDS = 5
_MOST_CLIPS = 1000
_FAMILIAR_SHARE = 0.99


@dataclass(frozen=True)
class Familiarity:
    """The main directions in which the training clips vary. No clip can be read back from them."""

    centre: Floats
    directions: Floats
    limit: Floats

    def strangeness(self, features: Floats) -> Floats:
        """Over 1, a window is further out than 99% of training clips were when held out."""
        return _distance(features[:, : len(self.centre)], self.centre, self.directions) / self.limit

    def admitting(self, features: Floats) -> Familiarity:
        furthest = float(np.quantile(self.strangeness(features), _FAMILIAR_SHARE))
        return replace(self, limit=np.array(self.limit * max(1, furthest)))


def fit_familiarity(features: Floats, groups: np.ndarray) -> Familiarity:
    sample = np.random.default_rng(0).permutation(len(features))[:_MOST_CLIPS]
    features = features[sample]
    codes = np.unique(groups[sample], return_inverse=True)[1]
    folds = (codes if codes.any() else np.arange(len(codes))) % _FOLDS
    held_out = [
        _distance(features[folds == fold], *_centre_and_directions(features[folds != fold]))
        for fold in np.unique(folds)
    ]
    limit = max(np.quantile(np.concatenate(held_out), _FAMILIAR_SHARE), 1e-6)
    return Familiarity(*_centre_and_directions(features), np.array(limit))


def _centre_and_directions(features: Floats) -> tuple[Floats, Floats]:
    centre = features.mean(axis=0)
    count = min(_DIRECTIONS, min(features.shape) // 4)
    return centre, main_directions(features - centre, count)


def _distance(features: Floats, centre: Floats, directions: Floats) -> Floats:
    offsets = features - centre
    along = np.einsum("nf,df->nd", offsets, directions)
    return np.sqrt(np.maximum((offsets**2).sum(axis=1) - (along**2).sum(axis=1), 0))
