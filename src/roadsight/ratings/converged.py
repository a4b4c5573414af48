"""TrueSkill run to its fixed point, where the order of judgements no longer matters.

This is expectation propagation. Passing messages about the means would creep along chains and
barely move a group's level or stretch, so each round solves for all the means at once.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from roadsight.core.errors import RoadsightError
from roadsight.ratings.outcomes import (
    BETA,
    MU,
    NOISE,
    SIGMA,
    Beliefs,
    Outcomes,
    tie_update,
    win_update,
)
from roadsight.ratings.springs import Springs

MAX_SPREAD = 10 * BETA
"""Judgements with no contradiction would otherwise stretch the scale without end."""
FINE = 1e-4
ROUGH = 0.02
"""A tolerance for fits that only guide a choice or a check."""
_PRIOR_ITEMS = 3
"""The paper's sigma counts as this many items when the spread is learnt."""
_LEARNING_ROUNDS = 1000
"""A spread or margin that still moves after this many is barely determined, and is held."""
_MAX_ROUNDS = 5000


class Messages(NamedTuple):
    """What each distinct judgement tells its two items."""

    springs: Springs
    stiffness: np.ndarray
    pull: np.ndarray
    to_winner: np.ndarray
    to_loser: np.ndarray


@dataclass(frozen=True)
class Settled(Beliefs):
    """Beliefs at the fixed point, with the messages that hold them there."""

    messages: Messages = field(kw_only=True)

    def without(self, outcomes: Outcomes) -> Beliefs:
        """Take back these judgements' messages. That is close to a refit if they are few."""
        springs, stiffness, pull, to_winner, to_loser = self.messages
        own = springs.find(outcomes)
        kept = springs.repeats - np.bincount(own, minlength=len(springs))
        force = springs.total(-pull[own], pull[own], own)
        step = springs.move(kept * stiffness, 1 / self.spread**2, force)
        precision = 1 / self.variance - springs.total(to_winner[own], to_loser[own], own)
        return Beliefs(self.mu + step, 1 / precision, self.spread, self.margin)


def fit_converged(
    outcomes: Outcomes, *, start: Beliefs | None = None, learn: bool = True, tolerance: float = FINE
) -> Beliefs:
    """Fit beliefs, beginning at `start`. With `learn`, fit the spread and the tie margin too."""
    size = outcomes.size
    if not len(outcomes):
        return Beliefs(np.full(size, MU), np.full(size, SIGMA**2))
    springs = Springs(outcomes)
    winners, losers, tied, repeats = springs.winners, springs.losers, springs.tied, springs.repeats
    total = springs.total
    # Only a contradiction shows that raters are noisy. Without one, a chain would collapse.
    learnable = not learn or len(tied) or _has_cycle(springs)
    least_spread = 0.0 if learnable else SIGMA

    mean = start.mu - MU if start else np.zeros(size)
    spread = start.spread if start else SIGMA
    margin = start.margin if start else BETA / 2 * bool(len(tied))
    # A message is a precision for each item, and a pull on their gap.
    to_winner, to_loser = np.full((2, len(winners)), 0.4 / NOISE)
    pull = np.zeros(len(winners))
    precision = 1 / spread**2 + total(to_winner, to_loser)
    gap = mean[winners] - mean[losers]
    pace, last_change = 1.0, np.zeros(size)

    for round_ in range(_MAX_ROUNDS):
        # Each judgement is weighed against the beliefs that all the others give.
        winner_doubt = 1 / (precision[winners] - to_winner)
        loser_doubt = 1 / (precision[losers] - to_loser)
        doubt = winner_doubt + loser_doubt
        expected = gap - doubt * pull
        per_unit = 1 / np.sqrt(NOISE + doubt)
        lead, edge = expected * per_unit, margin * per_unit
        shift, lost = win_update(lead, edge)
        if len(tied):
            shift[tied], lost[tied], widen = tie_update(lead[tied], edge[tied])
        pull, curvature = shift * per_unit, lost * per_unit**2

        to_winner += pace * (curvature / (1 - winner_doubt * curvature) - to_winner)
        to_loser += pace * (curvature / (1 - loser_doubt * curvature) - to_loser)
        evidence = total(to_winner, to_loser)
        stiffness = curvature / (1 - doubt * curvature)
        pull += stiffness * (expected + doubt * pull - gap)
        force = total(pull, -pull) - mean / spread**2
        step = springs.move(repeats * stiffness, 1 / spread**2, force)
        mean = mean + step
        stretch = step[winners] - step[losers]
        gap += stretch
        pull -= stiffness * stretch

        before = precision, spread, margin
        if learn and round_ < _LEARNING_ROUNDS:
            spread = max(_learn_spread(mean, evidence, spread), least_spread)
            if len(tied):
                # A Newton step: ties push the margin out, and wins and a weak prior push it in.
                slope, bend = -shift * per_unit, curvature.copy()
                slope[tied] = widen * per_unit[tied]
                bend[tied] += slope[tied] ** 2 - (shift * per_unit)[tied] ** 2
                move = (repeats @ slope - margin / SIGMA**2) / (repeats @ bend + 1 / SIGMA**2)
                margin += np.clip(move, -margin / 2, margin)
        precision = 1 / spread**2 + evidence
        change = precision**-0.5 - before[0] ** -0.5
        # The doubt about an unbeaten item can swing back and forth; smaller steps end that.
        if change @ last_change < -0.5 * (last_change @ last_change):
            pace = max(0.7 * pace, 0.1)
        last_change = change
        moves = np.abs(step).max(), np.abs(change).max(), spread - before[1], margin - before[2]
        if np.abs(moves).max() < tolerance:
            messages = Messages(springs, stiffness, pull, to_winner, to_loser)
            return Settled(
                MU + mean, 1 / precision, float(spread), float(margin), messages=messages
            )
    raise RoadsightError(f"the ratings did not settle in {_MAX_ROUNDS} rounds.")


def _has_cycle(springs: Springs) -> bool:
    return connected_components(springs.beats, connection="strong")[0] < springs.size


def _learn_spread(mean: np.ndarray, evidence: np.ndarray, spread: float) -> float:
    """MacKay's update: the squared means over the number of well-determined items."""
    determined = (evidence / (evidence + 1 / spread**2)).sum()
    variance = ((mean * mean).sum() + _PRIOR_ITEMS * SIGMA**2) / (determined + _PRIOR_ITEMS)
    return min(float(np.sqrt(variance)), MAX_SPREAD)
