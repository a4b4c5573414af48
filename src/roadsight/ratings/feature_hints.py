"""What items' features suggest about their ratings. Used to choose pairs, never to rate."""

from dataclasses import replace

import numpy as np

from roadsight.core.components import main_directions
from roadsight.ratings.outcomes import MU, Beliefs

_COMPONENTS = 48


def main_components(features: np.ndarray) -> np.ndarray:
    """Reduce (item, feature) to its leading principal components, of total variance one."""
    standard = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-12)
    components = standard @ main_directions(standard, _COMPONENTS).T
    return components / max(np.sqrt(components.var(axis=0).sum()), 1e-12)


class FeatureHints:
    def __init__(self, components: np.ndarray) -> None:
        """Take a row of `main_components` for each item; zeros where it has no features."""
        self.components = components

    def sharpen(self, beliefs: Beliefs) -> Beliefs:
        """Swap the common prior for a Bayesian regression of the ratings on the features."""
        x, total = self.components, beliefs.spread**2
        evidence = np.maximum(1 / beliefs.variance - 1 / total, 1e-9)
        observed = (beliefs.mu - MU) / beliefs.variance / evidence
        unexplained = total / 2
        for _ in range(3):
            weight = 1 / (unexplained + 1 / evidence)
            gram = (x.T * weight) @ x + np.eye(x.shape[1]) / total
            guess = x @ np.linalg.solve(gram, x.T @ (weight * observed))
            unexplained = max(total - guess.var(), 0.1 * total)
        variance = 1 / (evidence + 1 / unexplained)
        mu = MU + variance * (evidence * observed + guess / unexplained)
        return replace(beliefs, mu=mu, variance=variance)
