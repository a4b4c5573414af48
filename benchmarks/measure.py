"""What the benchmarks share: timing a whole process, and making long footage from short."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[2] / "shared" / "data"
ROADSIGHT = [sys.executable, "-m", "roadsight"]
BASELINES = [sys.executable, Path(__file__).absolute().with_name("baselines.py")]
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(*command: object) -> Cost:
    """Wall time and peak memory of a process, from its start to its exit."""
    # A child's peak memory starts from its parent's, so a small process has to launch it.
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    seconds, kilobytes = subprocess.check_output(launcher, text=True).split()
    return Cost(float(seconds), int(kilobytes) / 1024)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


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
