"""Ridge regression that learns a penalty for each block of features from the data's evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from roadsight.features.base import Block
from roadsight.model import Floats

_MOST_CLIPS_FOR_TUNING = 1200
_WITHHELD_AS_NOISE = 0.1
_FARTHEST_SD = 5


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
        z = _standardise(features, self.centre, self.inverse_scale)
        gated = z[:, self.gate] * (z * self.gated_weights).sum(axis=1)
        return self.bias + (z * self.weights).sum(axis=1) + gated


def fit_ridge(
    features: Floats,
    ratings: Floats,
    *,
    blocks: Sequence[Block] = (),
    gate: int | None = None,
    groups: np.ndarray | None = None,
) -> LinearHead:
    """Fit a head, with no search over folds: penalties maximise the marginal likelihood.

    Clips of one of `groups` (a drive) share an offset. It is fitted and then left out of the head,
    so that what is true of only one drive does not pass for a rule.
    """
    from scipy.linalg import solve

    features = np.asarray(features, float)
    centre, inverse_scale = features.mean(axis=0), inverse_scale_of(features)
    z = _standardise(features, centre, inverse_scale)
    target = (ratings - ratings.mean()) / (ratings.std() or 1)
    terms = _terms(blocks or [Block("all", z.shape[1])], gate)
    gates = z[:, gate or 0]

    def kernels(rows: np.ndarray) -> Iterator[np.ndarray]:
        for columns, gated, _ in terms:
            part = z[rows, columns] * (gates[rows, None] if gated else 1)
            yield part @ part.T / part.shape[1]
        if groups is not None:
            yield _same(groups[rows])
        yield np.eye(len(rows))

    everything = np.arange(len(z))
    sample = np.random.default_rng(0).permutation(everything)[:_MOST_CLIPS_FOR_TUNING]
    variances = _likeliest_variances(np.stack(list(kernels(sample))), target[sample])
    # Stills have no motion, and so nothing to lean on in place of the less trusted blocks.
    if gate is not None and gates.any():
        withheld = variances[: len(terms)] * [1 - trust for _, _, trust in terms]
        variances[: len(terms)] -= withheld
        variances[len(terms) :] += _WITHHELD_AS_NOISE * withheld.sum()
    covariance = np.ones((len(z), len(z)))
    for variance, kernel in zip(variances, kernels(everything), strict=True):
        covariance += variance * kernel
    dual = solve(covariance, target, assume_a="pos", overwrite_a=True) * ratings.std()

    weights = np.zeros((2, z.shape[1]))
    for variance, (columns, gated, _) in zip(variances, terms, strict=False):
        pull = (dual * gates if gated else dual) @ z[:, columns]
        weights[int(gated), columns] = variance * pull / len(pull)
    bias = np.array(ratings.mean() + dual.sum())
    return LinearHead(centre, inverse_scale, weights[0], weights[1], np.array(gate or 0), bias)


def fit_fixed_ridge(features: Floats, ratings: Floats, penalty: float) -> LinearHead:
    """Minimise the mean squared error plus `penalty` times the squared standardised weights."""
    from sklearn.linear_model import Ridge

    centre, inverse_scale = features.mean(axis=0), inverse_scale_of(features)
    fitted = Ridge(penalty * len(ratings)).fit(
        _standardise(features, centre, inverse_scale), ratings
    )
    bias = np.array(fitted.intercept_)
    return LinearHead(centre, inverse_scale, fitted.coef_, np.zeros_like(centre), np.array(0), bias)


def inverse_scale_of(features: Floats) -> Floats:
    scale = features.std(axis=0)
    return np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-6)


def _standardise(features: Floats, centre: Floats, inverse_scale: Floats) -> Floats:
    # Clipped, so that a feature far outside what was seen cannot run away with the prediction.
    return np.clip((features - centre) * inverse_scale, -_FARTHEST_SD, _FARTHEST_SD)


def _terms(blocks: Sequence[Block], gate: int | None) -> list[tuple[slice, bool, float]]:
    """The columns of each term, whether the gate multiplies them, and their trust."""
    terms, start = [], 0
    for block in blocks:
        columns = slice(start, start + block.size)
        terms.append((columns, False, block.trust))
        if block.gated and gate is not None:
            terms.append((columns, True, 1.0))
        start = columns.stop
    return terms


def _same(labels: np.ndarray) -> np.ndarray:
    codes = np.unique(labels, return_inverse=True)[1]
    return (codes[:, None] == codes).astype(float)


def _likeliest_variances(kernels: np.ndarray, target: Floats) -> Floats:
    """How much of the target's variance each kernel explains."""
    from scipy.linalg import cho_factor, cho_solve
    from scipy.optimize import minimize

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        variances = np.exp(logs)
        factor = cho_factor(np.tensordot(variances, kernels, 1) + 1)
        inverse = cho_solve(factor, np.eye(len(target)))
        dual = inverse @ target
        # A weak pull towards a twentieth of the variance steadies small studies.
        pull = logs - np.log(0.05)
        value = target @ dual / 2 + np.log(np.diag(factor[0])).sum() + 0.05 * pull @ pull
        slope = variances * np.tensordot(kernels, inverse - np.outer(dual, dual), 2) / 2
        return value, slope + 0.1 * pull

    start, bounds = np.full(len(kernels), -2.0), [(-10, 5)] * len(kernels)
    return np.exp(minimize(cost, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x)
