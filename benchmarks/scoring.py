"""`roadsight score` beside its baselines, as whole processes. Needs ffmpeg and ../shared/data.

python benchmarks/scoring.py [--skip-paper] [--hour]
"""

import argparse
import tempfile
from pathlib import Path

from measure import BASELINES, DATA, ROADSIGHT, Cost, city_720p, ffmpeg, looped, run

SECONDS = 120


def score(video: Path, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return run(*ROADSIGHT, "score", video, "-o", out, "--device", "cpu", *options)


def show(name: str, cost: Cost, ours: Cost | None = None) -> None:
    ratio = f"  ours is {cost.seconds / ours.seconds:.2f}x as fast" if ours else ""
    print(f"{name:46}{cost.seconds:8.2f} s{cost.megabytes:7.0f} MB{ratio}", flush=True)


def beside_ffmpeg(name: str, video: Path) -> Cost:
    """The best of three runs each."""
    show(name, ours := min(score(video, "--no-report") for _ in range(3)))
    show("  with the report", min(score(video) for _ in range(3)))
    decode = "ffmpeg", "-nostdin", "-v", "error", "-i", video, "-f", "null", "-"
    show("  ffmpeg, decoding only", min(run(*decode) for _ in range(3)), ours)
    return ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--skip-paper", action="store_true", help="leave out the slowest baseline")
    parser.add_argument("--hour", action="store_true", help="also score an hour, for its memory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        city, street = city_720p(folder), DATA / "drives/street_1080p_a.mp4"
        first = looped(city, 2, folder / "first.mp4")
        score(first, "--no-report")
        show("--help", run(*ROADSIGHT, "--help"))
        show("warm start to first score", score(first, "--no-report"))

        video = looped(city, SECONDS, folder / "720.mp4")
        ours = beside_ffmpeg("720p, 2 min", video)
        show("  the same model in a PyTorch loop", run(*BASELINES, "plain", video), ours)
        if not arguments.skip_paper:
            show("  the paper's pipeline", run(*BASELINES, "paper", video), ours)

        dashcam = folder / "dashcam.mp4"
        ffmpeg("-i", street, "-an", "-b:v", "12M", "-g", 30, "-bf", 0, "-preset", "fast", dashcam)
        for name, source in {"3.6 Mbit/s": street, "12 Mbit/s, no B-frames": dashcam}.items():
            beside_ffmpeg(f"1080p, 2 min, {name}", looped(source, SECONDS, folder / "1080.mp4"))

        if arguments.hour:
            show("720p, 10 min", score(looped(city, 600, video), "--no-report"))
            for minutes in (1, 10, 60):
                show(
                    f"720p, {minutes} min, with the report",
                    score(looped(city, 60 * minutes, video)),
                )


if __name__ == "__main__":
    main()
