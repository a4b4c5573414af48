"""Publishing results, with a record that tells them from the user's own files."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import PureWindowsPath

from roadsight.core.errors import warn
from roadsight.core.storage import PathLike, json_bytes
from roadsight.outputs.folder import Folder

RECORD = ".roadsight.json"
Record = dict[str, tuple[str, str]]
"""By file name, the command that wrote it and the digest of what it wrote."""


def publish(
    out: PathLike, command: str, results: Mapping[str, bytes], kept: Mapping[str, str] | None = None
) -> None:
    """Write results in order, and remove those that only the command's last run wrote.

    A file that the command did not write, or that has been edited, is never lost. `kept` are
    files of this run that are in place already, each with a mark of what it was made from.
    """
    folder = Folder(out)
    record = read_record(folder)

    def is_own(name: str, data: bytes | None) -> bool:
        return data is not None and record.get(name) == (command, _digest(data))

    for name, data in results.items():
        old = folder.read(name)
        if old and old != data and not is_own(name, old):
            aside = _set_aside(folder, name, old)
            warn(f"{out}: {name} was edited, or is not from `{command}`, so it is kept as {aside}.")
    written = {name: (command, _digest(data)) for name, data in results.items()}
    for name, mark in (kept or {}).items():
        written[name] = (command, mark) if mark else record.get(name, (command, ""))
    for name, data in results.items():
        folder.write(name, data)
    for name in [name for name in record if record[name][0] == command and name not in written]:
        if is_own(name, folder.read(name)):
            folder.remove(name)
        del record[name]
    folder.write(RECORD, json_bytes(record | written))


def read_record(folder: Folder) -> Record:
    """A missing or damaged record vouches for nothing."""
    with suppress(ValueError, TypeError, AttributeError, PermissionError):
        entries = json.loads(folder.read(RECORD) or b"").items()
        return {
            name: (command, digest)
            for name, (command, digest) in entries
            if _stays_inside(PureWindowsPath(name))
        }
    return {}


def _stays_inside(name: PureWindowsPath) -> bool:
    return bool(name.parts) and not name.anchor and ".." not in name.parts


def _set_aside(folder: Folder, name: str, data: bytes) -> str:
    # The ending is new, so that no reader takes the copy for a table or a video of the folder.
    names = (f"{name}.{number}.bak" for number in count(1))
    free = next(one for one in names if folder.read(one) in (None, data))
    folder.write(free, data)
    return free


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
