"""The paper's ratings: one pass of TrueSkill, in the order of the rows."""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri

from roadsight.ratings.outcomes import MU, NOISE, SIGMA, Beliefs, Outcomes, tie_update, win_update

TAU = 25 / 300
"""How far TrueSkill lets a value drift before each judgement."""
_LEAST_GAIN = 2.7
"""In log-likelihood over a coin's forecasts. This is a one-sided test at the 1% level."""


def fit_online(outcomes: Outcomes) -> Beliefs:
    """Update two items a judgement. The draw probability is the share of ties, usually zero."""
    draw_probability = min(float(outcomes.ties.mean()), 0.99)
    margin = float(ndtri((draw_probability + 1) / 2)) * math.sqrt(NOISE)
    mu, variance = np.full(outcomes.size, MU), np.full(outcomes.size, SIGMA**2)
    for rows in _independent_batches(outcomes):
        winners, losers, ties = outcomes.winners[rows], outcomes.losers[rows], outcomes.ties[rows]
        winner_doubt, loser_doubt = variance[winners] + TAU**2, variance[losers] + TAU**2
        scale = np.sqrt(NOISE + winner_doubt + loser_doubt)
        lead, edge = (mu[winners] - mu[losers]) / scale, margin / scale
        shift, lost = win_update(lead, edge)
        if ties.any():
            shift[ties], lost[ties], _ = tie_update(lead[ties], edge[ties])
        for items, doubt, sign in (winners, winner_doubt, 1), (losers, loser_doubt, -1):
            mu[items] += sign * doubt / scale * shift
            variance[items] = doubt * (1 - doubt / scale**2 * lost)
    return Beliefs(mu, variance, SIGMA, margin)


def forecast_spread(outcomes: Outcomes) -> float:
    """The prior spread with which earlier rows best forecast later ones. Ties are left out.

    It is 0 unless the forecasts are clearly better than a coin's.
    """
    outcomes = outcomes[~outcomes.ties]
    spreads = np.geomspace(0.1, 40, 48)
    mu, variance = np.zeros((outcomes.size, len(spreads))), np.tile(spreads**2, (outcomes.size, 1))
    score = np.zeros(len(spreads))
    for rows in _independent_batches(outcomes):
        winners, losers = outcomes.winners[rows], outcomes.losers[rows]
        scale = np.sqrt(NOISE + variance[winners] + variance[losers])
        lead = (mu[winners] - mu[losers]) / scale
        score += log_ndtr(lead).sum(axis=0)
        shift, lost = win_update(lead, 0.0)
        for items, sign in (winners, 1), (losers, -1):
            mu[items] += sign * variance[items] / scale * shift
            variance[items] *= 1 - variance[items] / scale**2 * lost
    gain = score.max() - len(outcomes) * math.log(0.5)
    return float(spreads[score.argmax()]) if gain > _LEAST_GAIN else 0.0


def _independent_batches(outcomes: Outcomes) -> list[np.ndarray]:
    """Group rows that share no item, keeping the order in which each item meets its rows."""
    latest = [0] * outcomes.size
    batches = []
    for winner, loser in zip(outcomes.winners.tolist(), outcomes.losers.tolist(), strict=True):
        latest[winner] = latest[loser] = max(latest[winner], latest[loser]) + 1
        batches.append(latest[winner])
    return np.split(np.argsort(batches, kind="stable"), np.cumsum(np.bincount(batches))[1:-1])
