"""Scores tables made up for tests. A load of x is at percentile 2x, so 40 and over is high."""

import numpy as np
import pandas as pd
from footage import write_counter

from roadsight.scoring.origin import Origin, run_record
from roadsight.scoring.sources import find_sources
from roadsight.tables.writer import table_bytes

QUANTILES = np.linspace(0, 50, 101)


def drive(video, loads, **columns):
    loads, starts = np.array(loads, float), 2.0 * np.arange(len(loads))
    table = {"video": video, "start_s": starts, "end_s": starts + 2, "load": loads}
    table |= {"percentile": (2 * loads).clip(0, 100)}
    return pd.DataFrame(table | {"status": np.where(np.isnan(loads), "black", "ok")} | columns)


def northwards(windows, latitude=45.0, longitude=9.0):
    """The columns of a drive at 100 m a window."""
    return {"latitude": latitude + 0.0009 * np.arange(windows), "longitude": longitude}


def together(*drives):
    return pd.concat(drives, ignore_index=True)


def save(scores, out, videos=None):
    """Write the table and the record as `score` does, with no model's work."""
    origin = Origin.of(find_sources(videos), {}, out, "starter", "") if videos else Origin()
    out.mkdir(parents=True)
    (out / "run.json").write_bytes(run_record(origin, {}, []))
    (out / "scores.csv").write_bytes(table_bytes(scores))
    return out


def joined_counters(folder, loads, files=2):
    """A drive of 3 s files at 10 fps, in which each frame shows its number in its own file."""
    for number in range(files):
        write_counter(folder / f"{number}.mp4", 30, 10)
    scores = drive("0.mp4", loads)
    names = (scores["start_s"] // 3).map("{:.0f}.mp4".format)
    return scores.assign(file=names, file_start_s=scores["start_s"] % 3)
