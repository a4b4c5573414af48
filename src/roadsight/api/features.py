"""`roadsight.extract_features`: a table of features for use elsewhere."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from roadsight.arguments import as_list, public
from roadsight.errors import InputError
from roadsight.features.base import Extractor
from roadsight.features.cache import clip_features
from roadsight.features.detections import FEATURE_NAMES, DetectionBank
from roadsight.features.registry import choose_extractor
from roadsight.outputs.checks import check_table_output
from roadsight.recordings.clip_folders import clips_by_item, find_clip_lists
from roadsight.storage import PathLike
from roadsight.study.database import is_study
from roadsight.study.features import FEATURES_FILE
from roadsight.tables.writer import write_table


@public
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
    clips = as_list(clips)
    paths = clips_by_item(clips)
    if out is not None:
        check_table_output(out, *find_clip_lists(clips, paths))
        if Path(out).name == FEATURES_FILE and is_study(Path(out).parent):
            raise InputError(f"{out}: this name is the study's own; write elsewhere.")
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
