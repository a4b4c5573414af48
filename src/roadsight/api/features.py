"""`roadsight.extract_features`: a table of features for use elsewhere."""

from collections.abc import Iterable

import pandas as pd

from roadsight.arguments import expands_home
from roadsight.features.base import Extractor
from roadsight.features.cache import clip_features
from roadsight.features.detections import FEATURE_NAMES, DetectionBank
from roadsight.features.registry import choose_extractor
from roadsight.recordings.clip_folders import clips_by_item
from roadsight.storage import PathLike
from roadsight.tables.writer import check_table_output, write_table


@expands_home
def extract_features(
    clips: PathLike | Iterable[PathLike],
    *,
    features: str | Extractor = "scene",
    weights: PathLike | None = None,
    out: PathLike | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Return `item` and a column for each feature, with a row for each video or still.

    `out` is written as CSV, or as Parquet if it ends in `.parquet`.
    """
    paths = clips_by_item(clips)
    if out is not None:
        check_table_output(out, weights, *paths.values())
    extractor = choose_extractor(features, weights=weights, device=device)
    values = clip_features(extractor, list(paths.values()))
    names = [f"{block.name}_{at}" for block in extractor.blocks for at in range(block.size)]
    if isinstance(extractor, DetectionBank):
        names = FEATURE_NAMES
    table = pd.DataFrame(values, columns=names or [f"f{at}" for at in range(values.shape[1])])
    table.insert(0, "item", list(paths))
    if out is not None:
        write_table(table, out)
    return table
