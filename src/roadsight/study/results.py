"""A study's votes, raters and ratings as tables."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError
from roadsight.ratings.review import Review
from roadsight.study.database import VOTES_AND_OFFERS, Database

CLIPS_FOLDER = "clips"
TABLE_NAMES = ("judgements", "ratings", "raters", "votes")
_JUDGEMENT_COLUMNS = ["winner", "loser", "rater", "tie", "left", "response_s", "vote_order"]
_QUALITY_COLUMNS = [
    *("agreement", "agreement_left_out", "attention", "attention_error", "left_share"),
    "median_response_s",
]
_ISO_TIME = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')"


@dataclass(frozen=True, repr=False)
class Results:
    votes: pd.DataFrame
    """Every answer, with practice, checks and excluded raters."""
    judgements: pd.DataFrame
    """The answers that count."""
    raters: pd.DataFrame
    ratings: pd.DataFrame
    review: Review | None
    """None until a judgement counts."""

    def __repr__(self) -> str:
        return ", ".join(f"{name}: {len(getattr(self, name)):,} rows" for name in TABLE_NAMES)


def read_votes(database: Database) -> pd.DataFrame:
    return database.table(f"""
        SELECT name AS rater, position + 1 AS position, kind, shown_left.item AS "left",
            shown_right.item AS "right", choice, response_s,
            {_ISO_TIME.format("received")} AS time, excluded,
            votes.id AS vote_order
        FROM {VOTES_AND_OFFERS} JOIN raters ON rater = raters.id
            JOIN clips shown_left ON left_clip = shown_left.id
            JOIN clips shown_right ON right_clip = shown_right.id
        ORDER BY votes.id
    """)


def counted_judgements(votes: pd.DataFrame) -> pd.DataFrame:
    return _judgements(votes[votes["excluded"] == 0])


def read_results(database: Database) -> Results:
    with database.transaction(write=False):
        votes, raters = read_votes(database), _read_raters(database)
        clips = database.value("SELECT count(*) FROM clips")
    judgements, counted = _judgements(votes), counted_judgements(votes)
    review = None
    ratings = pd.DataFrame(columns=["item", "mu", "sigma", "comparisons"])
    quality = pd.DataFrame(columns=["rater", *_QUALITY_COLUMNS, "flag"])
    if len(counted):
        excluded = set(judgements["rater"].unique()) - set(counted["rater"].unique())
        review = Review(judgements, exclude=excluded, items=clips)
        ratings, quality = review.ratings, review.raters[quality.columns]
    raters = raters.join(quality.set_index("rater"), on="rater").fillna({"flag": ""})
    return Results(votes, counted, raters, ratings, review)


def missing_clips(database: Database) -> set[str]:
    rows = database.rows("SELECT item, file FROM clips")
    return {item for item, file in rows if not (database.folder / CLIPS_FOLDER / file).is_file()}


def set_excluded(database: Database, raters: Collection[str], excluded: bool) -> None:
    """Stop or resume counting raters' votes, which stay stored either way."""
    with database.transaction():
        for name in raters:
            database.rows("UPDATE raters SET excluded = ? WHERE name = ?", excluded, name)
            if not database.value("SELECT changes()"):
                raise InputError(f"{database.folder}: there is no rater named {name!r}.")


def _judgements(votes: pd.DataFrame) -> pd.DataFrame:
    main = votes[votes["kind"] == "main"].reset_index(drop=True)
    left_won = main["choice"] == "left"
    return main.assign(
        winner=main["left"].where(left_won, main["right"]),
        loser=main["right"].where(left_won, main["left"]),
        tie=np.zeros(len(main), bool),
    )[_JUDGEMENT_COLUMNS]


def _read_raters(database: Database) -> pd.DataFrame:
    # A check swaps the sides, so the same clip is the other choice.
    raters = database.table(f"""
        WITH answers AS (
            SELECT rater AS id, count(*) AS total, sum(kind != 'practice') AS answered,
                count(earlier.id) AS checks, avg(votes.choice != earlier.choice) AS consistent,
                max(votes.received) AS latest
            FROM {VOTES_AND_OFFERS} LEFT JOIN votes earlier ON earlier.offer = repeats
            GROUP BY rater
        )
        SELECT name AS rater,
            CASE WHEN screened_out THEN 'screened out'
                WHEN total >= practice_pairs + pairs THEN 'finished'
                ELSE 'started' END AS state,
            excluded, ifnull(answered, 0) AS answered, pairs, ifnull(checks, 0) AS checks,
            consistent AS checks_consistent, licence, prolific_study, prolific_session,
            {_ISO_TIME.format("joined")} AS joined, {_ISO_TIME.format("latest")} AS last_answer
        FROM raters LEFT JOIN answers USING (id)
        ORDER BY id
    """)
    return raters.astype({"rater": "str", "licence": "Int64", "checks_consistent": float})
