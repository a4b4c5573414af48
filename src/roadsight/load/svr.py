"""A fitted RBF support-vector regression as plain arrays. Predicting needs only NumPy."""

from dataclasses import dataclass

import numpy as np

from roadsight.core.model import Floats


@dataclass(frozen=True)
class KernelHead:
    """`bias + sum(dual * exp(-gamma * |z - support|^2))`, where z is the scaled input."""

    centre: Floats
    inverse_scale: Floats
    support: Floats
    dual: Floats
    bias: Floats
    c: Floats
    gamma: Floats
    epsilon: Floats

    def predict(self, features: Floats) -> Floats:
        z = (features - self.centre) * self.inverse_scale
        return self.bias + np.exp(-self.gamma * squared_distances(z, self.support)) @ self.dual


def squared_distances(these: Floats, those: Floats) -> Floats:
    distances = np.einsum("ij,ij->i", those, those) - 2 * these @ those.T
    distances += np.einsum("ij,ij->i", these, these)[:, None]
    return np.maximum(distances, 0, out=distances)
