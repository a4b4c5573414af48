"""Matching clips on disk with their ratings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.storage import PathLike
from roadsight.recordings.clip_folders import as_items, clips_by_item, read_clip_lists


def match_clips(folder: PathLike, ratings: pd.DataFrame) -> pd.DataFrame:
    """Return `item,mu,path,group,location,source` for the rated clips, and name those left out."""
    paths = clips_by_item(folder)
    rated = ratings.assign(item=as_items(ratings["item"], paths))
    if (twice := rated["item"][rated["item"].duplicated()]).size:
        raise InputError(f"the labels name {name_some(twice)} both with and without a file ending.")
    present = rated["item"].isin(paths)
    if not present.any():
        raise InputError(
            f"{folder}: no clip matches a label. An item is a file's name without its ending; "
            f"the labels have {name_some(rated['item'], 3)}, and the folder {name_some(paths, 3)}."
        )
    _warn_left_out("labels have no clip", rated["item"][~present])
    _warn_left_out("clips have no label", paths.keys() - set(rated["item"]))
    clips = rated[present].sort_values("item", ignore_index=True)
    clips["path"] = clips["item"].map(paths)
    listed = read_clip_lists(folder, paths).set_index("clip")
    origins = listed.reindex(clips["item"], columns=["drive", "location_group", "source"])
    drive, clips["location"], clips["source"] = origins.astype("string").fillna("").to_numpy(str).T
    return clips.assign(group=np.where(drive == "", "clip " + clips["item"], drive))


def _warn_left_out(what: str, items: Iterable[str]) -> None:
    if names := sorted(items):
        warn(f"{len(names)} {what} and are left out: {name_some(names)}.")
