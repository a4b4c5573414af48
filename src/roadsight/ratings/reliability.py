"""How repeatable the ratings are, and what more judgements would buy."""

import math
from dataclasses import dataclass

import numpy as np

from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.ratings.converged import ROUGH, fit_converged
from roadsight.ratings.online import forecast_spread
from roadsight.ratings.outcomes import MU, Beliefs, Outcomes

GOOD_RELIABILITY = 0.9
_SPLITS = 10
_LEAST_RATERS = 4
_LEAST_ITEMS = 4
_LEAST_TO_PROJECT = 0.2


@dataclass(frozen=True)
class Halves:
    """A check that needs no model: ratings from two random halves of the study, compared."""

    correlation: float
    by_rater: bool
    """Whether raters were split. With very few, their judgements are."""
    items: int
    """How many items a split had in both halves, on average."""

    @property
    def reliability(self) -> float:
        return _spearman_brown(max(self.correlation, 0.0), 2)


@dataclass(frozen=True)
class Reliability:
    value: float
    """The share of the ratings' variance that is real, by their own uncertainty."""
    judgements: int
    halves: Halves | None
    """None where pairs were chosen from earlier answers, which makes even noise repeat."""
    unjudged: int = 0
    """Items with no judgement, of which these figures say nothing."""

    def at(self, multiple: float = 1) -> float:
        """The reliability with this multiple of the judgements."""
        return _spearman_brown(self.value, multiple)

    @property
    def advice(self) -> str:
        now = self.at()
        if self.unjudged:
            return (
                "More judgements are needed: reliability covers only the clips that have been "
                f"judged, which leaves out {self.unjudged:,}."
            )
        if now >= GOOD_RELIABILITY:
            return (
                "More judgements would buy little: doubling them would take reliability from "
                f"{now:.2f} to about {self.at(2):.2f}."
            )
        if now < _LEAST_TO_PROJECT:
            return (
                "The ratings cannot be told from noise so far. Either it is too early, or raters "
                "are guessing, or they understand the question differently."
            )
        multiple = GOOD_RELIABILITY * (1 - now) / (now * (1 - GOOD_RELIABILITY))
        more = float(f"{math.ceil((multiple - 1) * self.judgements):.2g}")
        return (
            f"More judgements are worth buying: about {more:,.0f} more would take reliability "
            f"from {now:.2f} to {GOOD_RELIABILITY:.2f}."
        )


def measure_reliability(
    outcomes: Outcomes,
    raters: np.ndarray,
    whole: Beliefs,
    *,
    order: np.ndarray | None,
    active: bool,
) -> Reliability | None:
    """`order` sorts the judgements as they were given. Return None if they are too few."""
    halves = None if active else _compare_halves(outcomes, raters, whole)
    if not halves and not (active and (outcomes.comparisons > 1).sum() >= _LEAST_ITEMS):
        return None
    # Active pairing makes a lucky win look confirmed, as the winner then splits evenly with other
    # winners. Only forecasts of answers not yet given are free of that.
    spread = None if order is None else forecast_spread(outcomes[order])
    return Reliability(_real_share(whole, outcomes, spread), len(outcomes), halves)


def _compare_halves(outcomes: Outcomes, raters: np.ndarray, whole: Beliefs) -> Halves | None:
    numbers = np.unique(raters, return_inverse=True)[1]
    by_rater = numbers.max() + 1 >= _LEAST_RATERS
    if not by_rater:
        # Numbered by content, so that the order of rows has no effect.
        numbers = np.argsort(np.lexsort((outcomes.ties, outcomes.losers, outcomes.winners)))
    rng = np.random.default_rng(0)

    def compare(in_first: np.ndarray) -> tuple[float, int] | None:
        halves = outcomes[in_first], outcomes[~in_first]
        both = (halves[0].comparisons > 0) & (halves[1].comparisons > 0)
        if both.sum() < _LEAST_ITEMS:
            return None
        first, second = (
            fit_converged(half, start=whole, learn=False, tolerance=ROUGH).mu[both]
            for half in halves
        )
        varied = min(first.std(), second.std()) > ROUGH
        return (np.corrcoef(first, second)[0, 1], int(both.sum())) if varied else None

    splits = (_even_halves(np.bincount(numbers), rng)[numbers] for _ in range(_SPLITS))
    compared = tracked("Measuring reliability", ordered_map(compare, splits), _SPLITS)
    if not (usable := list(filter(None, compared))):
        return None
    mean, shared = np.mean(usable, axis=0).tolist()
    return Halves(mean, bool(by_rater), round(shared))


def _spearman_brown(reliability: float, multiple: float) -> float:
    return multiple * reliability / (1 + (multiple - 1) * reliability)


def _real_share(beliefs: Beliefs, outcomes: Outcomes, spread: float | None) -> float:
    judged = outcomes.comparisons > 0
    variance, spread_squared = beliefs.variance[judged], beliefs.spread**2
    evidence = np.maximum(1 / variance - 1 / spread_squared, 1e-12)
    if spread is not None:
        return float(np.mean(evidence * spread**2 / (evidence * spread**2 + 1)))
    # Learn the spread again without its prior, which would flatter a small study of noise.
    observed = (beliefs.mu[judged] - MU) / variance / evidence
    for _ in range(200):
        real = evidence / (evidence + 1 / spread_squared)
        spread_squared = max(((real * observed) ** 2).sum() / real.sum(), 1e-12)
    return float(real.mean())


def _even_halves(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal raters at random into two sets with about as many judgements each."""
    order = rng.permutation(len(sizes))
    in_first = np.zeros(len(sizes), bool)
    in_first[order] = np.cumsum(sizes[order]) - sizes[order] / 2 < sizes.sum() / 2
    return in_first
