"""A folder for results, on disk or at an s3:// URL."""

from contextlib import suppress

from roadsight.core.file_systems import absolute, file_system
from roadsight.core.storage import PathLike


class Folder:
    def __init__(self, location: PathLike) -> None:
        self.location = absolute(location)

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return file_system(self.location).read(f"{self.location}/{name}")
        return None

    def write(self, name: str, data: bytes) -> None:
        file_system(self.location).write(f"{self.location}/{name}", data)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            file_system(self.location).remove(f"{self.location}/{name}")
