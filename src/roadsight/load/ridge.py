"""Ridge regression that learns a penalty for each block of features from the data's evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadsight.core.model import Floats
from roadsight.features.base import Block

MOST_CLIPS_FOR_TUNING = 1200
_WITHHELD_AS_NOISE = 0.1
_FARTHEST_SD = 5
_MOST_CUES = 32


@dataclass(frozen=True)
class LinearHead:
    """`bias + z . weights + z[gate] * (z . gated_weights)`, where z is the standardised input."""

    centre: Floats
    inverse_scale: Floats
    weights: Floats
    gated_weights: Floats
    gate: np.ndarray
    bias: Floats

    def predict(self, features: Floats) -> Floats:
        z = standardise(features, self.centre, self.inverse_scale)
        gated = z[:, self.gate] * (z * self.gated_weights).sum(axis=1)
        return self.bias + (z * self.weights).sum(axis=1) + gated


class Alike(NamedTuple):
    """Pairs of features that should get the same load, such as a clip's from two cameras."""

    first: Floats
    second: Floats
    strengths: Floats
    """How much a difference in load counts, against the same error in a rating."""


def fit_ridge(
    features: Floats,
    ratings: Floats,
    *,
    blocks: Sequence[Block] = (),
    gate: int | None = None,
    groups: np.ndarray | None = None,
    alike: Alike | None = None,
) -> LinearHead:
    """Fit a head, with no search over folds: penalties maximise the marginal likelihood.

    Clips of one of `groups` (a drive) share an offset. It is fitted and then left out of the head,
    so that what is true of only one drive does not pass for a rule.
    """
    from roadsight.load.evidence import likeliest_variances  # scoring needs no SciPy

    centre, inverse_scale = features.mean(axis=0), block_inverse_scale(features, blocks)
    z = standardise(features, centre, inverse_scale)
    target = (ratings - ratings.mean()) / (ratings.std() or 1)
    drives = np.arange(len(z)) if groups is None else np.unique(groups, return_inverse=True)[1]

    terms = _terms(blocks or [Block("all", z.shape[1])], gate, int(drives.max()) + 1)

    def parts(rows: Floats) -> Iterator[Floats]:
        """Each term's columns, of unit variance in all."""
        for columns, gated, _ in terms:
            part = rows[:, columns]
            yield part * ((rows[:, gate or 0, None] if gated else 1) / np.sqrt(part.shape[1]))

    sample = np.random.default_rng(0).permutation(len(z))[:MOST_CLIPS_FOR_TUNING]
    variances, of_drives, noise = likeliest_variances(
        list(parts(z[sample])), None if groups is None else drives[sample], target[sample]
    )
    # Stills have no motion, and so nothing to lean on in place of the less trusted blocks.
    if gate is not None and z[:, gate].any():
        withheld = variances * [1 - trust for _, _, trust in terms]
        variances -= withheld
        as_noise = _WITHHELD_AS_NOISE * float(withheld.sum())
        noise += as_noise
        of_drives += as_noise * (groups is not None)

    widths = [columns.stop - columns.start for columns, _, _ in terms]
    edges = np.cumsum([0, *widths])

    def design(rows: Floats) -> Floats:
        """The scaled terms, and room for the bias and the target."""
        scaled = np.ones((len(rows), edges[-1] + 2))
        for start, variance, part in zip(edges, variances, parts(rows), strict=False):
            np.multiply(part, np.sqrt(variance), out=scaled[:, start : start + part.shape[1]])
        return scaled

    system = design(z)
    system[:, -1] = target
    _discount_offsets(system, drives, of_drives / noise)
    if alike:
        first, second = (design(standardise(one, centre, inverse_scale)) for one in alike[:2])
        system = np.vstack([system, (first - second) * alike.strengths[:, None]])
    solution = _solve(system[:, :-1], system[:, -1], noise) * ratings.std()

    weights = np.zeros((2, z.shape[1]))
    shares = np.split(solution, edges[1:])
    for (columns, gated, _), variance, share in zip(terms, variances, shares, strict=False):
        weights[int(gated), columns] = share * np.sqrt(variance / len(share))
    bias = np.array(ratings.mean() + solution[-1])
    return LinearHead(centre, inverse_scale, weights[0], weights[1], np.array(gate or 0), bias)


def fit_fixed_ridge(features: Floats, ratings: Floats, penalty: float) -> LinearHead:
    """Minimise the mean squared error plus `penalty` times the squared standardised weights."""
    centre, inverse_scale = features.mean(axis=0), inverse_scale_of(features)
    z = standardise(features, centre, inverse_scale)
    middle = z.mean(axis=0)  # not quite zero, after clipping
    weights = _solve(z - middle, ratings - ratings.mean(), penalty * len(ratings))
    bias = np.array(ratings.mean() - middle @ weights)
    return LinearHead(centre, inverse_scale, weights, np.zeros_like(centre), np.array(0), bias)


def inverse_scale_of(features: Floats) -> Floats:
    scale = features.std(axis=0)
    return np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-6)


def block_inverse_scale(features: Floats, blocks: Sequence[Block]) -> Floats:
    """Photos all share their motion cues, which would make those of every clip look extreme."""
    inverse_scale = inverse_scale_of(features)
    for columns, _, _ in _terms(blocks, None):
        if columns.stop - columns.start < _MOST_CUES:
            inverse_scale[columns] = inverse_scale_of(np.unique(features[:, columns], axis=0))
    return inverse_scale


def standardise(features: Floats, centre: Floats, inverse_scale: Floats) -> Floats:
    z = features - centre
    z *= inverse_scale
    return bounded(z)


def bounded(z: Floats) -> Floats:
    """Clip in place, so that a feature far outside what was seen cannot run away with a load."""
    return z.clip(-_FARTHEST_SD, _FARTHEST_SD, out=z)


def _terms(
    blocks: Sequence[Block], gate: int | None, drives: int = 1
) -> list[tuple[slice, bool, float]]:
    """The columns of each term, whether the gate multiplies them, and their trust."""
    terms, start = [], 0
    for block in blocks:
        columns = slice(start, start + block.size)
        terms.append((columns, False, block.trust * min(1, drives / block.drives_to_trust)))
        if block.gated and gate is not None:
            terms.append((columns, True, 1.0))
        start = columns.stop
    return terms


def _discount_offsets(rows: Floats, groups: np.ndarray, ratio: float) -> None:
    """Shrink each group's mean, so that errors which share an offset become independent.

    `ratio` is the variance of the offsets over that of the noise.
    """
    for members in np.split(np.argsort(groups), np.cumsum(np.bincount(groups))[:-1]):
        rows[members] -= (1 - (1 + len(members) * ratio) ** -0.5) * rows[members].mean(axis=0)


def _solve(design: Floats, target: Floats, penalty: float) -> Floats:
    """Work with whichever is smaller, the clips or the features, so that cost stays linear."""
    from scipy.linalg import cho_factor, cho_solve

    wide = design.shape[0] < design.shape[1]
    gram = design @ design.T if wide else design.T @ design
    gram[np.diag_indices_from(gram)] += penalty
    factor = cho_factor(gram.T, overwrite_a=True)
    return cho_solve(factor, target) @ design if wide else cho_solve(factor, target @ design)
