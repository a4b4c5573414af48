"""Finding a table's header and its cells, in a file as people save it or in a data frame."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.storage import PathLike
from roadsight.core.text_files import check_size
from roadsight.tables.extra_rows import without_totals
from roadsight.tables.rows import WORKBOOK_SUFFIXES, Rows, readings
from roadsight.tables.table import Table, column_key, plain_text
from roadsight.tables.writer import FORMULA_START

type TableSource = PathLike | pd.DataFrame
Layouts = Sequence[Sequence[str]]
Aliases = Mapping[str, Sequence[str]]
Cells = tuple[Sequence[int], Iterable[pa.Array]]
"""Each row's line, and each column's text."""

_HEADER_SEARCH_ROWS = 50
_SECONDS = re.compile(r"(?i)[(\[]sec(ond)?s?[)\]]")
_PLAIN_UNIT = re.compile(r"(?i)[(\[](deg(rees)?|\d+ ?(-|\u2013|to) ?\d+)[)\]]")
_BLOCK_CELLS = 100_000
"""Python's strings take six times the memory of Arrow's, so few are held at once."""


class MissingColumns(InputError):
    """The table has none of the sets of columns that were asked for."""


def read_table(
    source: TableSource,
    *layouts: Sequence[str],
    aliases: Aliases | None = None,
    header_optional: bool = False,
) -> Table:
    """Read a table whose header holds all the columns of one of `layouts`.

    `aliases` gives other names that a column may have. With `header_optional`, a file without
    a header is read as having the first layout's columns in order.
    """
    aliases = {column: () for layout in layouts for column in layout} | dict(aliases or {})
    if isinstance(source, pd.DataFrame):
        return _from_frame(Path("the data frame"), source, layouts, aliases)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a table is a path or a data frame, not a {type(source).__name__}.")
    path = Path(source)
    if path.suffix.lower() == ".parquet":
        return _from_frame(path, _read_parquet(path), layouts, aliases)
    widest: Sequence[str] = ()
    ways = map(iter, readings(path))
    for rows in ways:
        for _, row in islice(rows, _HEADER_SEARCH_ROWS):
            widest = max(widest, row, key=len)
            names = _column_names(row, aliases)
            if layout := _fitting(layouts, names):
                if path.suffix.lower() in WORKBOOK_SUFFIXES:
                    _warn_of_like_sheets(path, row, ways)
                return _table(path, names, _body(path, row, rows), layout)
    for headless in readings(path) if header_optional else []:
        if body := list(dropwhile(lambda row: not _fills(row[1], len(layouts[0])), headless)):
            names = [column_key(name) for name in layouts[0]]
            return _table(path, names, _body(path, names, body), layouts[0])
    raise _missing(path, layouts, widest)


def _warn_of_like_sheets(path: Path, header: Sequence[str], sheets: Iterable[Rows]) -> None:
    tops = (row for sheet in sheets for _, row in islice(sheet, _HEADER_SEARCH_ROWS))
    if header in tops:
        warn(f"{path}: several sheets have this table's columns, and only the first is read.")


def _from_frame(path: Path, frame: pd.DataFrame, layouts: Layouts, aliases: Aliases) -> Table:
    columns = [column for _, column in frame.items()]
    if frame.index.name is not None and frame.index.name not in frame:
        columns.insert(0, frame.index.to_series())
    header = [str(column.name) for column in columns]
    names = _column_names(header, aliases)
    if layout := _fitting(layouts, names):
        return _table(path, names, (range(len(frame)), map(_as_text, columns)), layout)
    raise _missing(path, layouts, header)


def _as_text(column: pd.Series) -> pa.Array:
    """Arrow writes 7.0 as 7, so an id is the same in a column that pandas has made floats."""
    values = column if pd.api.types.is_float_dtype(column) else column.astype("string")
    return pa.array(values).cast(pa.large_string()).fill_null("")


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    check_size(path)
    try:
        facts = parquet.read_metadata(path)
        groups = map(facts.row_group, range(facts.num_row_groups))
        # A repeated value is stored once, but each cell still takes memory when it is read.
        cells = facts.num_rows * facts.num_columns
        check_size(path, max(4 * cells, sum(group.total_byte_size for group in groups)))
        return parquet.ParquetFile(path).read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: the Parquet file cannot be read ({error}).") from None


def _column_names(row: Sequence[str], aliases: Aliases) -> list[str]:
    names = [column_key(cell) for cell in row]
    bare = [column_key(_PLAIN_UNIT.sub("", _SECONDS.sub("(s)", cell))) for cell in row]
    for column, others in aliases.items():
        keys = list(map(column_key, [column, *others]))
        if places := [spelt.index(key) for spelt in (names, bare) for key in keys if key in spelt]:
            names[places[0]] = keys[0]
    return names


def _fitting(layouts: Layouts, names: Sequence[str]) -> Sequence[str] | None:
    return next((one for one in layouts if set(map(column_key, one)) <= set(names)), None)


def _missing(path: Path, layouts: Layouts, row: Sequence[str]) -> MissingColumns:
    if not row:
        return MissingColumns(f"{path}: the table is empty.")
    wanted = " or ".join(",".join(layout) for layout in layouts)
    found = name_some((repr(cell[:40]) for cell in row), 8)
    return MissingColumns(f"{path}: no header with the columns {wanted}; found {found}.")


def _body(path: Path, header: Sequence[str], rows: Rows) -> Cells:
    width, lines, blocks = len(header), [], []
    names = list(map(column_key, header))
    last = max(at for at, name in enumerate(names) if name)
    headings = {cell.casefold() for cell in header if cell}
    block: list[str] = []
    for line, row in rows:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under {width} column names. "
                    "A cell that holds the separator needs quotes."
                )
            row = [*row, *[""] * width][:width]
        # Files joined end to end repeat their header.
        if row[last].casefold() not in headings or sorted(map(column_key, row)) != sorted(names):
            lines.append(line)
            block += row
        elif list(map(column_key, row)) != names:
            raise InputError(f"{path}, line {line}: the header comes again, in another order.")
        if len(block) > _BLOCK_CELLS:
            blocks.append(pa.array(block, pa.large_string()))
            block = []
    cells = pa.concat_arrays([*blocks, pa.array(block, pa.large_string())])
    return lines, (cells.take(np.arange(first, len(cells), width)) for first in range(width))


def _table(path: Path, names: list[str], body: Cells, layout: Sequence[str]) -> Table:
    for column in layout:
        if names.count(column_key(column)) > 1:
            raise InputError(f"{path}: two columns are named {column!r}.")
    lines, columns = body
    if not len(lines):
        raise InputError(f"{path}: the table has a header but no rows.")
    cells: dict[str, pd.Series] = {}
    index = pd.Index(lines)
    for name, column in zip(names, columns, strict=True):
        if name and name not in cells:
            cells[name] = pd.Series(_tidy(column), index, dtype="str")
    return without_totals(Table(path, pd.DataFrame(cells), tuple(layout)))


def _tidy(column: pa.Array) -> pa.Array:
    """Trim, spell look-alikes one way, and undo the writer's guard against formulas."""
    column = compute.utf8_trim_whitespace(column)
    if not compute.all(compute.string_is_ascii(column)).as_py():
        column = pa.array(list(map(plain_text, column.to_pylist())))
    if compute.any(compute.starts_with(column, "'")).as_py():
        column = compute.replace_substring_regex(column, f"^'('*{FORMULA_START})", r"\1")
    return column


def _fills(row: Sequence[str], width: int) -> bool:
    return len(row) >= width and bool(row[width - 1].strip()) and not "".join(row[width:]).strip()
