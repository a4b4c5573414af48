"""What looking for GPS inside a video costs, beside scoring it. Needs ../shared/data.

python benchmarks/gps.py [--seconds 60]
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measure import city_720p, looped

import roadsight
from roadsight.gps.embedded.read import read_embedded

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import dashcams

MAKES = ("novatek", "novatek_ts", "blackvue", "camm", "gopro", "thinkware", "tesla")


def processor_s(work: Callable[[], object]) -> float:
    """Counts programs that it starts too."""
    began = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=60)
    seconds = parser.parse_args().seconds
    track = dashcams.fixes(np.arange(seconds + 1))
    with tempfile.TemporaryDirectory() as scratch:
        city = city_720p(Path(scratch))
        plain, model = looped(city, seconds, Path(scratch, "plain.mp4")), roadsight.LoadModel.load()
        roadsight.score(city, model=model)  # loads the network
        scoring_s = processor_s(partial(roadsight.score, plain, model=model))
        print(f"scoring {seconds} s of 720p: {scoring_s:.2f} s of processor time")
        for make in ("no GPS", *MAKES, "unindexed_novatek"):
            video = Path(shutil.copy(plain, Path(scratch, f"{make}.mp4")))
            video = getattr(dashcams, make)(video, track) if make != "no GPS" else video
            found = "found" if read_embedded(video) else "none"
            looking_s = sum(processor_s(partial(read_embedded, video)) for _ in range(10)) / 10
            print(f"{make:18} {found:6} {1000 * looking_s:5.0f} ms {looking_s / scoring_s:6.1%}")


if __name__ == "__main__":
    main()
