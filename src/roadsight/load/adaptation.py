"""Moving a fitted model towards a user's own labels, as far as they bear out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.features.base import Block, Extractor
from roadsight.load.model import Head, LoadModel
from roadsight.load.ridge import MOST_CLIPS_FOR_TUNING, standardise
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
        middle, scales = z.mean(axis=0), np.sqrt(_column_shares(extractor, z.shape[1]))
        z -= middle
        z = np.multiply(z, scales, dtype=np.float32)  # halves the time of the product
        kernel, loads = (z @ z.T).astype(float), head.predict(features) / sd
        loads -= loads.mean()
        design, said = self._labels(clips)
        strength, noise, slope = _likeliest(*_independent(kernel, loads, design, said))
        system = design.T @ design @ kernel
        system[np.diag_indices_from(system)] += noise / strength
        dual = np.linalg.solve(system, design.T @ (said / slope - design @ loads))
        weights = sd * scales * (dual @ z)
        bias = head.bias - weights @ middle
        return replace(head, weights=head.weights + weights, bias=np.array(bias))  # type: ignore[type-var]

    def _labels(self, clips: pd.DataFrame) -> tuple[csr_array, Floats]:
        """For each label, the combination of the clips' loads that it is of, and what it says."""
        each = eye_array(len(clips), format="csr")
        if self.pairs is None:
            ratings = clips["mu"].to_numpy(float)
            return each, (ratings - ratings.mean()) / (ratings.std() or 1)
        places, paths = pd.Index(clips["item"]), clips.set_index("item")["path"].to_dict()
        first, second = (
            places.get_indexer(as_items(self.pairs[side], paths)) for side in ("winner", "loser")
        )
        known = (first >= 0) & (second >= 0)
        if not known.any():
            raise InputError("no judgement is of two of these clips.")
        ties = self.pairs["tie"].to_numpy(float)[known]
        return each[first[known]] - each[second[known]], 1 - ties


def _independent(
    kernel: Floats, loads: Floats, design: csr_array, said: Floats
) -> tuple[Floats, Floats, Floats]:
    """The spread, first load and label of independent combinations of some clips' loads."""
    # Clips are drawn label by label, so that both clips of a pair come together.
    drawn = design[np.random.default_rng(0).permutation(len(said))]
    some = np.sort(pd.unique(drawn.indices)[:MOST_CLIPS_FOR_TUNING])
    inside = abs(design[:, some]).sum(axis=1) == abs(design).sum(axis=1)
    design, said = design[inside][:, some], said[inside]
    # However many labels there are, they say at most one thing for each clip.
    counts, axes = np.linalg.eigh((design.T @ design).toarray())
    roots, axes = np.sqrt(counts[counts > 1e-6]), axes[:, counts > 1e-6]
    rows, target = (axes * roots).T, axes.T @ (design.T @ said) / roots
    spreads, axes = np.linalg.eigh(rows @ kernel[np.ix_(some, some)] @ rows.T)
    return spreads.clip(0), axes.T @ (rows @ loads[some]), axes.T @ target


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
