"""The errors that users are meant to read."""

import os
import re
import sys
import warnings
from collections.abc import Iterable


class RoadsightError(Exception):
    """A failure with a known cause. The command line prints it as one line."""


class InputError(RoadsightError, ValueError):
    """A file or an option cannot be used. The message names it and says why."""


class RoadsightWarning(UserWarning):
    """Something the user should know about a result that was still produced."""


def warn(message: str) -> None:
    """Give a notice that points to the caller's own line, however deep in roadsight it arose."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("roadsight."):
        frame, level = frame.f_back, level + 1
    warnings.warn(as_utf8(message), RoadsightWarning, stacklevel=level)


def is_out_of_memory(error: BaseException) -> bool:
    """Each library says so in its own words, and with its own class."""
    signs = (
        "(?i)(can't|cannot|(failed|tried|unable) to) allocate|bad_alloc|insufficient memory"
        "|can't start new thread|failed to map segment"
    )
    if isinstance(error, MemoryError) or re.search(signs, str(error)):
        return True
    return error.__cause__ is not None and is_out_of_memory(error.__cause__)


def cause_of(error: Exception) -> str:
    """A few words on an error that nobody foresaw."""
    if is_out_of_memory(error):
        return "the machine ran out of memory"
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"


def as_utf8(text: str) -> str:
    """Spell out the bytes of a file's name that are not UTF-8, which no table could hold."""
    return os.fsencode(text).decode(errors="backslashreplace")


def name_some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
