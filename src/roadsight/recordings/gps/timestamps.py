"""A GPS table's times, in the spellings that loggers and spreadsheets give them."""

from contextlib import suppress
from datetime import UTC
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser

from roadsight.model import Floats
from roadsight.recordings.gps.track import DAY_S, Clock
from roadsight.tables.table import Table

_SPREADSHEET_DAYS_TO_1970 = 25_569
_DATE_AND_TIME = r"(?i)^(.*?)[\s,T_]*(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)\s*([ap]m)?"
_DATE_ORDERS = ({"dayfirst": True}, {"dayfirst": False}, {"yearfirst": True})


class Times(NamedTuple):
    seconds: Floats
    clock: Clock
    other_dates_s: tuple[float, ...] = ()


def read_times(table: Table, column: str) -> Times:
    text = table.text(column)
    if column == "frame":
        return Times(table.numbers(column), "frames")
    if not text.str.contains(":").any():
        return _counted(table.numbers(column) / (1000 if column == "time_ms" else 1))
    if column == "time" and table.has("date") and text.str.match(r"\d\d?:").all():
        text = table.text("date") + " " + text
    if text.str.match(r"\d{4}[-/]\d\d[-/]\d\d").all():
        moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        if moments.notna().all():
            return Times((moments - pd.Timestamp(0, tz=UTC)).dt.total_seconds().to_numpy(), "epoch")

    dates, hours, minutes, seconds, half = (
        part for _, part in text.str.extract(_DATE_AND_TIME).items()
    )
    table.refuse(hours.isna(), column, "is not a time with hours, minutes and seconds")
    hours = hours.astype(float)
    hours = hours.where(half.isna(), hours % 12 + 12 * (half.str.lower() == "pm"))
    of_day = hours * 3600 + minutes.astype(float) * 60 + seconds.str.replace(",", ".").astype(float)
    day, written = dates.factorize()
    if readings := _midnights(written):
        shifts_s = {other[0] - readings[0][0] for other in readings[1:]} - {0}
        return Times(readings[0][day] + of_day.to_numpy(), "epoch", tuple(shifts_s))
    if len(written) > 2:
        table.refuse(
            dates.notna(), column, "has a date that cannot be read; write it as 2024-03-09"
        )
    return Times(np.unwrap(of_day.to_numpy(), period=DAY_S), "time of day")


def _counted(times: Floats) -> Times:
    while np.median(times) > 1e11:  # milliseconds, or finer, since 1970
        times = times / 1000
    # No receiver logs a thousand fixes a second, so such steps are days.
    if 30_000 < times.min() < times.max() < 80_000 and np.median(np.diff(np.unique(times))) < 9e-4:
        times = ((times - _SPREADSHEET_DAYS_TO_1970) * DAY_S).round(3)
    return Times(times, "epoch" if np.median(times) > 1e8 else "video")


def _midnights(dates: pd.Index) -> list[Floats]:
    """Each way to read the dates that keeps them closest together, as a drive's are."""
    readings = []
    for order in _DATE_ORDERS if dates.str.contains(r"\d.*\D.*\d|\d{6}").all() else ():
        with suppress(ValueError, OverflowError):
            days = (parser.parse(date, ignoretz=True, **order) for date in dates)
            readings.append(np.array([day.replace(tzinfo=UTC).timestamp() for day in days]))
    return [days for days in readings if np.ptp(days) == min(map(np.ptp, readings))]
