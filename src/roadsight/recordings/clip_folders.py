"""Folders of clips: each file's item name, and the lists that say where clips come from."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, name_some
from roadsight.core.storage import PathLike
from roadsight.recordings.find import find_media
from roadsight.tables.reader import MissingColumns, read_table
from roadsight.tables.table import blank_if_missing, plain_text

CLIP_LIST = "clips.csv"
Clips = PathLike | Iterable[PathLike]

_ORIGINS = ("drive", "location_group", "source")
_ALIASES = {"clip": ["item"], "source": ["found_in", "camera"], "location_group": ["location"]}


def item_name(file_name: str) -> str:
    """As the table reader gives a cell: macOS spells accents and spaces in its own way."""
    return plain_text(file_name)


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
    """Tables often give a file's whole name, or the path or address that it was shown from."""
    items = {item_name(path.name): item for item, path in paths.items()}

    def item_at(address: str) -> str | None:
        steps = re.split(r"[/\\?=&#]", unquote(address))
        # Label Studio puts eight hex digits before the name of an upload.
        files = [*steps, *(re.sub(r"^[0-9a-f]{8}-", "", step) for step in steps)]
        return next(filter(None, map(items.get, map(item_name, files))), None)

    names = list(names)
    found = {name: item_at(name) for name in set(names) - paths.keys() - items.keys()}
    # Files of one name in two folders are two items, and neither is known to be this clip.
    uses = Counter(found.values())
    items |= {name: item for name, item in found.items() if item and uses[item] == 1}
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
