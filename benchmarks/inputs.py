"""Synthetic inputs for every command: small, of the usual size, and ten times the usual size."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from measure import ffmpeg, looped

import roadsight
from roadsight.ratings.simulation import (
    PAPER_ITEMS,
    PAPER_JUDGEMENTS,
    PAPER_RATERS,
    make_crowd,
    simulate_judgements,
)
from roadsight.recordings.writer import write_video
from roadsight.simulator.street import StreetDrive
from roadsight.study.database import Database, create_database
from roadsight.study.settings import write_default_settings


class Size(NamedTuple):
    drive_s: int
    live_s: int
    route_s: int
    files: int
    clips: int
    rated: int
    items: int
    votes: int
    raters: int
    tub_s: int
    windows: int


USUAL = Size(180, 20, 60, 30, 50, 377, PAPER_ITEMS, PAPER_JUDGEMENTS, PAPER_RATERS, 120, 60)
SIZES = {
    "small": Size(6, 6, 6, 3, 12, 20, 50, 1000, 5, 12, 8),
    "usual": USUAL,
    "large": Size(*(10 * amount for amount in USUAL)),
}


def make_street(path: Path) -> None:
    """24 s of 720p at 30 fps, with a dashcam's grain and bit rate."""
    rendered = path.with_name("rendered.mp4")
    write_video(rendered, StreetDrive(seed=5).read(np.arange(720) / 30).pixels[:, 0], frame_rate=30)
    grain = "scale=1280:720,noise=alls=4:allf=t"
    ffmpeg("-i", rendered, "-vf", grain, "-b:v", "2M", "-g", 60, "-preset", "veryfast", path)


def make_inputs(folder: Path, street: Path, size: Size) -> None:
    folder.mkdir(parents=True)
    for name, seconds in {
        "drive": size.drive_s,
        "live": size.live_s,
        "route": size.route_s,
    }.items():
        looped(street, seconds, folder / f"{name}.mp4")
    roadsight.score(folder / "drive.mp4", out=folder / "scored", report=False)
    _make_clips(folder, street.with_name("rendered.mp4"), size.clips)
    _make_fleet(folder, folder / "clips/0.mp4", size.files)
    _make_rated_stills(folder / "rated", size.rated)
    crowd = make_crowd(1, items=size.items, raters=size.raters)
    votes = simulate_judgements(crowd, size.votes)
    votes.to_csv(folder / "votes.csv", index=False)
    make_study(folder / "study", votes, folder / "clips/0.mp4")
    roadsight.simulate(out=folder / "tub", minutes=size.tub_s / 60, seed=7)


def make_study(folder: Path, votes: pd.DataFrame, clip: Path) -> None:
    """A study that has had these votes. Clips are named by number, and all show `clip`."""
    (folder / "clips").mkdir(parents=True)
    shutil.copy(clip, folder / "clips/clip.mp4")
    write_default_settings(folder, pairing="active", pairs_per_rater=1000)
    create_database(folder)
    rows = votes.astype(int).to_numpy()
    with Database(folder) as database, database.transaction():
        for number in range(rows[:, :2].max() + 1):
            insert = "INSERT INTO clips VALUES (?, ?, 'clip.mp4', ?, '')"
            database.rows(insert, number, number, number)
        database.rows("INSERT INTO consents (id, consent) VALUES (1, '')")
        for rater in range(1, rows[:, 2].max().item() + 2):
            insert = "INSERT INTO raters VALUES (?, ?, ?, 0, '', '', 1, 1, 0, 0, 1000, 0, 0)"
            database.rows(insert, rater, rater, rater)
        for offer, (winner, loser, rater) in enumerate(rows.tolist()):
            insert = "INSERT INTO offers VALUES (?, ?, ?, 'main', ?, ?, NULL, 'active', 0)"
            database.rows(insert, offer, rater + 1, offer, winner, loser)
            database.rows("INSERT INTO votes VALUES (NULL, ?, 'left', 3, 0)", offer)


def _make_clips(folder: Path, source: Path, count: int) -> None:
    (folder / "clips").mkdir()
    for number, start_s in enumerate(np.linspace(0, 21.9, count)):
        cut = "-ss", start_s, "-i", source, "-t", 2, "-metadata", f"title={number}"
        ffmpeg(*cut, "-preset", "ultrafast", folder / f"clips/{number}.mp4")
    ratings = pd.DataFrame({"item": range(count), "mu": np.linspace(5, 45, count)})
    ratings.to_csv(folder / "mu.csv", index=False)


def _make_fleet(folder: Path, clip: Path, count: int) -> None:
    """A short file every two minutes, and one GPS log that covers them all."""
    (folder / "fleet").mkdir()
    start = datetime(2024, 3, 9, 6, tzinfo=UTC)
    for number in range(count):
        moment = start + timedelta(minutes=2 * number + 1)
        shutil.copy(clip, folder / f"fleet/{moment:%Y%m%d_%H%M%S}.mp4")
    seconds = np.arange(120 * count)
    turn = seconds / 100
    log = {"lat": 50 + 0.01 * np.sin(turn), "lon": 4 + 0.015 * np.cos(turn)}
    pd.DataFrame({"timestamp": start.timestamp() + seconds, **log}).to_csv(folder / "day.csv")


def _make_rated_stills(folder: Path, count: int) -> None:
    """Stills from drives of about fifty each, rated by how far into town they are."""
    folder.mkdir()
    random, rows = np.random.default_rng(count), []
    drives = np.array_split(np.arange(count), max(5, count // 50))
    for seed, numbers in enumerate(drives):
        times_s = np.sort(random.uniform(0, 24, len(numbers)))
        frames = StreetDrive(100 + seed).frames_at(times_s, (180, 320))
        for number, frame in zip(numbers, frames, strict=True):
            cv2.imwrite(str(folder / f"{number}.jpg"), frame.pixels[0, ..., ::-1])
            rows.append((number, seed, 13 + frame.time_s + random.normal(0, 3)))
    table = pd.DataFrame(rows, columns=["clip", "drive", "mu"])
    table.to_csv(folder / "clips.csv", index=False)
