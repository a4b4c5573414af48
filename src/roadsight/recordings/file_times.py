"""The time that a camera wrote into a file's name."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_TIME = re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D{0,2}(\d\d)\D?(\d\d)\D?(\d\d)")


def time_in_name_s(stem: str) -> float | None:
    """Seconds since 1970, reading a time such as `20240309_101500` as UTC."""
    for match in _TIME.finditer(stem):
        with suppress(ValueError):
            moment = datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S")
            return moment.replace(tzinfo=UTC).timestamp()
    return None
