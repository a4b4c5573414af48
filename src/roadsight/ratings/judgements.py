"""Reading pairwise judgements in the forms that studies record them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some, warn
from roadsight.tables.reader import TableSource, read_table
from roadsight.tables.table import Table, column_key

JUDGEMENT_LAYOUTS = (
    ("winner", "loser"),
    ("left", "right", "choice"),
    ("left", "right", "left_won"),
    ("left", "right", "winner"),
)
JUDGEMENT_ALIASES: Mapping[str, Sequence[str]] = {
    "winner": ("chosen", "candidate_chosen"),
    "loser": ("not_chosen", "notchosen", "candidate_not_chosen"),
    "left": ("condition_a", "item_a"),
    "right": ("condition_b", "item_b"),
    "choice": (),
    "left_won": ("is_a_selected",),
    "rater": ("judge", "observer", "participant", "annotator", "worker", "rater_id"),
    "tie": ("draw",),
    "response_s": (),
    "within": (),
}
"""Each role that a column can play, and the other names that give it that role."""

_LEFT_WORDS = ["left", "l", "a", "first"]
_RIGHT_WORDS = ["right", "r", "b", "second"]
_TIE_WORDS = ["tie", "draw", "equal", "same"]
_YES, _NO = ["1", "1.0", "true", "yes", "y"], ["0", "0.0", "false", "no", "n"]


def read_judgements(
    source: TableSource, *, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Return `winner,loser,rater,tie,left,response_s`, a row for each judgement.

    `columns` maps roles to unusual column names, such as `{"winner": "picked"}`. Where the
    source does not say, `rater` and `left` are empty and `response_s` is NaN.
    """
    named = dict(columns or {})
    if unknown := set(named) - set(JUDGEMENT_ALIASES):
        raise InputError(
            f"{name_some(sorted(unknown))} is no role of a column; "
            f"the roles are {', '.join(JUDGEMENT_ALIASES)}."
        )
    deciding = set(named) & {"winner", "loser", "choice", "left_won"}
    layouts = [layout for layout in JUDGEMENT_LAYOUTS if deciding <= set(layout)]
    if not layouts:
        raise InputError(
            f"name only one way to tell who won, not {' and '.join(sorted(deciding))}."
        )
    renamed = [tuple(named.get(role, role) for role in layout) for layout in layouts]
    taken = {column_key(name) for name in named.values()}
    aliases = {
        role: [other for other in others if other not in taken]
        for role, others in JUDGEMENT_ALIASES.items()
        if role not in named
    }
    table = read_table(source, *renamed, aliases=aliases)
    return judgements_in(table, layouts[renamed.index(table.layout)], named)


def judgements_in(table: Table, layout: Sequence[str], named: Mapping[str, str]) -> pd.DataFrame:
    """Turn a table with one of `JUDGEMENT_LAYOUTS` into the standard columns."""
    table = _counted_votes(table)
    name = {role: named.get(role, role) for role in JUDGEMENT_ALIASES}

    def optional(role: str) -> pd.Series:
        if role in named or table.has(role):
            return table.text(name[role], allow_empty=True)
        return pd.Series("", index=table.cells.index, dtype="str")

    first, second = table.text(name[layout[0]]), table.text(name[layout[1]])
    tie = np.zeros(len(table), bool)
    if (optional("tie") != "").any():
        tie = _truth(table, name["tie"], yes=[*_YES, "tie", "draw"], no=[*_NO, ""])
    if len(layout) == 2:
        first_won = np.ones(len(table), bool)
    elif layout[2] == "left_won":
        first_won = _truth(table, name["left_won"], yes=_YES, no=_NO)
    else:
        first_won, tie = _choices(table, name[layout[2]], first, second, tie)

    winner, loser = first.where(first_won, second), second.where(first_won, first)
    left = optional("left")
    left = left.where((left == winner) | (left == loser), "")
    if "within" in named:
        prefix = table.text(named["within"]) + "/"
        winner, loser, left = prefix + winner, prefix + loser, (prefix + left).where(left != "", "")
    timed = (optional("response_s") != "").any()
    judgements = pd.DataFrame(
        {
            "winner": winner,
            "loser": loser,
            "rater": optional("rater"),
            "tie": tie,
            "left": left,
            "response_s": table.numbers(name["response_s"], allow_empty=True) if timed else np.nan,
        }
    )
    return _without_self_comparisons(judgements, table.path)


def _counted_votes(table: Table) -> Table:
    """A study's votes.csv also holds practice, checks and the votes of excluded raters."""
    if not all(map(table.has, ("position", "kind", "excluded", "choice"))):
        return table
    counted = (table.text("kind") == "main") & ~_truth(table, "excluded", yes=_YES, no=_NO)
    if not counted.any():
        raise InputError(f"{table.path}: none of the study's votes counts.")
    if not counted.all():
        warn(f"{table.path}: {(~counted).sum()} practice, check and excluded votes are left out.")
    return replace(table, cells=table.cells[counted])


def _truth(table: Table, column: str, *, yes: list[str], no: list[str]) -> np.ndarray:
    words = table.text(column, allow_empty=True).str.lower()
    table.refuse(~words.isin(yes + no), column, "is not 1 or 0, true or false, yes or no")
    return words.isin(yes).to_numpy(bool)


def _choices(
    table: Table, column: str, left: pd.Series, right: pd.Series, tie: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Read a column that names the chosen item, or else its side. Return left won, and tie."""
    choice = table.text(column, allow_empty=True)
    words = choice.str.lower()
    by_name = ((choice == left) | (choice == right)).to_numpy(bool)
    tie = tie | (words.isin(_TIE_WORDS).to_numpy(bool) & ~by_name)
    if (by_name | tie).all():
        return (choice != right).to_numpy(bool), tie
    by_side = words.isin(_LEFT_WORDS + _RIGHT_WORDS).to_numpy(bool)
    table.refuse(
        ~tie & ~(by_name if by_name.sum() > by_side.sum() else by_side),
        column,
        "is not left, right, tie or one of the two items. If 1 means that the left one won and "
        "0 the right, name the column with --left-won",
    )
    return ~words.isin(_RIGHT_WORDS).to_numpy(bool), tie


def _without_self_comparisons(judgements: pd.DataFrame, path: Path) -> pd.DataFrame:
    same = judgements["winner"] == judgements["loser"]
    if same.all():
        raise InputError(f"{path}: every row compares an item with itself.")
    if same.any():
        warn(
            f"{path}: {same.sum()} of {len(same)} rows compare an item with itself and were left "
            f"out (line {name_some(judgements.index[same])})."
        )
    return judgements[~same].reset_index(drop=True)
