"""The boxes of an MP4 or QuickTime file, and reading a fragmented one past its holes."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

_MOST_BOXES = 1_000_000
_SCAN_BYTES = 4 << 20
_LONG_HEADER = struct.Struct(">I4sQ")


class Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    end: int
    """As declared, which in a file cut short is past its end."""

    def read(self, file: BinaryIO, most: int) -> bytes:
        file.seek(self.body)
        return file.read(min(most, self.end - self.body))


class Fragments(NamedTuple):
    holes: tuple[tuple[int, int], ...] = ()
    """Ranges of bytes that hold no whole fragment. FFmpeg refuses a file that ends in a header."""
    cut_short: bool = False


def boxes(file: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Box]:
    """Yield the boxes in a range, up to the first that makes no sense."""
    end = file.seek(0, io.SEEK_END) if end is None else end
    for _ in range(_MOST_BOXES):
        if start + 8 > end:
            return
        file.seek(start)
        size, kind, long_size = _LONG_HEADER.unpack(file.read(16).ljust(16, b"\0"))
        size, header = (long_size, 16) if size == 1 else (size or end - start, 8)
        if size < header or min(kind) < 0x20:
            return
        yield Box(kind, start, start + header, start + size)
        start += size


def find_boxes(file: BinaryIO, *kinds: bytes, inside: Box | None = None) -> Iterator[Box]:
    """Yield each box at a path such as `b"moov", b"udta"`."""
    size = file.seek(0, io.SEEK_END)
    for box in boxes(file, inside.body, min(inside.end, size)) if inside else boxes(file):
        if box.kind == kinds[0]:
            yield from find_boxes(file, *kinds[1:], inside=box) if kinds[1:] else [box]


def is_mp4(path: Path) -> bool:
    """False also for a file that cannot be opened, which its reader then reports."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(8)[4:] == b"ftyp"
    return False


def fragments(path: Path) -> Fragments:
    """The damage in a fragmented MP4. Any other file has none."""
    facts = path.stat()
    return _fragments(path, facts.st_size, facts.st_mtime_ns)


@lru_cache(maxsize=64)
def _fragments(path: Path, size: int, _modified: int) -> Fragments:
    holes: list[tuple[int, int]] = []
    with path.open("rb") as file:
        if b"moof" not in [box.kind for box in islice(boxes(file), 16)]:
            return Fragments()
        start = 0
        while found := list(boxes(file, start)):
            last = found[-1]
            if last.kind == b"mfra" or (last.end == size and last.kind != b"moof"):
                return Fragments(tuple(holes))
            broken = last.start if last.kind == b"moof" else last.end
            start = _next_fragment(file, last.end) if last.end < size else size
            if _LONG_HEADER.size <= start - broken or last.kind == b"moof":
                holes.append((broken, start))
    return Fragments(tuple(holes), cut_short=True)


def _next_fragment(file: BinaryIO, start: int) -> int:
    """Where the next fragment that states its own time begins, or else the file's end."""
    while file.seek(start) >= 0 and len(block := file.read(_SCAN_BYTES + 256)) > 8:
        at = 3
        while 0 <= (at := block.find(b"moof", at + 1)) < _SCAN_BYTES + 4:
            if block[at + 8 : at + 12] == b"mfhd" and b"tfdt" in block[at : at + 128]:
                return start + at - 4
        start += _SCAN_BYTES
    return file.seek(0, io.SEEK_END)


class BridgedFile(io.FileIO):
    """Shows each hole as padding. FFmpeg would take its zeros for the end of the file."""

    def __init__(self, path: Path, holes: tuple[tuple[int, int], ...]) -> None:
        super().__init__(path)
        self._headers = {start: _LONG_HEADER.pack(1, b"free", end - start) for start, end in holes}

    def read(self, size: Any = -1) -> bytes:
        first = self.tell()
        data = bytearray(super().read(size))
        for start, header in self._headers.items():
            for at in range(max(start, first), min(start + len(header), first + len(data))):
                data[at - first] = header[at - start]
        return bytes(data)
