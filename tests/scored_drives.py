"""Scores tables made up for tests. A load of x is at percentile 2x, so 40 and over is high."""

import numpy as np
import pandas as pd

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
