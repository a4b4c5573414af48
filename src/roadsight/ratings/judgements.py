"""Reading pairwise judgements in the forms that studies record them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.ratings.mixups import refuse_several_questions, warn_of_look_alikes
from roadsight.ratings.other_tools import (
    LABEL_STUDIO_LAYOUT,
    answered_trials,
    counted_rows,
    from_label_studio,
)
from roadsight.tables.extra_rows import warn_if_pasted_twice
from roadsight.tables.reader import Aliases, MissingColumns, TableSource, read_table
from roadsight.tables.table import Table, blank_if_missing, column_key

JUDGEMENT_LAYOUTS = (
    ("winner", "loser"),
    ("left", "right", "choice"),
    ("left", "right", "left_won"),
    ("left", "right", "winner"),
)
JUDGEMENT_ALIASES: Aliases = {
    "winner": ("chosen", "candidate_chosen"),
    "loser": ("not_chosen", "notchosen", "candidate_not_chosen"),
    "left": ("condition_a", "item_a", "input_left"),
    "right": ("condition_b", "item_b", "input_right"),
    "choice": ("answer_choice",),
    "left_won": ("is_a_selected",),
    "rater": (
        *("judge", "observer", "participant", "annotator", "worker", "rater_id"),
        *("workerid", "worker_id", "participant_id", "subject_id", "prolific_pid"),
    ),
    "tie": ("draw", "tied", "is_tie", "is_draw"),
    "response_s": ("lead_time", "worktimeinseconds"),
    "within": (),
}
"""Each role that a column can play, and the other names that give it that role."""

_LEFT_WORDS = ["left", "l", "a", "first", "arrowleft", "leftarrow"]
_RIGHT_WORDS = ["right", "r", "b", "second", "arrowright", "rightarrow"]
_TIE_WORDS = ["tie", "draw", "equal", "same"]
_YES, _NO = ["1", "1.0", "true", "yes", "y"], ["0", "0.0", "false", "no", "n"]
_NOT_TRUTH = "is not 1 or 0, true or false, yes or no"


def read_judgements(
    source: TableSource, *, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Return `winner,loser,rater,tie,left,response_s`, a row for each judgement.

    `columns` maps roles to unusual column names, such as `{"winner": "picked"}`. Where the
    source does not say, `rater` and `left` are empty and `response_s` is NaN. A study's export
    keeps its `vote_order` and `pairing` too.
    """
    named = dict(columns or {})
    if unknown := set(named) - set(JUDGEMENT_ALIASES):
        raise InputError(
            f"{name_some(sorted(unknown))} is no role of a column; "
            f"the roles are {', '.join(JUDGEMENT_ALIASES)}."
        )
    return judgements_in(*find_judgements(source, named))


def find_judgements(
    source: TableSource,
    named: Mapping[str, str],
    *other_layouts: Sequence[str],
    aliases: Aliases = JUDGEMENT_ALIASES,
) -> tuple[Table, Mapping[str, str]]:
    """Return the table, and `named` with the roles that only its cells could show."""
    taken = {column_key(name) for name in named.values()}
    aliases = {
        role: [other for other in others if other not in taken]
        for role, others in aliases.items()
        if role not in named
    }
    try:
        table = read_table(source, *_layouts(named), *other_layouts, aliases=aliases)
    except MissingColumns as missing:
        try:
            table = read_table(source, LABEL_STUDIO_LAYOUT, aliases=aliases)
        except MissingColumns:
            raise missing from None
    return from_label_studio(table, named) if table.has("annotation_id") else (table, named)


def judgements_in(table: Table, named: Mapping[str, str]) -> pd.DataFrame:
    """Turn what `find_judgements` returns into the standard columns."""
    name = {role: named.get(role, role) for role in JUDGEMENT_ALIASES}
    layouts = _layouts(named)
    layout = _fullest(table, [one for one in layouts if all(map(table.has, one))] or [*layouts][:1])
    warn_if_pasted_twice(table)
    table = answered_trials(counted_rows(table), *(*layout, "")[:3])
    same = table.text(layout[0]) == table.text(layout[1])
    table = table.leave_out(same, "compare an item with itself")

    def optional(role: str) -> pd.Series:
        if role in named or table.has(role):
            return table.text(name[role], allow_empty=True)
        return pd.Series("", index=table.cells.index, dtype="str")

    tie = np.zeros(len(table), bool)
    if (optional("tie") != "").any():
        table, tie = _ties(table, name["tie"])
    first, second = table.text(layout[0]), table.text(layout[1])
    if len(layout) == 2:
        first_won, choice = np.ones(len(table), bool), optional("choice")
        tie = tie | (choice.str.lower().isin(_TIE_WORDS) & (choice != first)).to_numpy(bool)
    elif layouts[layout] == "left_won":
        words = table.text(layout[2], allow_empty=True).str.lower()
        table.refuse(~words.isin(_YES + _NO), layout[2], _NOT_TRUTH)
        first_won = words.isin(_YES).to_numpy(bool)
    else:
        first_won, tie = _choices(table, layout[2], first, second, tie)

    winner, loser = first.where(first_won, second), second.where(first_won, first)
    left = optional("left")
    left = left.where((left == winner) | (left == loser), "")
    if "within" in named:
        prefix = table.text(named["within"]) + "/"
        winner, loser, left = prefix + winner, prefix + loser, (prefix + left).where(left != "", "")
    refuse_several_questions(table, winner, loser, used=set(map(column_key, name.values())))
    warn_of_look_alikes(table, winner, loser)
    judgements = pd.DataFrame(
        {"winner": winner, "loser": loser, "rater": optional("rater"), "tie": tie, "left": left}
    )
    if (optional("response_s") != "").any():
        judgements["response_s"] = table.optional_numbers(name["response_s"])
    elif table.has("trial_type") and table.has("rt"):  # jsPsych counts milliseconds
        judgements["response_s"] = table.optional_numbers("rt") / 1000
    else:
        judgements["response_s"] = np.nan
    if table.has("vote_order"):
        judgements["vote_order"] = table.optional_numbers("vote_order")
        judgements["pairing"] = table.cells.get("pairing", "")
    return judgements.reset_index(drop=True)


def _fullest(table: Table, layouts: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Winner and loser cannot show a tie, so they yield to the sides if those show one."""
    if len(layouts) > 1 and len(layouts[0]) == 2:
        columns = layouts[0][0], *layouts[1]
        winner, left, right, choice = (table.text(one, allow_empty=True) for one in columns)
        marked = table.has("tie") and table.cells["tie"].str.lower().isin([*_YES, *_TIE_WORDS])
        tied = (winner != left) & (winner != right) & (choice.str.lower().isin(_TIE_WORDS) | marked)
        if tied.any() and ((left != "") & (right != "") | (winner == "")).all():
            return layouts[1]
    return layouts[0]


def _layouts(named: Mapping[str, str]) -> dict[tuple[str, ...], str]:
    """The sets of columns that fit the names given, each with the role of its last column."""
    deciding = set(named) & {"winner", "loser", "choice", "left_won"}
    layouts = {
        tuple(named.get(role, role) for role in layout): layout[-1]
        for layout in JUDGEMENT_LAYOUTS
        if deciding <= set(layout)
    }
    if not layouts:
        raise InputError(
            f"name only one way to tell who won, not {' and '.join(sorted(deciding))}."
        )
    return layouts


def _ties(table: Table, column: str) -> tuple[Table, np.ndarray]:
    """A few unreadable cells cost their rows. Many mean that the column holds something else."""
    words = blank_if_missing(table.text(column, allow_empty=True)).str.lower()
    tie = words.isin([*_YES, *_TIE_WORDS]).to_numpy(bool)
    unread = ~tie & ~words.isin([*_NO, ""]).to_numpy(bool)
    if unread.sum() > max(1, len(table) / 10) or unread.all():
        table.refuse(unread, column, _NOT_TRUTH)
    return table.leave_out(unread, f"have a {column} that {_NOT_TRUTH}"), tie[~unread]


def _choices(
    table: Table, column: str, left: pd.Series, right: pd.Series, tie: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Read a column that names the chosen item, or else its side. Return left won, and tie."""
    choice = table.text(column, allow_empty=True)
    words = choice.str.lower()
    exact = ((choice == left) | (choice == right)).to_numpy(bool)
    is_left, is_right = (
        np.where(exact, choice == side, words == side.str.lower()) for side in (left, right)
    )
    by_name, by_side = is_left != is_right, words.isin(_LEFT_WORDS + _RIGHT_WORDS).to_numpy(bool)
    tie = tie | (words.isin(_TIE_WORDS).to_numpy(bool) & ~by_name)
    # Items may be called A and B, as sides are.
    if (by_name | tie).all():
        if (by_side | tie).all() and not exact.any():
            unsure = ~tie & (is_right != words.isin(_RIGHT_WORDS))
            table.refuse(unsure, column, "could be an item or a side. Write left or right")
        return ~is_right, tie
    are_names = by_name.sum() > by_side.sum() or by_name.sum() > 0.9 * (~tie).sum()
    table.refuse(
        ~tie & ~(by_name if are_names else by_side),
        column,
        "is not left, right, tie or one of the two items. If 1 means that the left one won and "
        "0 the right, name the column with --left-won",
    )
    return ~words.isin(_RIGHT_WORDS).to_numpy(bool), tie
