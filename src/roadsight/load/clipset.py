"""Matching clips on disk with their ratings."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from roadsight.errors import InputError, RoadsightWarning, name_some
from roadsight.recordings.find import find_media
from roadsight.storage import PathLike
from roadsight.tables import read_table

_ALIASES = {"clip": ["item"], "source": ["found_in", "camera"], "location_group": ["location"]}


def clips_by_item(folder: PathLike | Iterable[PathLike]) -> dict[str, Path]:
    """Name each video or still in a folder by its stem."""
    found = defaultdict(list)
    for path in find_media(folder, stills=True):
        found[unicodedata.normalize("NFC", path.stem)].append(path)
    for item, paths in found.items():
        if len(paths) > 1:
            raise InputError(f"{name_some(paths)}: these share the item name {item!r}; rename one.")
    return {item: paths[0] for item, paths in found.items()}


def match_clips(folder: PathLike, ratings: pd.DataFrame) -> pd.DataFrame:
    """Return `item,mu,path,group,location,source` for the rated clips, and name those left out."""
    paths = clips_by_item(folder)
    # Labels often give the file's whole name.
    stems = {path.name: item for item, path in paths.items() if path.name not in paths}
    rated = ratings.assign(item=[stems.get(item, item) for item in ratings["item"]])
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
    return clips.join(_origins(Path(folder), clips["item"], stems))


def _origins(folder: Path, items: pd.Series, stems: dict[str, str]) -> pd.DataFrame:
    """Each clip's drive, place and source, from a `clips.csv` in the folder or named after it."""
    origins = pd.DataFrame({"group": "clip " + items, "location": "", "source": ""})
    beside = folder.absolute().with_name(f"{folder.absolute().name}.csv")
    path = next((path for path in (folder / "clips.csv", beside) if path.is_file()), None)
    if path is None:
        return origins
    table = read_table(path, ["clip"], ["winner"], ["left"], aliases=_ALIASES)
    named = [stems.get(clip, clip) for clip in table.text("clip")] if table.has("clip") else []
    for column, name in (("group", "drive"), ("location", "location_group"), ("source", "source")):
        if named and table.has(name):
            values = table.text(name, allow_empty=True)
            known = dict(zip(named, values, strict=True))
            origins[column] = [
                known.get(item) or default
                for item, default in zip(items, origins[column], strict=True)
            ]
    return origins


def _warn_left_out(what: str, items: Iterable[str]) -> None:
    if names := sorted(items):
        message = f"{len(names)} {what} and are left out: {name_some(names)}."
        warnings.warn(message, RoadsightWarning, stacklevel=3)
