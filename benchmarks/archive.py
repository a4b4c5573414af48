"""Throughput on many short files, on one long file and on Ray. Needs ffmpeg and ../shared/data.

python benchmarks/archive.py [--files 1000] [--minutes 30]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from measure import city_720p, ffmpeg, looped, seconds

import roadsight
from roadsight.scoring.ray_engine import private_ray

SHORT_S = 2


def timed(videos: Path, **options: object) -> float:
    options = {"report": False, "device": "cpu", **options}
    with tempfile.TemporaryDirectory() as out:
        return seconds(lambda: roadsight.score(videos, out=out, **options))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--minutes", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A keyframe every 2 s, as in dashcams, so that short files hold the same kind of video.
        unit = folder / "unit.mp4"
        ffmpeg("-i", city_720p(folder), "-b:v", "1900k", "-g", 60, "-sc_threshold", 0, unit)
        short = folder / "short"
        short.mkdir()
        ffmpeg("-i", unit, "-c", "copy", "-f", "segment", "-reset_timestamps", 1, folder / "%d.mp4")
        for number in range(arguments.files):
            shutil.copy(folder / f"{number % 7}.mp4", short / f"{number}.mp4")
        start_up = [timed(short / "0.mp4") for _ in range(2)][1]

        rates = {"one file, 2 min": 120 / timed(looped(unit, 120, folder / "medium.mp4"))}
        long_s = 60 * arguments.minutes
        long = looped(unit, long_s, folder / "long.mp4")
        rates[f"one file, {arguments.minutes} min"] = long_s / (local_s := timed(long))
        best = max(rates.values())
        rates[f"{arguments.files} files of {SHORT_S} s"] = arguments.files * SHORT_S / timed(short)
        with private_ray():
            import ray

            ray.init(log_to_driver=False, logging_level="error")
            ray_start_up = [timed(unit, engine="ray") for _ in range(2)][1] - timed(unit)
            ray_s = timed(long, engine="ray") - ray_start_up
            ray.shutdown()
        rates["the long file on Ray, less start-up"] = long_s / ray_s
        for name, rate in rates.items():
            print(f"{name:38}{rate:6.1f}x real time, {rate / best:4.0%} of the best single file")
        print(f"start-up: {start_up:.1f} s, and {ray_start_up:.1f} s more on Ray")
        print(f"Ray runs at {local_s / ray_s:.0%} of the local engine")


if __name__ == "__main__":
    main()
