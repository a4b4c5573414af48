"""How repeatable the ratings are, and what more judgements would buy."""

import math
from dataclasses import dataclass

import numpy as np

from roadsight.ratings.converged import ROUGH, fit_converged
from roadsight.ratings.outcomes import Outcomes

GOOD_RELIABILITY = 0.9
_SPLITS = 10
_LEAST_RATERS = 4
_LEAST_ITEMS = 4
_LEAST_TO_PROJECT = 0.2


@dataclass(frozen=True)
class Reliability:
    split_half: float
    """The mean correlation between ratings from two halves of the study."""
    by_rater: bool
    """Whether raters were split. With very few, their judgements are."""
    items: int
    """How many items a split had in both halves, on average."""
    judgements: int

    def at(self, multiple: float = 1) -> float:
        """The Spearman-Brown reliability with this multiple of the judgements."""
        half = max(self.split_half, 0.0)
        return 2 * multiple * half / (1 + (2 * multiple - 1) * half)

    @property
    def advice(self) -> str:
        now = self.at()
        if now >= GOOD_RELIABILITY:
            return (
                "More judgements would buy little: doubling them would take reliability from "
                f"{now:.2f} to about {self.at(2):.2f}."
            )
        if now < _LEAST_TO_PROJECT:
            return (
                "The two halves of the study barely agree. Either it is too early to tell, or "
                "raters understand the question differently."
            )
        multiple = GOOD_RELIABILITY * (1 - now) / (now * (1 - GOOD_RELIABILITY))
        more = float(f"{math.ceil((multiple - 1) * self.judgements):.2g}")
        return (
            f"More judgements are worth buying: about {more:,.0f} more would take reliability "
            f"from {now:.2f} to {GOOD_RELIABILITY:.2f}."
        )


def split_half(outcomes: Outcomes, raters: np.ndarray, seed: int = 0) -> Reliability | None:
    """Rate random halves separately and correlate them. None if there is too little to split."""
    numbers = np.unique(raters, return_inverse=True)[1]
    by_rater = numbers.max() + 1 >= _LEAST_RATERS
    if not by_rater:
        # Numbered by content, so that the order of rows has no effect.
        numbers = np.argsort(np.lexsort((outcomes.ties, outcomes.losers, outcomes.winners)))
    whole = fit_converged(outcomes, tolerance=ROUGH)
    rng = np.random.default_rng(seed)
    correlations, shared = [], []
    for _ in range(_SPLITS):
        in_first = _even_halves(np.bincount(numbers), rng)[numbers]
        halves = outcomes[in_first], outcomes[~in_first]
        both = (halves[0].comparisons > 0) & (halves[1].comparisons > 0)
        if both.sum() < _LEAST_ITEMS:
            continue
        first, second = (
            fit_converged(half, start=whole, learn=False, tolerance=ROUGH).mu[both]
            for half in halves
        )
        if min(first.std(), second.std()) > ROUGH:
            correlations.append(np.corrcoef(first, second)[0, 1])
            shared.append(both.sum())
    if not correlations:
        return None
    mean = float(np.mean(correlations))
    return Reliability(mean, bool(by_rater), round(float(np.mean(shared))), len(outcomes))


def _even_halves(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal raters at random into two sets with about as many judgements each."""
    order = rng.permutation(len(sizes))
    in_first = np.zeros(len(sizes), bool)
    in_first[order] = np.cumsum(sizes[order]) - sizes[order] / 2 < sizes.sum() / 2
    return in_first
