"""Tables in which one name stands for several things, or several names for one."""

import re

import pandas as pd

from roadsight.core.errors import InputError, name_some, warn
from roadsight.tables.table import Table, blank_if_missing

_QUESTION_COLUMN = re.compile(
    r"(input_|study_)?(category|question|criterion|criteria|attribute|dimension|aspect|trait)"
    r"(_?(id|name|text|type))?"
)
_MOST_QUESTIONS = 9
"""More numbered values than this count trials, as `Q17` does."""


def refuse_several_questions(
    table: Table, winner: pd.Series, loser: pd.Series, used: set[str]
) -> None:
    for column in filter(_QUESTION_COLUMN.fullmatch, table.cells.columns.difference(list(used))):
        asked = blank_if_missing(table.cells[column]).str.casefold()
        uses = pd.DataFrame({"item": pd.concat([winner, loser]), "asked": pd.concat([asked] * 2)})
        uses = uses[uses["asked"] != ""]
        distinct = uses.drop_duplicates()
        # A column that only numbers the pairs or the trials has few rows or items for each value.
        is_question = (distinct["asked"].value_counts() > 2).sum() > 1 and not _counts_trials(asked)
        if is_question and distinct["item"].duplicated().any():
            raise InputError(
                f"{table.path}: the same items were judged on several questions, by the column "
                f"{column} ({name_some(distinct['asked'].unique())}). Rate each apart with "
                f"--within {column}, or keep one question's rows. If they are all one question, "
                "delete that column."
            )


def _counts_trials(asked: pd.Series) -> bool:
    return asked.nunique() > _MOST_QUESTIONS and asked.str.contains(r"^\D{0,9}\d+$|^$").all()


def warn_of_look_alikes(table: Table, winner: pd.Series, loser: pd.Series) -> None:
    """They may be typing slips, or IDs that really differ only so."""
    items = pd.Series(pd.concat([winner, loser]).unique()).sort_values()
    looks = items.str.lower().str.replace(r"\s+", " ", regex=True)
    # A spreadsheet makes 7 of 007, and pandas makes it 7.0.
    looks = looks.str.replace(r"^0*(\d+)(\.0)?$", r"\1", regex=True)
    bare = looks.str.replace(r"\.[a-z][a-z\d]{2,3}$", "", regex=True)
    looks = bare.where(bare.isin(looks), looks)
    if len(alike := items[looks.duplicated(keep=False)]):
        groups = (" and ".join(map(repr, names)) for _, names in alike.groupby(looks))
        warn(
            f"{table.path}: {name_some(groups, 3)} differ only in case, spacing, zeros or a file "
            "ending, and are rated as separate items. Spell them one way if they are one."
        )
