"""Writing tables that are safe to open in a spreadsheet."""

import csv
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.core.storage import PathLike, atomic_path, write_bytes

FORMULA_START = r"[=+\-@\t\r]"


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write CSV atomically, or TSV or Parquet if the name says so."""
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        with atomic_path(path) as scratch:
            table.to_parquet(scratch, index=False)
    else:
        write_bytes(path, table_bytes(table, "\t" if suffix == ".tsv" else ","))


def table_bytes(table: pd.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading quote."""
    safe = table.copy()
    for column in safe.select_dtypes(["object", "string", "category"]):
        text = safe[column].astype("string")
        safe[column] = text.str.replace(f"^('*{FORMULA_START})", r"'\1", regex=True)
    for column in safe.select_dtypes(["datetime", "datetimetz"]):
        safe[column] = iso_times(safe[column])
    write = partial(safe.to_csv, index=False, sep=separator, lineterminator="\n")
    written = write()
    # The csv module quotes only the line ending that it writes, but readers split at either.
    return (write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in written else written).encode()


def iso_times(times: pd.Series) -> pd.Series:
    """ISO 8601 to the millisecond, in one spelling for every row."""
    zoned = times.dt.tz is not None
    plain = (times.dt.tz_convert(None) if zoned else times).to_numpy()
    text = np.datetime_as_string(plain, "ms", "UTC" if zoned else "naive")
    return pd.Series(text, times.index, dtype="str").where(times.notna())
