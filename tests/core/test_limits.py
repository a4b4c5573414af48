"""Input past a stated limit is refused without being read into memory."""

import resource
import struct
import sys
import zipfile
import zlib
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest

from roadsight import RoadsightError
from roadsight.cli import main
from roadsight.core.errors import is_out_of_memory
from roadsight.recordings.writer import encode_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")


def cap_memory(kind=resource.RLIMIT_DATA, megabytes=1500):
    resource.setrlimit(kind, (megabytes << 20, megabytes << 20))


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


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_cap_too_low_for_the_libraries_is_one_line(tmp_path, run_cli, kind):
    (tmp_path / "votes.csv").write_text("winner,loser\na,b\n")
    command = "rate", tmp_path / "votes.csv", "-o", tmp_path / "ratings.csv"
    refused = run_cli(*command, preexec_fn=lambda: cap_memory(kind, 400))
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1
    assert "capped at 400 MB" in refused.stderr
    assert run_cli(*command, preexec_fn=lambda: cap_memory(kind, 1000)).returncode == 0


def reworded(cause):
    error = ImportError("The install seems to be broken.")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        RuntimeError("can't start new thread"),
        Exception("Status: std::bad_alloc"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
        reworded(ImportError("failed to map segment from shared object")),
    ],
)
def test_running_out_of_memory_is_one_line(monkeypatch, error):
    monkeypatch.setattr(main, "app", Mock(side_effect=error))
    for whole_process in ("signal", "warnings", "gc", "atexit"):
        monkeypatch.setattr(main, whole_process, MagicMock())
    with pytest.raises(SystemExit, match=r"^error: the machine ran out of memory\.$"):
        main.main()


def test_other_failures_are_not_blamed_on_memory():
    assert not is_out_of_memory(KeyError("allocated_driver"))
    with pytest.raises(RoadsightError, match="could not be encoded"):
        encode_video([np.zeros((2, 20_000, 3), np.uint8)], frame_rate=1)
