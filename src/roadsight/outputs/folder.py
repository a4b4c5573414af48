"""A folder for results, on disk or at an s3:// URL."""

from dataclasses import dataclass
from pathlib import Path

from roadsight.remote import is_remote, open_remote
from roadsight.storage import write_bytes


@dataclass(frozen=True)
class Folder:
    """Each file appears whole or not at all."""

    location: str

    def read(self, name: str) -> bytes | None:
        try:
            if not is_remote(self.location):
                return Path(self.location, name).read_bytes()
            files, key = open_remote(self.location)
            with files.open_input_stream(f"{key}/{name}") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        if not is_remote(self.location):
            return write_bytes(Path(self.location, name), data)
        files, key = open_remote(self.location)
        with files.open_output_stream(f"{key}/{name}") as file:
            file.write(data)
        return None

    def remove(self, name: str) -> None:
        if not is_remote(self.location):
            Path(self.location, name).unlink(missing_ok=True)
        elif self.read(name) is not None:
            files, key = open_remote(self.location)
            files.delete_file(f"{key}/{name}")
