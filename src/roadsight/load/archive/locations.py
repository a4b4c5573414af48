"""The videos to score, on disk or at an s3:// URL."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from roadsight.arguments import as_list
from roadsight.errors import InputError
from roadsight.recordings.find import distinct_names, find_media, is_listed
from roadsight.remote import S3, absolute, is_remote, open_remote
from roadsight.storage import PathLike, json_digest


@dataclass(frozen=True)
class SourceFile:
    location: str
    name: str
    size: int
    version: str
    """Changes when the file does."""

    def download(self, folder: Path) -> Path:
        copy = folder / f"video{PurePosixPath(self.location).suffix}"
        files, key = open_remote(self.location)
        with files.open_input_stream(key, compression=None) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)
        return copy


def find_sources(paths: PathLike | Iterable[PathLike]) -> list[SourceFile]:
    given = as_list(paths)
    local = [path for path in given if not is_remote(path)]
    found: dict[str, tuple[int, ...]] = {}
    for path in find_media(local) if local or not given else []:
        facts = path.stat() if path.exists() else path.lstat()
        found[absolute(path)] = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    for url in filter(is_remote, given):
        found |= _list_remote(str(url))
    names = distinct_names([Path(location.replace(S3, "/", 1)) for location in found])
    return [
        SourceFile(location, name, facts[0], json_digest([location, facts]))
        for name, (location, facts) in zip(names, found.items(), strict=True)
    ]


def _list_remote(url: str) -> dict[str, tuple[int, ...]]:
    from pyarrow.fs import FileSelector

    files, key = open_remote(url)
    entries = [files.get_file_info(key)]
    if not entries[0].is_file:
        below = files.get_file_info(FileSelector(key, recursive=True, allow_not_found=True))
        entries = [
            entry
            for entry in sorted(below, key=lambda entry: entry.path)
            if entry.is_file and is_listed(PurePosixPath(entry.path).relative_to(key))
        ]
    if not entries:
        raise InputError(f"{url}: there are no videos at this address.")
    return {S3 + entry.path: (entry.size, entry.mtime_ns) for entry in entries}
