"""Folders of clips: each file's item name, and the lists that say where clips come from."""

import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, name_some
from roadsight.core.storage import PathLike
from roadsight.recordings.find import find_media
from roadsight.tables.reader import MissingColumns, read_table
from roadsight.tables.table import blank_if_missing

CLIP_LIST = "clips.csv"
Clips = PathLike | Iterable[PathLike]

_ORIGINS = ("drive", "location_group", "source")
_ALIASES = {"clip": ["item"], "source": ["found_in", "camera"], "location_group": ["location"]}


def item_name(file_name: str) -> str:
    """As the table reader gives a cell: macOS spells accents in file names another way."""
    return unicodedata.normalize("NFC", file_name).strip()


def clips_by_item(clips: Clips) -> dict[str, Path]:
    return by_item(find_media(clips, stills=True))


def by_item(paths: Iterable[Path]) -> dict[str, Path]:
    """Name each video or still by its stem."""
    found: dict[str, Path] = {}
    for path in paths:
        item = item_name(path.stem)
        if not item or not item.isprintable():
            raise InputError(f"{str(path)!r}: this name cannot go in a table; rename the file.")
        if (first := found.setdefault(item, path)) != path:
            twins = name_some([first, path])
            raise InputError(f"{twins}: these share the item name {item!r}; rename one.")
    return found


def as_items(names: Iterable[str], paths: Mapping[str, Path]) -> list[str]:
    """Tables often give a file's whole name."""
    items = {item_name(path.name): item for item, path in paths.items()}
    return [name if name in paths else items.get(name, name) for name in names]


def find_clip_lists(clips: Clips, paths: Mapping[str, Path]) -> dict[Path, pd.DataFrame]:
    """The lists that are in, or named after, the folders given and those of `paths`."""
    folders = [*filter(Path.is_dir, map(Path, as_list(clips))), *(p.parent for p in paths.values())]
    places = (
        place
        for folder in map(Path.absolute, dict.fromkeys(folders))
        for place in (folder / CLIP_LIST, folder.parent / f"{folder.name}.csv")
    )
    lists = {place: _read_list(place) for place in places if place.is_file()}
    return {place: rows for place, rows in lists.items() if rows is not None}


def read_clip_lists(clips: Clips, paths: Mapping[str, Path]) -> pd.DataFrame:
    lists = find_clip_lists(clips, paths).values()
    joined = pd.concat([pd.DataFrame({"clip": []}, dtype="str"), *lists]).fillna("")
    return joined.assign(clip=as_items(joined["clip"], paths)).drop_duplicates("clip")


def _read_list(path: Path) -> pd.DataFrame | None:
    """A table of that name may hold something else, such as the clips' labels."""
    layouts = [["clip", origin] for origin in _ORIGINS] + [["drive"]] * (path.name == CLIP_LIST)
    with suppress(MissingColumns):
        table = read_table(path, *layouts, aliases=_ALIASES)
        cells = table.cells.assign(clip=table.text("clip"))
        if table.has("location_group"):
            cells["location_group"] = blank_if_missing(cells["location_group"])
        return cells
    return None
