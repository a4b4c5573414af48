"""What the report adds to scoring two minutes of footage, as whole processes.

python benchmarks/report.py [--seconds 120] [--runs 3]
"""

import argparse
import tempfile
from pathlib import Path

from measure import DATA, ROADSIGHT, city_720p, looped, run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = {"720p": city_720p(folder), "1080p": DATA / "drives/street_1080p_a.mp4"}
        for name, source in sources.items():
            video = looped(source, options.seconds, folder / f"{name}.mp4")
            without, with_it = (
                min(
                    run(*ROADSIGHT, "score", video, flag, "-o", folder / f"{name}{flag}{n}").seconds
                    for n in range(options.runs)
                )
                for flag in ("--no-report", "--report")
            )
            print(f"{name}: {without:.1f} s, with it {with_it:.1f} s: +{with_it / without - 1:.0%}")
