"""Studies with known true values, to test estimators and ways of choosing pairs."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.ratings.converged import ROUGH, fit_converged
from roadsight.ratings.groups import find_groups
from roadsight.ratings.outcomes import NOISE, Outcomes
from roadsight.ratings.pairing import PairChooser, Pairing

PAPER_ITEMS, PAPER_JUDGEMENTS, PAPER_RATERS = 1809, 63_315, 83
PAPER_SPREAD = 3.7
"""With this spread of true values, raters agree with the paper's ratings 73.9% of the time."""


@dataclass(frozen=True)
class Crowd:
    """Items' true values, and raters who perceive them with noise."""

    values: np.ndarray
    noise: np.ndarray
    """Each rater's noise as a multiple of TrueSkill's. Infinite for one who clicks at random."""
    rng: np.random.Generator

    def judge(self, pairs: np.ndarray, raters: np.ndarray) -> np.ndarray:
        """Reorder each row of `pairs` as winner, loser."""
        gap = self.values[pairs[:, 0]] - self.values[pairs[:, 1]]
        first_won = gap / self.noise[raters] > self.rng.normal(0, np.sqrt(NOISE), len(pairs))
        return np.where(first_won[:, None], pairs, pairs[:, ::-1])


def make_crowd(
    seed: int,
    *,
    items: int = PAPER_ITEMS,
    raters: int = PAPER_RATERS,
    clickers: int = 0,
    unevenness: float = 0.0,
) -> Crowd:
    """The first `clickers` raters are random. `unevenness` is the spread of log noise."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0, PAPER_SPREAD, items)
    noise = rng.lognormal(0, unevenness, raters)
    noise[:clickers] = np.inf
    return Crowd(values, noise, rng)


def run_study(crowd: Crowd, pairing: Pairing, *, waiting: int = 0) -> Iterator[Outcomes]:
    """Yield all judgements so far, a batch at a time, without end. Raters take turns.

    `waiting` pairs are always on raters' screens, chosen but not yet answered.
    """
    size = len(crowd.values)
    chooser = PairChooser(size, pairing, crowd.rng)
    offered = deque(chooser.choose(lambda _: True) for _ in range(waiting))
    judged = np.zeros((0, 2), int)
    batch = 2 * chooser.plan_size
    while True:
        offered.extend(chooser.choose(lambda _: True) for _ in range(batch))
        pairs = np.array([offered.popleft() for _ in range(batch)])
        raters = (len(judged) + np.arange(batch)) % len(crowd.noise)
        judged = np.concatenate([judged, crowd.judge(pairs, raters)])
        outcomes = Outcomes(judged[:, 0], judged[:, 1], np.zeros(len(judged), bool), size)
        yield outcomes
        if pairing == "active":
            beliefs = fit_converged(outcomes, start=chooser.beliefs, tolerance=ROUGH)
            unanswered = np.bincount(np.array(offered, int).ravel(), minlength=size)
            chooser.update(beliefs, outcomes.comparisons, unanswered, find_groups(outcomes))


def simulate_judgements(crowd: Crowd, count: int, pairing: Pairing = "random") -> pd.DataFrame:
    """Run a study to `count` judgements. Items and raters are named by their numbers."""
    outcomes = next(so_far for so_far in run_study(crowd, pairing) if len(so_far) >= count)
    raters = np.arange(len(outcomes)) % len(crowd.noise)
    columns = {"winner": outcomes.winners, "loser": outcomes.losers, "rater": raters}
    return pd.DataFrame(columns)[:count].astype("str")
