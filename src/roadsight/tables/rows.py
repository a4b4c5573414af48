"""Each way to see a file as rows of text."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.text_files import check_size, read_text
from roadsight.tables.json_rows import json_rows

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
_SEPARATORS = ",;\t|"

Rows = Iterable[tuple[int, Sequence[str]]]
"""Each row that is not empty, with its line in the file."""


def readings(path: Path) -> Iterable[Rows]:
    """A workbook's sheets, JSON's records, or text split at each separator."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheets(path)
    if path.suffix.lower() == ".json":
        return [json_rows(path)]
    # As bytes, since StringIO would hold four for each character.
    text = read_text(path).encode()
    if b"\0\0" in text[:64]:
        raise InputError(f"{path}: this is not a table; save it as CSV or as a workbook.")
    return (_split(path, text, separator) for separator in _SEPARATORS)


def _split(path: Path, text: bytes, separator: str) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = width = 0
    try:
        for row in reader:
            if reader.line_num > line + 1 and any(
                _holds_rows(one, separator, width) for one in row
            ):
                raise InputError(
                    f"{path}, line {line + 1}: a quotation mark is not closed, so the rows after "
                    "it would be read as one cell."
                )
            line = reader.line_num
            if "".join(row).strip(" \t\x1a\xa0"):
                width = len(row)
                yield line, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not a table ({error}).") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    whole_lines = filter(str.strip, cell.split("\n")[1:-1])
    are_rows = [line.count(separator) == width - 1 > 0 for line in whole_lines]
    return 2 * sum(are_rows) > len(are_rows)


def _sheets(path: Path) -> Iterable[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    def as_text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    check_size(path)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                check_size(path, sum(member.file_size for member in packed.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                texts = ([as_text(cell) for cell in row] for row in rows)
                yield [(line, row) for line, row in enumerate(texts, 1) if "".join(row).strip()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the workbook cannot be read ({error}).") from None
