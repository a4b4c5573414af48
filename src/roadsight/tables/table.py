"""A table's cells as text, and their checked reading as names or numbers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from roadsight.core.errors import InputError, name_some


@dataclass(frozen=True)
class Table:
    """A table's cells as trimmed text, indexed by their line in the file."""

    path: Path
    cells: pd.DataFrame
    layout: tuple[str, ...]
    """Which of the accepted sets of columns the file has."""

    def __len__(self) -> int:
        return len(self.cells)

    def has(self, column: str) -> bool:
        return column_key(column) in self.cells

    def text(self, column: str, *, allow_empty: bool = False) -> pd.Series:
        if not self.has(column):
            raise InputError(
                f"{self.path}: there is no column {column!r}; found {name_some(self.cells, 12)}."
            )
        values = self.cells[column_key(column)]
        if not allow_empty:
            self.refuse(values == "", column, "is empty")
        return values

    def numbers(
        self, column: str, *, allow_empty: bool = False, lenient: bool = False
    ) -> np.ndarray:
        """Parse a column written with a decimal point or a decimal comma.

        Empty cells are NaN, and if `lenient`, so is any other cell that is no number.
        """
        values = self.text(column, allow_empty=True)
        with suppress(pa.ArrowInvalid):
            if np.isfinite(plain := pa.array(values).cast(pa.float64()).to_numpy()).all():
                return plain.copy()
        values = self.text(column, allow_empty=allow_empty or lenient).str.replace("\u2212", "-")
        if lenient:
            values = values.where(values.str.fullmatch(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?"), "")
        values = blank_if_missing(values) if allow_empty else values
        with_comma = values.str.contains(",", regex=False)
        if with_comma.any():
            grouped = values.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")
            if grouped[with_comma].all() or values.str.contains(".", regex=False).any():
                why = "may hold a decimal comma or a thousands separator; save plain numbers"
                self.refuse(with_comma, column, why)
            values = values.str.replace(",", ".")
        parsed = pd.to_numeric(values, errors="coerce").to_numpy(float)
        if lenient:
            return np.where(np.isfinite(parsed), parsed, np.nan)
        self.refuse(~np.isfinite(parsed) & (values != ""), column, "is not a number")
        return parsed

    def refuse(self, faulty: "pd.Series | np.ndarray", column: str, why: str) -> None:
        """Raise an error that names the first faulty row, if there is one."""
        rows = self.cells[column_key(column)][np.asarray(faulty, bool)]
        if len(rows):
            value = f" {rows.iloc[0][:60]!r}" if rows.iloc[0] else ""
            more = f" ({len(rows) - 1} more rows too)" if len(rows) > 1 else ""
            raise InputError(f"{self.path}, line {rows.index[0]}: {column}{value} {why}{more}.")


def column_key(name: str) -> str:
    """The form in which column names are compared: `Time (s)` equals `time_s`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def blank_if_missing(cells: pd.Series) -> pd.Series:
    """R, pandas and databases each have a word for an empty cell."""
    return cells.mask(cells.str.fullmatch(r"nan|#?n/?a|null|none", case=False), "")
