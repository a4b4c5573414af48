"""Rows that spreadsheets add to the data: totals, and a second copy of the table."""

import re

import numpy as np
import pandas as pd

from roadsight.core.errors import name_some, warn
from roadsight.tables.table import Table

_TOTAL = re.compile(
    r"((grand |sub-?)?tota(ls?|al|le)|sum(me)?|gesamt(summe|ergebnis)?|ergebnis"
    r"|average|mean|count|mittelwert|anzahl|moyenne|somme|suma)"
    r"( (votes|judge?ments|rows))? ?:?",
    re.IGNORECASE,
)
_FIGURE = r"([-+=]?[\d.,:% ]+(votes|judge?ments|rows|s)?|=\w+\(.*\))?"
_LEAST_IN_A_RUN, _LEAST_IN_ANY_ORDER = 4, 16
"""With fewer distinct rows than these, people could repeat themselves by chance."""


def without_totals(table: Table) -> Table:
    """Drop rows that hold a word for a total and only figures, unless data rows use the word."""
    cells = table.cells
    ends = cells.iloc[[0, *range(-min(3, len(cells)), 0)]].to_numpy().ravel()
    for word in filter(_TOTAL.fullmatch, dict.fromkeys(ends)):
        rows = table.cells[(table.cells == word).any(axis=1)]
        figures = rows.apply(lambda column: column.str.fullmatch(_FIGURE))
        if 0 < len(rows) < len(table) and (figures | (rows == word)).all(axis=None):
            warn(f"{table.path}: the row {word!r} is left out (line {name_some(rows.index)}).")
            table = table.without(table.cells.index.isin(rows.index))
    return table


def warn_if_pasted_twice(table: Table) -> None:
    cells = table.cells
    if (cells == cells.iloc[0]).all(axis=1).sum() < 2:
        return
    kinds = cells.groupby(list(cells), sort=False).ngroup().to_numpy()
    counts = np.bincount(kinds)
    if length := _repeated_opening(kinds):
        first, second = _lines(cells.index[:length]), _lines(cells.index[length : 2 * length])
        fault = f"lines {second} repeat lines {first}"
    elif len(counts) >= _LEAST_IN_ANY_ORDER and np.gcd.reduce(counts) > 1:
        fault = "every row is repeated"
    else:
        return
    warn(
        f"{table.path}: {fault}, as if the table was pasted twice. Both copies are counted, which "
        "overstates reliability; delete the duplicates unless they are real."
    )


def _repeated_opening(kinds: np.ndarray) -> int:
    """How many rows at the top come again straight away. Kinds count up as they first appear."""
    varied = np.maximum.accumulate(kinds) >= _LEAST_IN_A_RUN - 1
    lengths = np.flatnonzero(((kinds == 0) & varied)[: len(kinds) // 2 + 1]).tolist()
    return next((n for n in lengths if np.array_equal(kinds[:n], kinds[n : 2 * n])), 0)


def _lines(index: pd.Index) -> str:
    return f"{index[0]} to {index[-1]}"
