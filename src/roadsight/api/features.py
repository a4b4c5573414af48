"""`roadsight.extract_features`: a table of features for use elsewhere."""

from collections.abc import Iterable

import pandas as pd

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.storage import PathLike
from roadsight.features.base import Extractor
from roadsight.features.cache import clip_features
from roadsight.features.registry import choose_extractor
from roadsight.outputs.checks import check_table_output
from roadsight.recordings.clip_folders import clips_by_item, find_clip_lists
from roadsight.tables.writer import write_table


@public
def extract_features(
    clips: PathLike | Iterable[PathLike],
    *,
    features: str | Extractor = defaults.FEATURES,
    weights: PathLike | None = None,
    out: PathLike | None = None,
    device: str = defaults.DEVICE,
) -> pd.DataFrame:
    """Return `item` and a column for each feature, with a row for each video or photo.

    Args:
        clips: files or folders.
        features: `scene`, `detections`, `c3d`, a timm network's name, or an `Extractor`.
        weights: a checkpoint for C3D or a timm network.
        out: a CSV, TSV or Parquet file.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    clips = as_list(clips)
    paths = clips_by_item(clips)
    if out is not None:
        check_table_output(out, *find_clip_lists(clips, paths))
    extractor = choose_extractor(features, weights=weights, device=device)
    values = clip_features(extractor, list(paths.values()))
    table = pd.DataFrame(values, columns=extractor.names(values.shape[1]))
    table.insert(0, "item", list(paths))
    if out is not None:
        write_table(table, out)
    return table
