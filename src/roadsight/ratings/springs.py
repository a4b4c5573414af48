"""Judgements as springs between items, and how far the items move under a force."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from roadsight.ratings.outcomes import Outcomes


class Springs:
    """One for each distinct judgement. They are sorted by winner, which also fixes the rounding."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.size = outcomes.size
        self._keys, repeats = np.unique(_keys(outcomes), return_counts=True)
        self.repeats = repeats.astype(float)
        self.winners, self.losers = np.divmod(self._keys >> 1, self.size)
        self.tied = np.flatnonzero(self._keys & 1)
        row_starts = np.searchsorted(self.winners, np.arange(self.size + 1))
        self.beats = csr_array((self.repeats, self.losers, row_starts), (self.size, self.size))

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, outcomes: Outcomes) -> np.ndarray:
        """The spring of each of some of the judgements."""
        return np.searchsorted(self._keys, _keys(outcomes))

    def total(
        self, for_winner: np.ndarray, for_loser: np.ndarray, only: np.ndarray | None = None
    ) -> np.ndarray:
        """Sum, by item, a value for each end of every judgement, or of those that `find` gave."""
        rows, weight = (slice(None), self.repeats) if only is None else (only, 1)
        won = np.bincount(self.winners[rows], weight * for_winner, self.size)
        return won + np.bincount(self.losers[rows], weight * for_loser, self.size)

    def move(self, stiffness: np.ndarray, anchor: float, force: np.ndarray) -> np.ndarray:
        """`anchor` is the stiffness that ties each item to the prior's mean."""
        shape = self.size, self.size
        forward = csr_array((stiffness, self.beats.indices, self.beats.indptr), shape)
        reverse, ones = forward.T, np.ones(self.size)
        own = anchor + forward @ ones + reverse @ ones
        system = LinearOperator(shape, lambda x: own * x - forward @ x - reverse @ x, dtype=float)
        scaling = LinearOperator(shape, lambda x: x / own, dtype=float)
        step = cg(system, force, rtol=1e-2, M=scaling)[0]
        # No spring resists a common shift, so a rough solution gets it least right.
        return step - step.mean() + force.mean() / anchor


def _keys(outcomes: Outcomes) -> np.ndarray:
    swap = outcomes.ties & (outcomes.winners > outcomes.losers)
    first = np.where(swap, outcomes.losers, outcomes.winners).astype(np.int64)
    second = np.where(swap, outcomes.winners, outcomes.losers)
    return (first * outcomes.size + second) * 2 + outcomes.ties
