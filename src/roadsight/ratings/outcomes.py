"""The TrueSkill model of one judgement, on the paper's scale.

An item has a true value. A rater perceives it with Gaussian noise `BETA`, and picks the item
that seems higher, or calls a tie if the two seem closer than a margin.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, log_ndtr

MU = 25.0
SIGMA = 25 / 3
BETA = 25 / 6
NOISE = 2 * BETA**2
"""The variance of a perceived difference."""


@dataclass(frozen=True)
class Outcomes:
    """Judgements as arrays, with items numbered from 0 to `size` - 1."""

    winners: np.ndarray
    losers: np.ndarray
    ties: np.ndarray
    size: int

    def __len__(self) -> int:
        return len(self.winners)

    def __getitem__(self, rows: np.ndarray) -> Outcomes:
        return Outcomes(self.winners[rows], self.losers[rows], self.ties[rows], self.size)

    @cached_property
    def comparisons(self) -> np.ndarray:
        return np.bincount(np.concatenate([self.winners, self.losers]), minlength=self.size)


@dataclass(frozen=True)
class Beliefs:
    """A Gaussian belief about each item's value."""

    mu: np.ndarray
    variance: np.ndarray
    spread: float = SIGMA
    """The prior's standard deviation."""
    margin: float = 0.0
    """Perceived differences smaller than this are ties."""

    def chance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How likely a rater is to choose `first` over `second`, given that it is no tie."""
        gap = self.mu[first] - self.mu[second]
        scale = np.sqrt(NOISE + self.variance[first] + self.variance[second])
        return expit(log_ndtr((gap - self.margin) / scale) - log_ndtr((-gap - self.margin) / scale))


def number_items(judgements: pd.DataFrame) -> tuple[pd.Index, Outcomes]:
    """Number the items in order of name, so that the order of rows has no effect."""
    codes, items = pd.concat([judgements["winner"], judgements["loser"]]).factorize(sort=True)
    rows = len(judgements)
    ties = judgements["tie"].to_numpy(bool) if "tie" in judgements else np.zeros(rows, bool)
    return items, Outcomes(codes[:rows], codes[rows:], ties, len(items))


def win_update(gap: np.ndarray, margin: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """TrueSkill's v and w for a win: the shift of a unit Gaussian, and the variance it loses."""
    lead = gap - margin
    shift = np.exp(_log_density(lead) - log_ndtr(lead))
    return shift, shift * (shift + lead)


def tie_update(
    gap: np.ndarray, margin: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for a tie, and the slope of its log-likelihood against the margin."""
    upper, lower = margin - np.abs(gap), -margin - np.abs(gap)
    log_upper = log_ndtr(upper)
    log_mass = log_upper + np.log(-np.expm1(log_ndtr(lower) - log_upper))
    at_upper = np.exp(_log_density(upper) - log_mass)
    at_lower = np.exp(_log_density(lower) - log_mass)
    shift = at_lower - at_upper
    lost = shift**2 + upper * at_upper - lower * at_lower
    return np.sign(gap) * shift, lost, at_upper + at_lower


def _log_density(value: np.ndarray) -> np.ndarray:
    return -0.5 * (value * value + np.log(2 * np.pi))
