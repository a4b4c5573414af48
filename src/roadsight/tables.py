"""The one reader and the one writer for users' tables."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.errors import InputError, name_some
from roadsight.storage import PathLike, write_bytes

MAX_TABLE_BYTES = 256 * 2**20
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 50
_FORMULA_START = r"[=+\-@\t\r]"

Rows = Iterable[tuple[int, Sequence[str]]]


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

    def numbers(self, column: str, *, allow_empty: bool = False) -> np.ndarray:
        """Parse a column written with a decimal point or a decimal comma. Empty cells are NaN."""
        values = self.text(column, allow_empty=allow_empty).str.replace("\u2212", "-")
        with_comma = values.str.contains(",", regex=False)
        if with_comma.any():
            grouped = values.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")
            if grouped[with_comma].all() or values.str.contains(".", regex=False).any():
                why = "may hold a decimal comma or a thousands separator; save plain numbers"
                self.refuse(with_comma, column, why)
            values = values.str.replace(",", ".")
        parsed = pd.to_numeric(values, errors="coerce").to_numpy(float)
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


def read_table(
    path: PathLike,
    *layouts: Sequence[str],
    aliases: Mapping[str, Sequence[str]] | None = None,
    header_optional: bool = False,
) -> Table:
    """Read CSV, TSV or a workbook whose header holds all the columns of one of `layouts`.

    `aliases` gives other names that a column may have. With `header_optional`, a file without
    a header is read as having the first layout's columns in order.
    """
    path = Path(path)
    first_row: Sequence[str] = ()
    readings = _readings(path)
    for rows in readings:
        rows = iter(rows)
        for _, row in islice(rows, _HEADER_SEARCH_ROWS):
            first_row = max(first_row, row, key=len)
            names = _column_names(row, aliases or {})
            for layout in layouts:
                if {column_key(column) for column in layout} <= set(names):
                    return _table(path, names, rows, layout)
    if header_optional:
        for rows in _readings(path):
            body = list(dropwhile(lambda row: not _fills(row[1], len(layouts[0])), rows))
            if body:
                return _table(path, [column_key(name) for name in layouts[0]], body, layouts[0])
    if not first_row:
        raise InputError(f"{path}: the table is empty.")
    wanted = " or ".join(",".join(layout) for layout in layouts)
    found = name_some((repr(cell[:40]) for cell in first_row), 8)
    raise InputError(f"{path}: no header with the columns {wanted}; found {found}.")


def read_text(path: PathLike) -> str:
    """Read a text file saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    _check_size(Path(path))
    data = Path(path).read_bytes()
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV if the name says so, atomically."""
    suffix = Path(path).suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        raise InputError(f"{path}: tables are written as text; name the file .csv or .tsv.")
    write_bytes(path, table_bytes(table, "\t" if suffix == ".tsv" else ","))


def table_bytes(table: pd.DataFrame, separator: str = ",") -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading quote."""
    safe = table.copy()
    for column in safe.select_dtypes(["object", "string", "category"]):
        text = safe[column].astype("string")
        safe[column] = text.str.replace(f"^('*{_FORMULA_START})", r"'\1", regex=True)
    return safe.to_csv(index=False, sep=separator, lineterminator="\n").encode()


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    _refuse_over_limit(path, path.stat().st_size)


def _refuse_over_limit(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: the table is over the limit of {MAX_TABLE_BYTES >> 20} MB.")


def _readings(path: Path) -> Iterable[Rows]:
    """Each way to see the file as rows: a workbook's sheets, or text split at each separator."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheets(path)
    text = read_text(path)
    return (_split(path, text, separator) for separator in _SEPARATORS)


def _split(path: Path, text: str, separator: str) -> Rows:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if "".join(row).strip(" \t\x1a\xa0"):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not a table ({error}).") from None


def _sheets(path: Path) -> Iterable[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    def as_text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    _check_size(path)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                _refuse_over_limit(path, sum(member.file_size for member in packed.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                texts = ([as_text(cell) for cell in row] for row in rows)
                yield [(line, row) for line, row in enumerate(texts, 1) if "".join(row).strip()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the workbook cannot be read ({error}).") from None


def _column_names(row: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> list[str]:
    names = [column_key(cell) for cell in row]
    for column, others in aliases.items():
        present = [key for key in map(column_key, [column, *others]) if key in names]
        if present:
            names[names.index(present[0])] = column_key(column)
    return names


def _table(path: Path, names: list[str], rows: Rows, layout: Sequence[str]) -> Table:
    for column in layout:
        if names.count(column_key(column)) > 1:
            raise InputError(f"{path}: two columns are named {column!r}.")
    width = len(names)
    lines, body = [], []
    for line, row in rows:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under {width} column names. "
                    "A cell that holds the separator needs quotes."
                )
            row = [*row, *[""] * width][:width]
        # Files joined end to end repeat their header.
        if row[0][:1].casefold() != names[0][:1] or not _is_header(row, names):
            lines.append(line)
            body.append(row)
    if not body:
        raise InputError(f"{path}: the table has a header but no rows.")
    cells = pd.DataFrame(body, index=lines, columns=names, dtype="str")
    cells = cells.loc[:, ~cells.columns.duplicated() & (cells.columns != "")]
    for column in cells:
        trimmed = cells[column].str.strip().str.normalize("NFC")
        cells[column] = trimmed.str.replace(f"^'('*{_FORMULA_START})", r"\1", regex=True)
    return Table(path, cells, tuple(layout))


def _fills(row: Sequence[str], width: int) -> bool:
    return len(row) >= width and bool(row[width - 1].strip()) and not "".join(row[width:]).strip()


def _is_header(row: Sequence[str], names: Sequence[str]) -> bool:
    return all(column_key(cell) == name for cell, name in zip(row, names, strict=True))
