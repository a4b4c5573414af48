"""A table's cells as text, and their checked reading as names or numbers."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from roadsight.core.errors import InputError, name_some, warn

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
    | dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF], "")
)
"""Other kinds of space, and marks that show as nothing. Joiners stay: some scripts need them."""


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

    def optional_numbers(self, column: str) -> np.ndarray:
        """For a column that the result can do without: a cell that cannot be read is NaN."""
        text = blank_if_missing(self.text(column, allow_empty=True))
        try:
            values = self.numbers(column, lenient=True)
        except InputError:  # its commas are ambiguous
            plain = text.mask(text.str.contains(",", regex=False), "").to_frame()
            values = replace(self, cells=plain).numbers(column, lenient=True)
        if len(unread := text[np.isnan(values) & (text != "")]):
            warn(
                f"{self.path}, line {name_some(unread.index)}: {column} {unread.iloc[0][:60]!r} "
                "is not a plain number, and is taken as missing."
            )
        return values

    def without(self, rows: pd.Series | np.ndarray) -> Table:
        return replace(self, cells=self.cells[~np.asarray(rows, bool)]) if rows.any() else self

    def leave_out(self, rows: pd.Series | np.ndarray, why: str) -> Table:
        """Drop rows with a notice, or raise if none would remain. `why` follows "3 rows"."""
        if rows.all():
            raise InputError(f"{self.path}: all rows {why}.")
        if len(lines := self.cells.index[np.asarray(rows, bool)]):
            warn(
                f"{self.path}: {len(lines):,} of {len(self):,} rows {why}, and are left out "
                f"(line {name_some(lines)})."
            )
        return self.without(rows)

    def refuse(self, faulty: pd.Series | np.ndarray, column: str, why: str) -> None:
        """Raise an error that names the first faulty row, if there is one."""
        rows = self.cells[column_key(column)][np.asarray(faulty, bool)]
        if len(rows):
            value = f" {rows.iloc[0][:60]!r}" if rows.iloc[0] else ""
            more = f" ({len(rows) - 1} more rows too)" if len(rows) > 1 else ""
            raise InputError(f"{self.path}, line {rows.index[0]}: {column}{value} {why}{more}.")


def column_key(name: str) -> str:
    """The form in which column names are compared: `Time (s)` equals `time_s`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def plain_text(text: str) -> str:
    """One spelling for text that looks the same: of accents, of spaces, and of hidden marks."""
    return unicodedata.normalize("NFC", text.translate(_LOOK_ALIKES)).strip()


def blank_if_missing(cells: pd.Series) -> pd.Series:
    """R, pandas and databases each have a word for an empty cell."""
    return cells.mask(cells.str.fullmatch(r"nan|#?n/?a|null|none|undefined", case=False), "")
