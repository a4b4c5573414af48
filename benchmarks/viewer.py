"""How quickly the viewer opens a large archive, answers a filter and shows a moment.

python benchmarks/viewer.py [--hours 1000] [--keep FOLDER]

The scores are made up. Each three-minute file is a link to one of two real drives.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
from measure import DATA, ROADSIGHT, ffmpeg, looped, seconds
from pages import new_page

from roadsight.scoring.origin import RUN_FILE, Origin, run_record
from roadsight.tables.writer import table_bytes

FILE_S, WINDOWS = 180, 90
FOOTAGE = {
    "720p, a keyframe a second": ("city_720p_b", 30),
    "1080p, the same": ("street_1080p_a", 30),
}
FOOTAGE |= {"1080p, a keyframe every 8 s": ("street_1080p_a", 250)}
TAGS = ["pedestrians", "riders", "close_vehicle", "junction", "night", "motorway"]
FILTERS = [
    "moments?order=highest",
    "moments?order=lowest&motion=any",
    "moments?tag=pedestrians&tag=night&band=high&band=very+high",
    "moments?order=newest&first_day=2024-01-01&last_day=2024-03-01&min_load=20",
    "moments?area=0.52&area=0.35&area=0.526&area=0.37&name=7",
    "map?view=0.52&view=0.35&view=0.53&view=0.37&across=150&down=60",
]


def make_results(folder: Path, hours: float) -> None:
    random, count = np.random.default_rng(0), round(hours * 3600 / FILE_S)
    (folder / "card").mkdir(parents=True)
    sources = []
    for number, (name, keyframes) in enumerate(FOOTAGE.values()):
        short = folder / f"short{number}.mp4"
        ffmpeg(
            "-i", DATA / f"drives/{name}.mp4", "-an", "-preset", "veryfast", "-g", keyframes, short
        )
        sources.append(looped(short, FILE_S, folder / f"long{number}.mp4"))
    names = [f"2024_{number:06}_FRONT.MP4" for number in range(count)]
    for number, name in enumerate(names):
        (folder / "card" / name).symlink_to(sources[number % len(sources)].absolute())
    rows = count * WINDOWS
    starts_s = np.tile(2.0 * np.arange(WINDOWS), count)
    loads = pd.Series(random.normal(size=rows)).ewm(span=8).mean()
    tags = [";".join(np.compress(bits >> np.arange(6) & 1, TAGS)) for bits in range(64)]
    tags = pd.Series(
        np.array(tags)[random.integers(64, size=rows) & random.integers(64, size=rows)]
    )
    walk = random.normal(0, 2e-4, (2, rows)).cumsum(axis=1)
    times = np.datetime64("2024-01-01", "ms") + np.arange(rows) * 2000
    scores = pd.DataFrame({"video": np.repeat(names, WINDOWS), "start_s": starts_s}).assign(
        end_s=starts_s + 2,
        load=(25 + 8.3 * loads / loads.std()).round(3),
        percentile=(100 * loads.rank(pct=True)).round(1),
        status="ok",
        motion=random.choice(["moving", "creeping", "standing"], rows, p=[0.8, 0.1, 0.1]),
        tags=tags,
        why=tags.str.replace(";", ", "),
        latitude=(45 + walk[0]).round(7),
        longitude=(9 + walk[1]).round(7),
        speed_kmh=random.uniform(0, 90, rows).round(1),
        time_utc=np.datetime_as_string(times, timezone="UTC"),
    )
    sizes = {name: (folder / "card" / name).stat().st_size for name in names}
    (folder / RUN_FILE).write_bytes(run_record(Origin(["card"], sizes), {}, []))
    (folder / "scores.csv").write_bytes(table_bytes(scores))


def measure(folder: Path) -> None:
    with new_page() as page:
        began = time.perf_counter()
        command = [*ROADSIGHT, "view", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = server.stdout.readline().split()[-1]
                drives = json.load(urlopen(link + "overview"))["drive_count"]
                print(f"Open, from the command's start: {time.perf_counter() - began:.2f} s")
                for query in FILTERS:
                    taken = [
                        seconds(lambda query=query: urlopen(link + query).read()) for _ in range(3)
                    ]
                    print(f"{taken[0]:.3f} s at first, then {min(taken[1:]):.3f} s: {query}")
                first_pictures(page, link, drives)
                status = Path(f"/proc/{server.pid}/status").read_text()
                print(f"Peak memory: {int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MB")
            finally:
                server.kill()


def first_pictures(page, link: str, drives: int) -> None:
    """From asking for a moment of a drive that was never opened, until its frame is on screen."""
    page.goto(link)
    page.wait_for_load_state("networkidle")
    random = np.random.default_rng(1)
    show = """([drive, row]) => new Promise((done) => {
      const began = performance.now();
      let picture;
      const seconds = () => (performance.now() - began) / 1000;
      poster.onload = () => (picture = seconds());
      video.addEventListener("seeked", () => done([picture ?? seconds(), seconds()]), { once: true });
      location.hash = `${drive}/${row}`;
    })"""  # noqa: E501
    for kind, name in enumerate(FOOTAGE):
        taken = []
        for drive in random.permutation(range(kind, drives, len(FOOTAGE)))[:10].tolist():
            taken.append(
                page.evaluate(show, [drive, drive * WINDOWS + int(random.integers(WINDOWS))])
            )
            page.wait_for_timeout(1500)
        for what, each in zip(("First picture", "Video"), np.transpose(taken), strict=True):
            print(f"{what}, {name}: median {np.median(each):.2f} s, most {max(each):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the archive")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = options.keep or Path(scratch)
        if not (archive / "scores.csv").exists():
            make_results(archive, options.hours)
        measure(archive)
