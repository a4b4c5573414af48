"""Moving a fitted model towards a user's own labels, as far as they bear out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.features.base import Block, Extractor
from roadsight.load.model import Head, LoadModel
from roadsight.load.ridge import standardise
from roadsight.recordings.clip_folders import as_items

# The correction's variance, as a share of the ratings' that the first model was fitted on.
_STRENGTHS = np.geomspace(0.03, 3, 9)
_NOISES = np.geomspace(0.03, 30, 25)
_USUAL_STRENGTH = 0.3


@dataclass(frozen=True)
class Adapter:
    """Fits labels as `slope * (the first model's load + a linear correction) + noise`.

    Dividing by the slope keeps the first model's scale. Pairs are fitted as they are, since
    ratings made from a few judgements each hide how little is known of a clip.
    """

    first: LoadModel
    pairs: pd.DataFrame | None
    """`winner,loser,tie`, unless ratings were given."""
    seed: int
    name: str = "adapted"

    def fit(self, features: Floats, clips: pd.DataFrame, extractor: Extractor) -> Head:
        head, sd = self.first.head, self.first.card["rating_sd"]
        z = standardise(np.asarray(features, float), head.centre, head.inverse_scale)
        shares = _column_shares(extractor, z.shape[1])
        loads = head.predict(features) / sd
        rows, target = self._observations(clips)
        centred = z - z.mean(axis=0)
        spreads, axes = np.linalg.eigh(rows @ ((centred * shares) @ centred.T) @ rows.T)
        prior, target = axes.T @ (rows @ loads), axes.T @ target
        strength, noise, slope = _likeliest(spreads.clip(0), prior, target)
        dual = axes @ ((target / slope - prior) * strength / (strength * spreads + noise))
        weights = sd * shares * (centred.T @ (rows.T @ dual))
        bias = head.bias - weights @ z.mean(axis=0)
        return replace(head, weights=head.weights + weights, bias=np.array(bias))  # type: ignore[type-var]

    def _observations(self, clips: pd.DataFrame) -> tuple[Floats, Floats]:
        """Independent combinations of the clips' loads, and what the labels say of each."""
        if self.pairs is None:
            rows, target = np.eye(len(clips)) - 1 / len(clips), clips["mu"].to_numpy(float)
            return rows, (target - target.mean()) / (target.std() or 1)
        places, paths = pd.Index(clips["item"]), clips.set_index("item")["path"].to_dict()
        first, second = (
            places.get_indexer(as_items(self.pairs[side], paths)) for side in ("winner", "loser")
        )
        known = (first >= 0) & (second >= 0)
        if not known.any():
            raise InputError("no judgement is of two of these clips.")
        from scipy.sparse import eye_array

        each = eye_array(len(clips), format="csr")
        design = each[first[known]] - each[second[known]]
        # However many pairs there are, they say at most one thing for each clip.
        counts, axes = np.linalg.eigh((design.T @ design).toarray())
        counts, axes = counts[counts > 1e-6], axes[:, counts > 1e-6]
        wins = design.T @ (1 - self.pairs["tie"].to_numpy(float)[known])
        return (axes * np.sqrt(counts)).T, axes.T @ wins / np.sqrt(counts)


def _column_shares(extractor: Extractor, count: int) -> Floats:
    """A block of tokens counts for as much as a few blocks of cues."""
    blocks = extractor.blocks or [Block("all", count)]
    sizes = np.array([block.size for block in blocks])
    shares = np.minimum(sizes, 60) / np.minimum(sizes, 60).sum()
    return np.repeat(shares / sizes, sizes)


def _likeliest(spreads: Floats, prior: Floats, target: Floats) -> tuple[float, float, float]:
    """Return the strength, noise and slope of most marginal likelihood."""
    strengths, noises = (one.reshape(-1, 1) for one in np.meshgrid(_STRENGTHS, _NOISES))
    variances = strengths * spreads + noises
    # The slope scales the variance too, and its best inverse solves a quadratic.
    square, cross = ((target * one / variances).sum(axis=1) for one in (target, prior))
    inverse = (cross + np.sqrt(cross**2 + 4 * square * len(target))) / (2 * square + 1e-12)
    misfit = ((inverse[:, None] * target - prior) ** 2 / variances + np.log(variances)).sum(axis=1)
    doubt = np.log(strengths.ravel() / _USUAL_STRENGTH) ** 2
    best = np.argmin(misfit - 2 * len(target) * np.log(inverse + 1e-12) + doubt)
    return float(strengths[best, 0]), float(noises[best, 0]), 1 / float(inverse[best] + 1e-12)
