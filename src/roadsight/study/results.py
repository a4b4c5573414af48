"""A study's votes, raters and ratings as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.ratings.raters import PROLIFIC_ID
from roadsight.ratings.review import Review
from roadsight.study.consent import read_consents
from roadsight.study.database import ISO_TIME, VOTES_AND_OFFERS, Database
from roadsight.study.raters import ANONYMOUS

CLIPS_FOLDER = "clips"
TABLE_NAMES = ("judgements", "ratings", "raters", "votes", "consents")
_JUDGEMENT_COLUMNS = [
    "winner",
    "loser",
    "rater",
    "tie",
    "left",
    "response_s",
    "vote_order",
    "pairing",
]
_QUALITY_COLUMNS = [
    *("agreement", "agreement_left_out", "attention", "attention_error", "left_share"),
    "median_response_s",
]


@dataclass(frozen=True, repr=False)
class Results:
    votes: pd.DataFrame
    """Every answer, with practice, checks and excluded raters."""
    judgements: pd.DataFrame
    """The answers that count."""
    raters: pd.DataFrame
    consents: pd.DataFrame
    """The words that each rater agreed to."""
    ratings: pd.DataFrame
    review: Review | None
    """None until a judgement counts."""

    @property
    def tables_with_ids(self) -> list[str]:
        """The tables that hold participant IDs from raters' links, such as Prolific's."""
        raters = self.raters
        named = raters["rater"][~raters["rater"].str.startswith(ANONYMOUS)]
        tables = (name for name in TABLE_NAMES if name != "ratings")
        found = [name for name in tables if getattr(self, name)["rater"].isin(named).any()]
        return found or ["raters"] * bool(raters["from_prolific"].any())

    @property
    def report_shows_ids(self) -> bool:
        """It hides Prolific's, but shows others, by which owners know their raters."""
        names = self.raters["rater"]
        shown = names[~names.str.startswith(ANONYMOUS) & ~names.isin(list(self.prolific_labels))]
        return self.review is not None and bool(self.votes["rater"].isin(shown).any())

    @property
    def prolific_labels(self) -> dict[str, str]:
        """By Prolific ID, the label that stands for it in reports."""
        raters = self.raters
        hidden = (raters["from_prolific"] == 1) | raters["rater"].map(PROLIFIC_ID.search).notna()
        return dict(zip(raters["rater"][hidden], raters["label"][hidden], strict=True))

    def __repr__(self) -> str:
        return ", ".join(f"{name}: {len(getattr(self, name)):,} rows" for name in TABLE_NAMES)


def read_votes(database: Database) -> pd.DataFrame:
    return database.table(f"""
        SELECT name AS rater, position + 1 AS position, kind, shown_left.item AS "left",
            shown_right.item AS "right", choice, response_s,
            {ISO_TIME.format("received")} AS time, excluded,
            votes.id AS vote_order, pairing, taken_back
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
        consents = read_consents(database)
        clips = database.value("SELECT count(*) FROM clips")
    judgements, counted = _judgements(votes), counted_judgements(votes)
    review = None
    ratings = pd.DataFrame(columns=["item", "mu", "sigma", "comparisons"])
    quality = pd.DataFrame(columns=["rater", *_QUALITY_COLUMNS, "flag", "checked"])
    if len(counted):
        excluded = set(judgements["rater"].unique()) - set(counted["rater"].unique())
        review = Review(judgements, exclude=excluded, items=clips)
        ratings, quality = review.ratings, review.raters[quality.columns]
    raters = raters.join(quality.set_index("rater"), on="rater").fillna({"flag": ""})
    raters["checked"] = raters["checked"].eq(True)
    return Results(votes, counted, raters, consents, ratings, review)


def missing_clips(database: Database) -> set[str]:
    rows = database.rows("SELECT item, file FROM clips")
    return {item for item, file in rows if not (database.folder / CLIPS_FOLDER / file).is_file()}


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
            {ISO_TIME.format("joined")} AS joined, {ISO_TIME.format("latest")} AS last_answer,
            label, from_prolific
        FROM raters LEFT JOIN answers USING (id)
        ORDER BY id
    """)
    return raters.astype({"rater": "str", "licence": "Int64", "checks_consistent": float})
