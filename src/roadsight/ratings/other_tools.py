"""What the exports of jsPsych, Mechanical Turk, Label Studio and studies hold beside judgements."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.tables.table import Table, blank_if_missing

LABEL_STUDIO_LAYOUT = ("annotation_id",)
_SELECTED = r"""\W*selected\W+(left|right|none)\W*"""
_SIDE_MARKS = ("1", "2"), ("0", "1"), ("a", "b"), ("l", "r"), ("left", "right"), ("first", "second")


def counted_rows(table: Table) -> Table:
    """Leave out work that was rejected, and a study's practice, checks and excluded raters."""
    for column in filter(table.has, ("assignmentstatus", "assignment_status", "status")):
        rejected = table.cells[column].str.casefold() == "rejected"
        table = table.leave_out(rejected, "were rejected")
    if all(map(table.has, ("position", "kind", "excluded", "choice"))):
        excluded = table.text("excluded").str.casefold().isin(["1", "1.0", "true"])
        uncounted = (table.text("kind") != "main") | excluded
        table = table.leave_out(uncounted, "are practice, checks or votes of excluded raters")
        if table.has("time") and not table.has("vote_order"):  # an export of release 0.2
            order = table.cells["time"].rank(method="first").astype("str")
            table = replace(table, cells=table.cells.assign(vote_order=order))
    return table


def answered_trials(table: Table, first: str, second: str, answer: str) -> Table:
    """Leave out the rows of other screens, such as instructions, and pairs with no answer."""

    def is_missing(column: str) -> pd.Series:
        return blank_if_missing(table.text(column, allow_empty=True)) == ""

    from_jspsych = table.has("trial_type") and table.has("trial_index")
    others = is_missing(first) & is_missing(second)
    if from_jspsych and not others.all():
        table = table.without(others)
    else:
        table = table.leave_out(others, "name no items")
    if answer:
        # A typist's empty cell may be a slip, and an item may be called NA.
        given = table.text(answer, allow_empty=True)
        meant = (given != "") | from_jspsych | table.has("annotation_id")
        for side in (first, second):
            meant &= given != table.text(side, allow_empty=True)
        table = table.leave_out(is_missing(answer) & meant, "have no answer")
    return table


def from_label_studio(table: Table, named: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """Turn `[{"selected": "left"}]` into `left`, and find the columns that `named` leaves open."""
    cells, named = table.cells, dict(named)
    answers = [column for column in cells if cells[column].str.fullmatch(_SELECTED).any()]
    if not answers:
        return table, named
    decoded = {
        name: cells[name].str.replace(f"^{_SELECTED}$", r"\1", regex=True) for name in answers
    }
    if "choice" not in named and len(answers) > 1:
        raise InputError(
            f"{table.path}: it answers several questions ({name_some(answers)}); "
            "name one with --choice."
        )
    named.setdefault("choice", answers[0])
    if not all(role in named or table.has(role) for role in ("left", "right")):
        named = _sides(table) | named
    return replace(table, cells=cells.assign(**decoded)), named


def _sides(table: Table) -> dict[str, str]:
    """The export does not say which field was on the left, but names such as `video1` do."""
    twins = [
        {"left": left, "right": right}
        for left, right in combinations(sorted(table.cells), 2)
        for mark, other in _SIDE_MARKS
        if right
        in (re.sub(f"^{mark}|{mark}$", other, left), left.replace(f"_{mark}_", f"_{other}_"))
    ]
    if len(twins) != 1:
        raise InputError(
            f"{table.path}: name the fields that Label Studio showed with --left and --right; "
            f"found {name_some(table.cells, 12)}."
        )
    return twins[0]
