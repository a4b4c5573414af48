"""Groups of items that no chain of judgements joins."""

import warnings

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from roadsight.errors import RoadsightWarning, name_some
from roadsight.ratings.outcomes import Outcomes


def find_groups(outcomes: Outcomes) -> np.ndarray:
    """Give each item its group's number. Group 1 is the largest."""
    edges = np.ones(len(outcomes), bool), (outcomes.winners, outcomes.losers)
    graph = coo_array(edges, shape=(outcomes.size, outcomes.size))
    labels = connected_components(graph, directed=False)[1]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1


def warn_if_disconnected(items: pd.Index, groups: np.ndarray) -> None:
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    if len(sizes) > 1:
        named = (f"{size} with {item!r}" for item, size in zip(items[firsts], sizes, strict=True))
        warnings.warn(
            f"the items form {len(sizes)} disconnected groups that were never judged against each "
            f"other ({name_some(named)}). Ratings from different groups cannot be compared.",
            RoadsightWarning,
            stacklevel=3,
        )
