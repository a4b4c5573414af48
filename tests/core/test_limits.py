"""Input past a stated limit is refused without being read into memory."""

import resource
import struct
import sys
import zipfile
import zlib
from unittest.mock import Mock

import pytest

from roadsight.cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))


def huge_table(path):
    with path.open("wb") as file:
        file.truncate(4 << 30)


def huge_workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(260):
            member.write(bytes(1 << 20))


def huge_picture(path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", 16_000, 16_000, 16, 6, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(1000)), b"IEND"]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


@pytest.mark.parametrize(
    ("command", "name", "make"),
    [
        ("rate", "a.csv", huge_table),
        ("rate", "a.xlsx", huge_workbook),
        ("score", "a.png", huge_picture),
    ],
)
def test_refusal_under_a_memory_cap(tmp_path, run_cli, monkeypatch, command, name, make):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # each thread reserves memory of its own
    make(tmp_path / name)
    result = run_cli(command, tmp_path / name, "-o", tmp_path / "out", preexec_fn=cap_memory)
    assert result.returncode == 1
    assert name in result.stderr and "limit" in result.stderr


@pytest.mark.parametrize(
    "error",
    [MemoryError(), RuntimeError("can't start new thread"), Exception("Status: std::bad_alloc")],
)
def test_running_out_of_memory_is_one_line(monkeypatch, error):
    monkeypatch.setattr(main, "app", Mock(side_effect=error))
    monkeypatch.setattr(main, "signal", Mock())
    monkeypatch.setattr(main, "warnings", Mock())
    with pytest.raises(SystemExit, match=r"^error: the machine ran out of memory\.$"):
        main.main()
