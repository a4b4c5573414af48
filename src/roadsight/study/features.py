"""Clip features that a study keeps to guide its choice of pairs."""

from pathlib import Path

import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.ratings.feature_hints import FeatureHints, main_components
from roadsight.tables.reader import TableSource, read_table
from roadsight.tables.writer import write_table

FEATURES_FILE = "features.csv"


def reduce_features(source: TableSource, items: list[str]) -> pd.DataFrame:
    """Return `item` and the main components of a table of `item` and numbers."""
    features = _read(source)
    features = features[features.index.isin(items)]
    if len(features) < 2:
        raise InputError(
            f"the features describe fewer than two of the study's clips ({name_some(items, 3)})."
        )
    components = pd.DataFrame(main_components(features.to_numpy()), features.index)
    return components.round(6).add_prefix("component_").reset_index()


def save_features(folder: Path, reduced: pd.DataFrame) -> None:
    write_table(reduced, folder / FEATURES_FILE)


def load_hints(folder: Path, items: list[str]) -> FeatureHints | None:
    if not (folder / FEATURES_FILE).is_file():
        return None
    return FeatureHints(_read(folder / FEATURES_FILE).reindex(items, fill_value=0.0).to_numpy())


def _read(source: TableSource) -> pd.DataFrame:
    table = read_table(source, ["item"], aliases={"item": ["clip"]})
    items = table.text("item")
    table.refuse(items.duplicated(), "item", "is listed twice")

    def is_feature(column: str) -> bool:
        return column != "item" and any(map(str.isdigit, table.cells[column].iloc[0]))

    numbers = {column: table.numbers(column) for column in filter(is_feature, table.cells)}
    if not numbers:
        raise InputError(f"{table.path}: there are no columns of features beside item.")
    return pd.DataFrame(numbers, pd.Index(items, name="item"))
