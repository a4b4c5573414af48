"""The demand data set as one table."""

import hashlib
from pathlib import Path

import pandas as pd

TAGS = (
    *("pedestrians", "riders", "close_vehicle", "crossing_vehicle", "junction", "turning"),
    *("dense_traffic", "narrow_road", "roadworks", "night", "poor_visibility", "motorway"),
)


def read_demand(folder: Path) -> pd.DataFrame:
    """Each item's mean `demand`, and the share of its labels that name each motion and tag."""
    labels = pd.read_csv(folder / "labels.csv", index_col="item")
    named = [
        labels["demand"],
        labels["motion"].str.get_dummies(),
        labels["tags"].str.get_dummies(";"),
    ]
    means = pd.concat(named, axis=1).groupby("item").mean()
    items = pd.read_csv(folder / "items.csv").join(means, on="item")
    return items.assign(
        path=[folder / path for path in items["path"]],
        is_clip=items["kind"] == "clip",
        # About a third of the sources are kept out of every choice.
        reserved=[hashlib.sha256(name.encode()).digest()[0] % 3 == 0 for name in items["found_in"]],
    )
