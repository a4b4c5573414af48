"""Every command, API call and page, on a small synthetic input and on ten times as much.

python benchmarks/everything.py [NAME...] [--baselines]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import ROADSIGHT, ffmpeg, looped, run
from playwright.sync_api import sync_playwright

import roadsight
from roadsight.recordings.world.street import StreetDrive
from roadsight.recordings.writer import write_video

WITH_BASELINES = ["scoring", "occlusion", "ratings", "svr", "driver", "interpolation"]


def jobs(n: int) -> dict[str, tuple[str, object]]:
    """Each command line, and the same work as a call. `n` is 1 or 10."""
    r, out = roadsight, {"out": "api"}
    return {
        "score": ("score drive.mp4 -o out", lambda: r.score("drive.mp4", **out)),
        "explain": (
            "explain drive.mp4 --at 18 -o out",
            lambda: r.explain("drive.mp4", at_s=18, **out),
        ),
        "watch": ("watch short.mp4", lambda: list(r.watch("short.mp4"))),
        "clips": ("clips short.mp4 -o out", lambda: r.clips("short.mp4", **out)),
        "study create": ("study create out clips", lambda: r.Study.create("api", "clips")),
        "rate": (
            "rate votes.csv -o out/r.csv --report out/report.html",
            lambda: r.rate("votes.csv", out="api/r.csv", report="api/report.html"),
        ),
        "features": ("features clips -o out/f.csv", lambda: r.extract_features("clips")),
        "train": ("train clips mu.csv -o out/model", lambda: r.train("clips", "mu.csv")),
        "evaluate": (
            "evaluate starter clips mu.csv -o out",
            lambda: r.evaluate("starter", "clips", "mu.csv", **out),
        ),
        "compare": ("compare clips mu.csv -o out", lambda: r.compare("clips", "mu.csv", **out)),
        "simulate": (
            f"simulate -o out --minutes {0.2 * n}",
            lambda: r.simulate(minutes=0.2 * n, **out),
        ),
        "driver train": (
            "driver train tub -o out/model --epochs 1",
            lambda: r.train_driver("tub", epochs=1),
        ),
        "driver evaluate": (
            "driver evaluate demo tub -o out",
            lambda: r.evaluate_driver("demo", "tub", **out),
        ),
        "driver predict": (
            "driver predict demo tub -o out/p.csv",
            lambda: r.predict_driver("demo", "tub"),
        ),
        "probe": (
            f"probe demo -o out --windows {8 * n}",
            lambda: r.probe("demo", windows=8 * n, **out),
        ),
    }


def make_inputs(street: Path, n: int) -> None:
    random = np.random.default_rng(n)
    looped(looped(street, 24 * n, Path("drive.mp4")), 6 * n, Path("short.mp4"))
    Path("clips").mkdir()
    for number in range(12 * n):
        start_s = number / (12 * n) * 22
        ffmpeg("-ss", start_s, "-i", street, "-t", 2, "-preset", "ultrafast", f"clips/{number}.mp4")
    pd.DataFrame({"item": range(12 * n), "mu": np.linspace(5, 45, 12 * n)}).to_csv("mu.csv")
    pairs = random.choice(900 * n, (2, 30_000 * n))
    pairs[1] = (pairs[0] + 1 + pairs[1] % (900 * n - 1)) % (900 * n)
    upset = np.subtract(*pairs) < random.normal(0, 300 * n, pairs.shape[1])
    winner, loser = np.where(upset, pairs[::-1], pairs)
    raters = random.choice(40 * n, len(winner))
    pd.DataFrame({"winner": winner, "loser": loser, "rater": raters}).to_csv("votes.csv")
    roadsight.simulate(out="tub", minutes=0.2 * n, seed=7)


def forget() -> None:
    cached = [
        path for path in Path(os.environ["ROADSIGHT_CACHE"]).iterdir() if path.name != "graphs"
    ]
    for path in (Path("out"), Path("api"), *cached):
        shutil.rmtree(path, ignore_errors=True)


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def page_seconds(path: Path) -> float:
    if not path.exists():
        return np.nan
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        return seconds(lambda: page.goto(path.absolute().as_uri()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="commands to time; by default all")
    parser.add_argument("--baselines", action="store_true")
    arguments = parser.parse_args()
    here, rows = Path(__file__).absolute().parent, {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROADSIGHT_CACHE"] = f"{scratch}/cache"
        street, drive = Path(scratch, "street.mp4"), StreetDrive(seed=5)
        write_video(street, drive.read(np.arange(360) / 15)[:, 0], frame_rate=15)
        roadsight.score(street)
        for n in (1, 10):
            os.chdir(tempfile.mkdtemp(dir=scratch))
            make_inputs(street, n)
            for name, (line, call) in jobs(n).items():
                if name in (arguments.names or [name]):
                    forget()
                    row = rows.setdefault(name, {})
                    row[f"s x{n}"], row[f"MB x{n}"] = run(*ROADSIGHT, *line.split())
                    row[f"page s x{n}"] = page_seconds(Path("out/report.html"))
                    if n == 1:
                        forget()
                        row["call s x1"] = seconds(call)
        os.chdir(here)
    table = pd.DataFrame(rows).T
    table["growth"] = table["s x10"] / table["s x1"]
    print(table.round(1).to_string(na_rep=""))
    for script in WITH_BASELINES * arguments.baselines:
        subprocess.run([sys.executable, here / f"{script}.py"], check=True)


if __name__ == "__main__":
    main()
