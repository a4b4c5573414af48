"""Filling a new study folder whole or not at all, even if the process is killed."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.study.database import DATABASE_FILE
from roadsight.study.results import CLIPS_FOLDER
from roadsight.study.settings import SETTINGS_FILE

_SCRATCH = re.compile(r"\.[0-9a-f]{12}\.(partial|moving)")
_CONTENTS = (CLIPS_FOLDER, SETTINGS_FILE, DATABASE_FILE)
"""The database moves last, since it is what makes a folder a study."""


@contextmanager
def new_folder(folder: Path, purpose: str) -> Iterator[Path]:
    """Yield a hidden folder, whose contents become `folder`'s if the block finishes."""
    if folder.is_dir():
        for scratch in [path for path in folder.iterdir() if _SCRATCH.fullmatch(path.name)]:
            _discard(scratch)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: {purpose} needs a new or empty folder.")
    made_folder = not folder.exists()
    scratch = folder.absolute() / f".{secrets.token_hex(6)}.partial"
    try:
        (scratch / CLIPS_FOLDER).mkdir(parents=True)
        yield scratch
        scratch = scratch.rename(scratch.with_suffix(".moving"))
        for name in _CONTENTS:
            (scratch / name).rename(folder / name)
    finally:
        if scratch.exists():
            _discard(scratch)
        if made_folder and folder.exists() and not any(folder.iterdir()):
            folder.rmdir()


def _discard(scratch: Path) -> None:
    """Remove a scratch folder, and what it had moved out if it stopped before the database."""
    if scratch.suffix == ".moving" and (scratch / DATABASE_FILE).exists():
        for name in _CONTENTS:
            if not (scratch / name).exists() and (scratch.parent / name).exists():
                (scratch.parent / name).rename(scratch / name)
        scratch = scratch.rename(scratch.with_suffix(".partial"))
    shutil.rmtree(scratch)
