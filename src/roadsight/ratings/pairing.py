"""Choosing which pair of items to ask about next."""

from collections.abc import Callable

import numpy as np

from roadsight.core.defaults import Pairing
from roadsight.ratings.outcomes import MU, NOISE, SIGMA, Beliefs

Pair = tuple[int, int]
"""Two item numbers, the lower first."""

_EVEN_PAIR_PRECISION = 2 / np.pi / NOISE
_WIDE_ITEMS, _MOST_WIDE = 30, 0.2
"""Random pairs take the share of judgements that this many items would, up to a limit."""
_CROWDING_POWER = 1.4
"""One step ahead, 2 is best for ranks. This ranks as well, and rates the two ends better."""


class PairChooser:
    """Hands out pairs from short plans. It never fits; `update` brings it new beliefs.

    `random` shows every item equally often against a random other, as the paper did. `active`
    takes the items whose rank is least certain and pairs each with its nearest in rating.
    """

    def __init__(self, size: int, pairing: Pairing, rng: np.random.Generator) -> None:
        self.pairing, self.rng = pairing, rng
        self.plan_size = max(1, size // 16)
        start = Beliefs(np.full(size, MU), np.full(size, SIGMA**2))
        self.update(start, np.zeros(size), np.zeros(size), np.arange(size) + 1)

    def update(
        self, beliefs: Beliefs, comparisons: np.ndarray, waiting: np.ndarray, groups: np.ndarray
    ) -> None:
        """Take new beliefs and, for each item, its judgements, unanswered pairs and group."""
        self.beliefs = beliefs
        self._comparisons, self._waiting = comparisons, waiting.astype(float)
        self._outside = groups != 1
        self._stakes = _crowding(beliefs)
        self._plan: list[Pair] = []

    def choose(self, allowed: Callable[[Pair], bool]) -> Pair | None:
        """Return the most useful pair that `allowed` accepts, or None if there is none."""
        self._plan = self._plan or self._make_plan()
        pair = next(filter(allowed, self._plan), None)
        if pair:
            self._plan.remove(pair)
        else:
            self._plan = []
            pair = self._search(allowed)
        for item in pair or ():
            self._waiting[item] += 1
        return pair

    def _needs_and_places(self) -> tuple[np.ndarray, np.ndarray]:
        """How much each item needs a judgement, and the line on which neighbours are paired."""
        luck, place = self.rng.random((2, len(self._waiting)))
        if self.pairing == "random":
            return luck - self._comparisons - self._waiting, place
        variance = 1 / (1 / self.beliefs.variance + self._waiting * _EVEN_PAIR_PRECISION)
        need = self._stakes * variance**2 / (NOISE + 2 * variance)
        return need * (1 + 0.02 * luck), self.beliefs.mu + 0.1 * place

    def _make_plan(self) -> list[Pair]:
        need, place = self._needs_and_places()
        neediest = np.argsort(-need)[: 2 * self.plan_size]
        pairs = neediest[np.argsort(place[neediest])].reshape(-1, 2)
        # Neighbours split evenly whether the ratings are right or raters only guess, so a few
        # random pairs must test the scale. A study of any size needs about the same number.
        size = len(place)
        wide = self.rng.random(len(pairs)) < min(_MOST_WIDE, _WIDE_ITEMS / size)
        if self.pairing == "active":
            pairs[wide, 1] = (pairs[wide, 0] + self.rng.integers(1, size, wide.sum())) % size
        # Items added late would otherwise meet only each other, on a scale of their own.
        inside = np.flatnonzero(~self._outside)
        if len(inside) > max(2, self.plan_size):
            adrift = self._outside[pairs].all(axis=1)
            pairs[adrift, 1] = self.rng.choice(inside, adrift.sum())
        return [(low, high) for low, high in self.rng.permutation(np.sort(pairs)).tolist()]

    def _search(self, allowed: Callable[[Pair], bool]) -> Pair | None:
        need, place = self._needs_and_places()
        for item in np.argsort(-need).tolist():
            for other in np.argsort(np.abs(place - place[item])).tolist():
                pair = min(item, other), max(item, other)
                if item != other and allowed(pair):
                    return pair
        return None


def _crowding(beliefs: Beliefs) -> np.ndarray:
    """How densely items lie near each one, which turns an error in value into one in rank."""
    width = beliefs.spread**2 + beliefs.variance
    density = np.exp(-((beliefs.mu - MU) ** 2) / (2 * width)) * beliefs.spread / np.sqrt(width)
    return density**_CROWDING_POWER
