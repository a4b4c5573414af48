"""How well each rater agrees with the rest, and who seems not to be looking."""

import re

import numpy as np
import pandas as pd
from scipy.special import bdtr

from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.ratings.converged import ROUGH, Settled, fit_converged
from roadsight.ratings.outcomes import Beliefs, Outcomes

PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")
MAX_REFITS = 100
"""With more raters than this, they are left out a few at a time."""
_SMALL_SHARE = 0.05
"""Leaving out fewer of the judgements than this barely changes what the others tell."""
_CARELESS_BELOW = 1 / 3
_STANDARD_ERRORS = 3.0
_CHECKED_WITHIN = 0.25
"""With a standard error this small, five in six raters who click at random are flagged."""
_ONE_SIDED_BEYOND = 0.2
_ONE_SIDED_P = 0.001


def rater_table(
    judgements: pd.DataFrame,
    outcomes: Outcomes,
    counted: np.ndarray,
    mu: np.ndarray,
    lean: np.ndarray,
) -> pd.DataFrame:
    """Describe each named rater, given the rows that count, their ratings and the others' lean."""
    numbers, names = judgements["rater"].factorize(sort=True)
    decided = ~outcomes.ties

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(numbers, values, len(names))

    def share(hits: np.ndarray, among: np.ndarray) -> np.ndarray:
        return total(hits * among) / np.where(total(among) > 0, total(among), np.nan)

    gap = mu[outcomes.winners] - mu[outcomes.losers]
    # The slope of the rater's choices on the others' lean: 1 if typical, 0 if random. Plain
    # agreement would blame those who happened to be given close pairs.
    weight = np.where(total(lean**2) > 0, total(lean**2), np.nan)
    attention, error = total(lean) / weight, weight**-0.5
    careless = (attention < _CARELESS_BELOW) & (attention + _STANDARD_ERRORS * error < 1)
    opposite = careless & (attention + _STANDARD_ERRORS * error < 0)

    chose_left, sided = side_choices(judgements)
    left_share = share(chose_left, sided)
    one_sided = (np.abs(left_share - 0.5) > _ONE_SIDED_BEYOND) & (
        even_split_p(total(chose_left), total(sided)) < _ONE_SIDED_P
    )
    raters = pd.DataFrame(
        {
            "rater": names,
            "judgements": np.bincount(numbers),
            "agreement": share(gap > 0, decided & (np.abs(gap) > 0)),
            "agreement_left_out": share(lean > 0, lean != 0),
            "attention": attention,
            "attention_error": error,
            "left_share": left_share,
            "median_response_s": judgements["response_s"].groupby(numbers).median().to_numpy(),
            "flag": np.select(
                [opposite, careless, one_sided], ["opposite", "careless", "one-sided"], ""
            ),
            "checked": (error <= _CHECKED_WITHIN) | careless,
            "excluded": total(counted) == 0,
        }
    )
    return raters[raters["rater"] != ""].reset_index(drop=True)


def doubtful_first(raters: pd.DataFrame) -> pd.DataFrame:
    """The flagged, then the checked by attention, then the rest, whose attention is blanked."""
    shown = raters.copy()
    shown.loc[~shown["checked"], ["attention", "attention_error"]] = np.nan
    keys = -shown["judgements"], shown["attention"], shown["flag"] == ""
    return shown.iloc[np.lexsort(keys)]


def side_choices(judgements: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row: whether the left item won, and whether any known side won."""
    sided = ((judgements["left"] != "") & ~judgements["tie"]).to_numpy(bool)
    return sided & (judgements["left"] == judgements["winner"]).to_numpy(bool), sided


def even_split_p(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The two-sided binomial test against one half."""
    rarer = np.minimum(hits, trials - hits).astype(int)
    return np.minimum(1, 2 * bdtr(rarer, np.asarray(trials, int), 0.5))


def lean_of_the_others(
    outcomes: Outcomes, counted: np.ndarray, raters: np.ndarray, everyone: Beliefs
) -> np.ndarray:
    """From -1 to 1, how strongly other raters favour each row's winner. 0 if they cannot say."""
    folds, judged = raters % MAX_REFITS, outcomes[counted].comparisons
    members = list(pd.Series(folds).groupby(folds).indices.values())

    def lean_of(rows: np.ndarray) -> np.ndarray:
        own, voted = outcomes[rows], outcomes[rows[counted[rows]]]
        if isinstance(everyone, Settled) and len(voted) < _SMALL_SHARE * counted.sum():
            beliefs = everyone.without(voted)
        else:
            others = outcomes[counted & (folds != folds[rows[0]])]
            beliefs = fit_converged(others, start=everyone, learn=False, tolerance=ROUGH)
        by_others = judged > voted.comparisons
        known = by_others[own.winners] & by_others[own.losers]
        return known * (2 * beliefs.chance(own.winners, own.losers) - 1)

    leans = tracked("Checking raters", ordered_map(lean_of, members), len(members))
    lean = np.empty(len(outcomes))
    lean[np.concatenate(members)] = np.concatenate(list(leans))
    return lean * ~outcomes.ties
