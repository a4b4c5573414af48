"""A fitted RBF support-vector regression as plain arrays. Predicting needs only NumPy."""

from dataclasses import dataclass, field

import numpy as np

from roadsight.core.model import Floats
from roadsight.load.ridge import bounded


@dataclass(frozen=True)
class KernelHead:
    """`bias + sum(dual * exp(-gamma * |z - support|^2))`, where z is the scaled input.

    Adapting it to more labels adds `z . weights`.
    """

    centre: Floats
    inverse_scale: Floats
    support: Floats
    dual: Floats
    bias: Floats
    c: Floats
    gamma: Floats
    epsilon: Floats
    weights: Floats = field(default_factory=lambda: np.zeros(1))

    def predict(self, features: Floats) -> Floats:
        z = (features - self.centre) * self.inverse_scale
        bumps = np.exp(-self.gamma * squared_distances(z, self.support)) @ self.dual
        return self.bias + bumps + (bounded(z) * self.weights).sum(axis=1)


def squared_distances(these: Floats, those: Floats) -> Floats:
    distances = np.einsum("ij,ij->i", those, those) - 2 * these @ those.T
    distances += np.einsum("ij,ij->i", these, these)[:, None]
    return np.maximum(distances, 0, out=distances)
