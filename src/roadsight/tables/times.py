"""Dates and times as text."""

import numpy as np
import pandas as pd

from roadsight.core.model import Floats


def iso_seconds(cells: pd.Series) -> Floats:
    """Seconds since 1970, or NaN for what is not ISO 8601. With no zone it counts as UTC."""
    moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    # Nanoseconds, pandas' own unit for differences, end in the year 2262.
    plain = moments.dt.tz_convert(None).to_numpy().astype("datetime64[us]")
    return (plain - np.datetime64(0, "us")) / np.timedelta64(1, "s")
