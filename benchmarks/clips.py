"""Time location matching on twelve hours of track, beside comparing all pairs of clips.

Run: python benchmarks/clips.py [FOLDER of DR(eye)VE logs]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from roadsight.curation.candidates import Candidates
from roadsight.curation.locations import MATCH_M
from roadsight.curation.selection import select_clips
from roadsight.gps.files import read_log
from roadsight.gps.repair import repair
from roadsight.gps.track import Track, earth_points

RANDOM = np.random.default_rng(0)
DREYEVE_FRAME_RATE = 25


def paper_sized_tracks() -> dict[str, Track]:
    """Two routes, each driven five times for 72 minutes at changing speeds."""
    seconds = np.arange(72 * 60.0)
    tracks = {}
    for route in range(2):
        path = np.cumsum(np.exp(1j * np.cumsum(RANDOM.normal(0, 0.02, 80_000))))
        for run in range(5):
            speed = 8 + 4 * np.sin(seconds / RANDOM.uniform(10, 30))
            place = path[np.cumsum(speed).astype(int)] + RANDOM.normal(0, 2)
            north, east = 50.8 + route / 20 + place.real / 111e3, 4.3 + place.imag / 70e3
            tracks[f"{route}-{run}"] = Track(seconds, north, east, speed)
    return tracks


def dreyeve_tracks(folder: Path) -> dict[str, Track]:
    tracks = {path.stem: repair(read_log(path)) for path in sorted(folder.glob("*.csv"))}
    return {
        name: Track(t.times_s / DREYEVE_FRAME_RATE, t.latitude, t.longitude, t.speed_mps)
        for name, t in tracks.items()
    }


def random_sequences(tracks: dict[str, Track]) -> pd.DataFrame:
    """Sequences of 2 to 18 s, as in the paper, where the car is above 5 mph."""
    rows = []
    for name, track in tracks.items():
        start = 0.0
        while (end := start + RANDOM.integers(2, 19)) < track.times_s[-1]:
            if (track.at(np.arange(start, end)).speed_mps > 2.24).all():
                rows.append((name, start, end, *RANDOM.integers(0, 4, 2)))
            start = end
    columns = ["video", "start_s", "end_s", "pedestrian_density", "vehicle_density"]
    return pd.DataFrame(rows, columns=columns)


def all_pairs_s(candidates: Candidates, tracks: dict[str, Track]) -> float:
    """Time only the first step, finding close middles, without an index. A tenth is run."""
    videos = candidates.column("video")
    fixes = (track.at(candidates.start_s[videos == name] + 1) for name, track in tracks.items())
    middles = np.concatenate([earth_points(*found[:2]) for found in fixes])
    anchors = middles[candidates.step % 4 == 0][::10]
    began = time.perf_counter()
    for start in range(0, len(anchors), 64):
        np.nonzero(cdist(anchors[start : start + 64], middles, "sqeuclidean") <= MATCH_M**2)
    return 10 * (time.perf_counter() - began)


def measure(title: str, tracks: dict[str, Track]) -> None:
    sequences = random_sequences(tracks)
    began = time.perf_counter()
    candidates = Candidates(sequences)
    clips = select_clips(candidates, tracks, strategy="location", count=None, seed=0)
    ours, plain = time.perf_counter() - began, all_pairs_s(candidates, tracks)
    hours = sum(track.times_s[-1] for track in tracks.values()) / 3600
    print(
        f"{title}: {hours:.1f} h, {len(clips)} clips in {clips['location_group'].nunique()} "
        f"groups, {ours:.1f} s; all pairs {plain:.1f} s ({plain / ours:.1f}x)"
    )


if __name__ == "__main__":
    measure("Simulated", paper_sized_tracks())
    if len(sys.argv) > 1:
        measure("DR(eye)VE", dreyeve_tracks(Path(sys.argv[1])))
