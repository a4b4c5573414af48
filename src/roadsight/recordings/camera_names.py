"""What the name that a camera gave a file says about it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath

from roadsight.core.storage import PathLike

_TIMES = (
    re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,2}(\d\d)\D?(\d\d)\D?(\d\d)"),
    re.compile(r"(?<!\d)([1-4]\d)[-_]?(\d\d)[-_]?(\d\d)[-_ T](\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)"),
    re.compile(r"(?<!\d)([1-4]\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(?!\d)"),
)
_GOPRO = re.compile(r"(?:GOPR|G[PHX](\d\d))(\d{4})", re.I)
_BLACKVUE_KIND = re.compile(r"(?<=^\d{8}_\d{6}_)[A-Z](?=[FRIO][LS]?\.)")
_OTHER_VIEWS = "(?:left|right)_(?:repeater|pillar)|rear|back|cabin|interior|inside|inner|inward"
_AS_FRONT = [
    (re.compile(other), front)
    for other, front in {
        rf"(?<![a-z])(?:{_OTHER_VIEWS})(?![a-z])": "front",
        r"(0[-_]?[a-z]?)[rib]$": r"\1f",  # Viofo, BlackVue, Thinkware, 70mai and most others
        r"0[-_]?r$": "0",
        r"0_(?:r[hl]|fl)$": "0_fh",  # Nextbase, which also saves a small copy
        r"(0_0_[a-z]_)[bc]$": r"\1a",  # Vantrue
        r"^[deq]camera$": "fcamera",  # comma
    }.items()
]


def time_in_name_s(stem: str) -> float | None:
    """Seconds since 1970, reading a time such as `20240309_101500` or `240309_101500` as UTC."""
    for match in (match for pattern in _TIMES for match in pattern.finditer(stem)):
        year, *rest = map(int, match.groups())
        with suppress(ValueError):
            return datetime(2000 + year % 100, *rest, tzinfo=UTC).timestamp()  # type: ignore[misc, arg-type]
    return None


def camera_of(path: PathLike) -> tuple[str, str]:
    """Files of one camera share a folder, and a name but for its digits."""
    # BlackVue changes a letter in mid-drive, when it senses a bump.
    name = "GOPR0" if gopro_chapter(path) else _BLACKVUE_KIND.sub("N", PurePath(path).name)
    return str(PurePath(path).parent), _shape(name)


def gopro_chapter(path: PathLike) -> tuple[int, int] | None:
    """The recording's number and then the chapter's, which the name gives the other way round."""
    match = _GOPRO.fullmatch(PurePath(path).stem)
    return (int(match[2]), int(match[1] or 0)) if match else None


def numbers_in(path: PathLike) -> list[int]:
    """The numbers of a file's name, in the order by which its camera's files sort."""
    return list(gopro_chapter(path) or map(int, re.findall(r"\d+", PurePath(path).stem)))


def other_views[Name: PathLike](paths: Iterable[Name]) -> list[Name]:
    """The files of rear, side and cabin cameras.

    A letter or a word can mean other things, so it counts only beside a front camera's files.
    """
    shapes = {path: _view_shape(PurePath(path)) for path in paths}
    known = set(shapes.values())
    stems = {stem for _, stem in known}

    def as_front(text: str) -> Iterator[str]:
        return (other.sub(front, text) for other, front in _AS_FRONT if other.search(text))

    return [
        path
        for path, (folder, stem) in shapes.items()
        if stems.intersection(as_front(stem))
        or known.intersection((front, stem) for front in as_front(folder))
    ]


def _view_shape(path: PurePath) -> tuple[str, str]:
    return _shape(path.parent.name).lower(), _shape(path.stem).lower()


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)
