"""The labels that a model is trained on: ratings, given or fitted from judgements."""

import pandas as pd

from roadsight.ratings.fit import fit_ratings
from roadsight.ratings.groups import warn_if_disconnected
from roadsight.ratings.judgements import (
    JUDGEMENT_ALIASES,
    JUDGEMENT_LAYOUTS,
    judgements_in,
    open_table,
)
from roadsight.storage import PathLike

RATINGS_LAYOUT = ("item", "mu")


def read_labels(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """Return `item,mu` from judgements or ratings, in a file or a data frame."""
    aliases = {**JUDGEMENT_ALIASES, "item": ("clip",), "mu": ("rating",)}
    table = open_table(source, [*JUDGEMENT_LAYOUTS, RATINGS_LAYOUT], aliases)
    if table.layout != RATINGS_LAYOUT:
        return fit_ratings(judgements_in(table, table.layout, {}))[list(RATINGS_LAYOUT)]
    items = table.text("item")
    table.refuse(items.duplicated(), "item", "is rated twice")
    # `rate` writes this column only when the judgements were disconnected.
    if table.has("group") and table.has("comparisons"):
        warn_if_disconnected(pd.Index(items), table.text("group").factorize()[0])
    return pd.DataFrame({"item": items, "mu": table.numbers("mu")}).reset_index(drop=True)
