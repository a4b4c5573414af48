"""What the name that a camera gave a file says about it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath

from roadsight.core.storage import PathLike

_TIME = re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,2}(\d\d)\D?(\d\d)\D?(\d\d)")


def time_in_name_s(stem: str) -> float | None:
    """Seconds since 1970, reading a time such as `20240309_101500` as UTC."""
    for match in _TIME.finditer(stem):
        with suppress(ValueError):
            moment = datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S")
            return moment.replace(tzinfo=UTC).timestamp()
    return None


def camera_of(path: PathLike) -> tuple[str, str]:
    """Files of one camera share a folder, and a name but for its digits."""
    return str(PurePath(path).parent), re.sub(r"\d+", "0", PurePath(path).name)


def numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]
