"""Reading a user's text file, within the limit on its size."""

from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike, why_no_file

MAX_BYTES = 256 * 2**20


def read_text(path: PathLike) -> str:
    """Read a text file saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    check_size(Path(path))
    data = Path(path).read_bytes()
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def check_size(path: Path, unpacked_bytes: int = 0) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {why_no_file(path)}")
    if max(path.stat().st_size, unpacked_bytes) > MAX_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_BYTES >> 20} MB.")
