"""Latency and memory of `roadsight watch`, replaying 720p at 30 fps. Needs ../shared/data.

python benchmarks/live.py [--seconds 40]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import psutil
from measure import city_720p, looped

import roadsight


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=40)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch:
        city = city_720p(Path(scratch))
        events = roadsight.watch(looped(city, seconds, Path(scratch, "a.mp4")), realtime=True)
        scores = [event for event in events if event["event"] == "score"]
        middle, late = np.percentile([event["latency_ms"] for event in scores], [50, 95])
        print(f"{len(scores)} scores, {scores[-1]['dropped']} dropped")
        print(f"latency: median {middle:.0f} ms, 95% within {late:.0f} ms")

        events = roadsight.watch(looped(city, 5 * seconds, Path(scratch, "b.mp4")))
        memory = [psutil.Process().memory_info().rss / 2**20 for _ in events]
        print(f"memory over {len(memory)} events: {memory[20]:.0f} MB, then {memory[-1]:.0f} MB")


if __name__ == "__main__":
    main()
