"""From a table of judgements to a table of ratings."""

from typing import get_args

import numpy as np
import pandas as pd

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import METHOD, Method
from roadsight.core.errors import InputError
from roadsight.ratings.converged import fit_converged
from roadsight.ratings.groups import find_groups
from roadsight.ratings.online import fit_online
from roadsight.ratings.outcomes import BETA, MU, SIGMA, Beliefs, Outcomes, number_items


def fit_ratings(
    judgements: pd.DataFrame, *, method: Method = METHOD, settled: Beliefs | None = None
) -> pd.DataFrame:
    """Rate the items of `winner,loser[,tie]` as `item,mu,sigma,comparisons`, highest first.

    Disconnected groups give a `group` column. `attrs` holds the method, the prior's spread, beta
    and the tie margin. `settled` is their fit, if it has been made.
    """
    if judgements.empty:
        raise InputError("there are no judgements to rate.")
    items, outcomes = number_items(judgements)
    require_choice("method", method, get_args(Method))
    beliefs = settled or (fit_online if method == "online" else fit_converged)(outcomes)
    ratings = _ratings_table(items, outcomes, beliefs, method)
    groups = find_groups(outcomes)
    if groups.max() > 1:
        ratings["group"] = groups
    order = np.lexsort((-ratings["mu"].to_numpy(), groups))
    return ratings.iloc[order].reset_index(drop=True)


def _ratings_table(
    items: pd.Index, outcomes: Outcomes, beliefs: Beliefs, method: str
) -> pd.DataFrame:
    # Raters who nearly always agree would push ratings far outside the paper's 0 to 50.
    # The same model is then stated with the paper's prior and a smaller beta.
    unit = min(1.0, SIGMA / beliefs.spread)
    ratings = pd.DataFrame(
        {
            "item": items,
            "mu": MU + unit * (beliefs.mu - MU),
            "sigma": unit * np.sqrt(beliefs.variance),
            "comparisons": outcomes.comparisons,
        }
    )
    ratings.attrs = {
        "method": method,
        "spread": unit * beliefs.spread,
        "beta": unit * BETA,
        "margin": unit * beliefs.margin,
    }
    return ratings
