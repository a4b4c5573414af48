"""What the benchmarks share: timing a whole process, and making long footage from short."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[2] / "shared" / "data"
ROADSIGHT = [sys.executable, "-m", "roadsight"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(*command: object) -> Cost:
    """Wall time and peak memory of a process, from its start to its exit."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def ffmpeg(*arguments: object) -> None:
    run("ffmpeg", "-nostdin", "-y", "-v", "error", *arguments)


def looped(source: Path, seconds: float, target: Path) -> Path:
    ffmpeg("-stream_loop", -1, "-i", source, "-t", seconds, "-an", "-c", "copy", target)
    return target


def city_720p(folder: Path) -> Path:
    """A 720p drive at its own bit rate, less its black opening, which would cost nothing."""
    target = folder / "city.mp4"
    ffmpeg("-ss", 2, "-i", DATA / "drives/city_720p_b.mp4", "-an", "-b:v", "1900k", target)
    return target


def make_c3d_weights(path: Path) -> Path:
    """Random weights take as long to run as real ones."""
    import torch

    from roadsight.features.c3d_network import build_c3d

    torch.manual_seed(0)
    torch.save(build_c3d().state_dict(), path)
    return path
