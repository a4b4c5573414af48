"""What a set of clips holds, as in the paper's Figure 2."""

import pandas as pd

from roadsight.curation.labels import FEATURES


def clip_statistics(clips: pd.DataFrame) -> pd.DataFrame:
    """Return `statistic,value,clips`: the clips with each group size and each feature's value."""
    sizes = clips.groupby("location_group")["clip"].transform("size").fillna(1).astype(int)
    described = clips[FEATURES].assign(location_group_size=sizes)
    rows = [
        (statistic, str(value), count)
        for statistic in ["location_group_size", *FEATURES]
        for value, count in described[statistic].value_counts().sort_index().items()
        if value != ""
    ]
    return pd.DataFrame(rows, columns=["statistic", "value", "clips"])
