"""The labels that a model is trained on: ratings, given or fitted from judgements."""

from typing import NamedTuple

import pandas as pd

from roadsight.ratings.groups import warn_if_disconnected
from roadsight.ratings.judgements import JUDGEMENT_ALIASES, find_judgements, judgements_in
from roadsight.ratings.review import Review
from roadsight.tables.reader import TableSource
from roadsight.tables.table import Table

_RATINGS_LAYOUT = ("item", "mu")


class Labels(NamedTuple):
    ratings: pd.DataFrame
    """`item,mu`."""
    review: Review | None
    """Of the judgements that the ratings were fitted to, unless they were given."""


def read_labels(source: TableSource) -> Labels:
    aliases = {**JUDGEMENT_ALIASES, "item": ("clip",), "mu": ("rating",)}
    table, named = find_judgements(source, {}, _RATINGS_LAYOUT, aliases=aliases)
    given = table.layout == _RATINGS_LAYOUT
    review = None if given else Review(judgements_in(table, named))
    ratings = _given_ratings(table) if review is None else review.ratings
    warn_if_disconnected(ratings)
    return Labels(ratings[list(_RATINGS_LAYOUT)].reset_index(drop=True), review)


def _given_ratings(table: Table) -> pd.DataFrame:
    table = table.leave_out(table.cells.duplicated(), "repeat earlier ones, as if pasted twice")
    items = table.text("item")
    table.refuse(items.duplicated(), "item", "is rated twice")
    ratings = pd.DataFrame({"item": items, "mu": table.numbers("mu")})
    # `rate` writes this column only when the judgements were disconnected.
    if table.has("group") and table.has("comparisons"):
        ratings["group"] = table.text("group", allow_empty=True).replace("", None)
    return ratings
