"""Writing tables that are safe to open in a spreadsheet."""

from pathlib import Path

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
    return safe.to_csv(index=False, sep=separator, lineterminator="\n").encode()
