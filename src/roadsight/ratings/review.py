"""Ratings together with the evidence on whether to trust them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.errors import InputError, name_some
from roadsight.ratings.fit import Method, fit_ratings
from roadsight.ratings.outcomes import number_items
from roadsight.ratings.raters import even_split_p, rater_table, side_choices
from roadsight.ratings.reliability import Reliability, measure_reliability


@dataclass(frozen=True)
class SideBias:
    left_share: float
    p_value: float


@dataclass(frozen=True)
class Review:
    ratings: pd.DataFrame
    raters: pd.DataFrame
    """A row for each named rater, the excluded too."""
    judgements: int
    """How many were counted."""
    ties: int
    reliability: Reliability | None
    side_bias: SideBias | None

    def mean_of_raters(self, column: str) -> float:
        return float(self.raters.loc[~self.raters["excluded"], column].mean())


def counted_rows(judgements: pd.DataFrame, exclude: Collection[str]) -> np.ndarray:
    """Mark the judgements of raters who are not excluded."""
    if unknown := set(exclude) - set(judgements["rater"].unique()):
        raise InputError(f"there is no rater named {name_some(map(repr, sorted(unknown)))}.")
    counted = ~judgements["rater"].isin(exclude).to_numpy(bool)
    if not counted.any():
        raise InputError("every rater is excluded, so no judgements are left.")
    return counted


def review_judgements(
    judgements: pd.DataFrame,
    *,
    method: Method = "converged",
    exclude: Collection[str] = (),
    in_order: bool = False,
) -> Review:
    """Review a table from `read_judgements`. Disconnected groups show in the ratings.

    `in_order` says that the rows are in the order given, which adaptive studies need.
    """
    counted = counted_rows(judgements, exclude)
    kept = judgements[counted]
    ratings = fit_ratings(kept, method=method, warn=False)
    items, outcomes = number_items(judgements)
    mu = ratings.set_index("item")["mu"].reindex(items).to_numpy()
    chose_left, sided = (rows.sum() for rows in side_choices(kept))
    return Review(
        ratings=ratings,
        raters=rater_table(judgements, outcomes, counted, mu),
        judgements=len(kept),
        ties=int(kept["tie"].sum()),
        reliability=measure_reliability(
            outcomes[counted], kept["rater"].factorize(sort=True)[0], in_order=in_order
        ),
        side_bias=SideBias(float(chose_left / sided), float(even_split_p(chose_left, sided)))
        if sided
        else None,
    )
