"""Groups of items that no chain of judgements joins."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from roadsight.core.errors import name_some, warn
from roadsight.ratings.outcomes import Outcomes


def find_groups(outcomes: Outcomes) -> np.ndarray:
    """Give each item its group's number. Group 1 is the largest."""
    edges = np.ones(len(outcomes), bool), (outcomes.winners, outcomes.losers)
    graph = coo_array(edges, shape=(outcomes.size, outcomes.size))
    labels = connected_components(graph, directed=False)[1]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1


def warn_if_disconnected(ratings: pd.DataFrame) -> None:
    groups = ratings.groupby("group", sort=False)["item"] if "group" in ratings else []
    if len(groups) > 1:
        named = (f"{len(items)} with {items.min()!r}" for _, items in groups)
        warn(
            f"the items form {len(groups)} disconnected groups that were never judged against each "
            f"other ({name_some(named)}). Ratings from different groups cannot be compared."
        )
