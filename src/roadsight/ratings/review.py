"""Ratings together with the evidence on whether to trust them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from roadsight.core.defaults import METHOD, Method
from roadsight.core.errors import InputError, name_some
from roadsight.ratings.converged import FINE, ROUGH, fit_converged
from roadsight.ratings.fit import fit_ratings
from roadsight.ratings.outcomes import Beliefs, Outcomes, number_items
from roadsight.ratings.raters import even_split_p, lean_of_the_others, rater_table, side_choices
from roadsight.ratings.reliability import Reliability, measure_reliability


@dataclass(frozen=True)
class SideBias:
    left_share: float
    p_value: float


class Review:
    """Of a table from `read_judgements`. Each part is worked out when it is first read.

    `items` is how many were to be rated, if that is known.
    """

    def __init__(
        self,
        judgements: pd.DataFrame,
        *,
        method: Method = METHOD,
        exclude: Collection[str] = (),
        items: int = 0,
    ) -> None:
        self._all, self._method, self._items = judgements, method, items
        self._counted = _counted_rows(judgements, exclude)
        self.kept = judgements[self._counted]
        self._one_fit_serves = method == "converged" and self._counted.all()
        self.judgements = len(self.kept)
        """How many were counted."""
        self.ties = int(self.kept["tie"].sum())

    @cached_property
    def ratings(self) -> pd.DataFrame:
        settled = self._beliefs if self._one_fit_serves else None
        return fit_ratings(self.kept, method=self._method, settled=settled)

    @cached_property
    def raters(self) -> pd.DataFrame:
        """A row for each named rater, the excluded too."""
        items, outcomes = self._numbered
        mu = self.ratings.set_index("item")["mu"].reindex(items).to_numpy()
        return rater_table(self._all, outcomes, self._counted, mu, self._lean)

    @property
    def others_lean(self) -> np.ndarray:
        """For each kept row, from -1 to 1, how strongly the other raters favour its winner."""
        return self._lean[self._counted]

    @cached_property
    def reliability(self) -> Reliability | None:
        outcomes, raters = self._numbered[1], self.kept["rater"].factorize(sort=True)[0]
        order, active = None, False
        if "vote_order" in self.kept:
            order = np.argsort(self.kept["vote_order"].to_numpy(), kind="stable")
            active = bool(np.any(self.kept.get("pairing") != "random"))
        found = measure_reliability(
            outcomes[self._counted], raters, self._beliefs, order=order, active=active
        )
        return found and replace(found, unjudged=max(0, self._items - len(self.ratings)))

    @cached_property
    def side_bias(self) -> SideBias | None:
        chose_left, sided = (rows.sum() for rows in side_choices(self.kept))
        if not sided:
            return None
        return SideBias(float(chose_left / sided), float(even_split_p(chose_left, sided)))

    def complete(self) -> Self:
        """Work out every part now, so that a report has only to draw them."""
        _ = self.ratings, self.raters, self.reliability, self.side_bias
        return self

    def mean_of_raters(self, column: str) -> float:
        return float(self.raters.loc[~self.raters["excluded"], column].mean())

    @cached_property
    def _numbered(self) -> tuple[pd.Index, Outcomes]:
        return number_items(self._all)

    @cached_property
    def _lean(self) -> np.ndarray:
        raters = self._all["rater"].factorize(sort=True)[0]
        return lean_of_the_others(self._numbered[1], self._counted, raters, self._beliefs)

    @cached_property
    def _beliefs(self) -> Beliefs:
        counted = self._numbered[1][self._counted]
        return fit_converged(counted, tolerance=FINE if self._one_fit_serves else ROUGH)


def _counted_rows(judgements: pd.DataFrame, exclude: Collection[str]) -> np.ndarray:
    if unknown := set(exclude) - set(judgements["rater"].unique()):
        raise InputError(f"there is no rater named {name_some(map(repr, sorted(unknown)))}.")
    counted = ~judgements["rater"].isin(exclude).to_numpy(bool)
    if not counted.any():
        raise InputError("every rater is excluded, so no judgements are left.")
    return counted
