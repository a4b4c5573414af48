"""A rater's path through a study: joining, being offered pairs, and voting."""

import random
import sqlite3
import time
from typing import Annotated, Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field

from roadsight.ratings.pairing import Pair
from roadsight.study.database import Database
from roadsight.study.live_pairs import LivePairs
from roadsight.study.settings import Settings

OFFERS_AHEAD = 2
"""The pair on screen, and the next one, which loads meanwhile."""
_CHECK_DISTANCE = 5
"""A check repeats a pair from at least this many pairs ago."""
_ANONYMOUS = "anonymous "

Label = Annotated[str, Field(max_length=100, pattern=r"^[^\p{C}]*$")]
State = dict[str, Any]


class Visitor(BaseModel):
    token: str = Field(pattern=r"^[0-9a-f]{32}$")
    """Made by the browser, so that a repeated request to join makes one rater."""
    name: Label = ""
    prolific_study: Label = ""
    prolific_session: Label = ""


class Consent(Visitor):
    consent: Literal[True]
    licence: bool | None = None


class Vote(BaseModel):
    token: str = Field(max_length=32)
    offer: int = Field(ge=0, lt=2**63)
    choice: Literal["left", "right"]
    response_s: float = Field(ge=0, allow_inf_nan=False)


class Sessions:
    """Each method is one transaction, and returns what the rater's page should show next."""

    def __init__(self, database: Database, settings: Settings, pairs: LivePairs) -> None:
        self._database, self._settings, self._pairs = database, settings, pairs

    def resume(self, visitor: Visitor) -> State:
        with self._database.transaction():
            if rater := self._recognise(visitor):
                return self._state(rater)
            return {"stage": "full" if self._is_full() else "welcome"}

    def join(self, consent: Consent) -> State:
        with self._database.transaction():
            if rater := self._recognise(consent):
                return self._state(rater)
            return {"stage": "full"} if self._is_full() else self._state(self._enrol(consent))

    def vote(self, vote: Vote) -> State:
        """Store the first answer to an offer. A repeat changes nothing and is acknowledged."""
        database = self._database
        with database.transaction():
            rater = self._rater_with(vote.token)
            offers = database.rows("SELECT * FROM offers WHERE id = ?", vote.offer)
            if not rater or not offers or offers[0]["rater"] != rater["id"]:
                raise HTTPException(403, "This pair was not offered to you.")
            database.rows(
                "INSERT INTO votes VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (offer) DO NOTHING",
                *(vote.offer, vote.choice, round(vote.response_s, 3), time.time()),
            )
            left, right = offers[0]["left_clip"], offers[0]["right_clip"]
            self._pairs.answered((min(left, right), max(left, right)))
            return self._state(rater)

    def _is_full(self) -> bool:
        return self._database.value("SELECT count(*) FROM raters") >= self._settings.max_raters

    def _rater_with(self, token: str) -> sqlite3.Row | None:
        query = "SELECT raters.* FROM browsers JOIN raters ON rater = id WHERE token = ?"
        return next(iter(self._database.rows(query, token)), None)

    def _recognise(self, visitor: Visitor) -> sqlite3.Row | None:
        """Find a rater by their browser, or by the ID in their link on another browser."""
        if rater := self._rater_with(visitor.token):
            return rater
        name = visitor.name.strip()
        if name.startswith(_ANONYMOUS):
            raise HTTPException(403, "The participant ID in this link cannot be used.")
        for rater in self._database.rows("SELECT * FROM raters WHERE name = ?", name):
            if rater["prolific_session"] != visitor.prolific_session:
                raise HTTPException(403, "This participant ID has already taken part.")
            self._database.rows("INSERT INTO browsers VALUES (?, ?)", visitor.token, rater["id"])
            return rater
        return None

    def _enrol(self, consent: Consent) -> sqlite3.Row:
        database, settings = self._database, self._settings
        if settings.licence_question and consent.licence is None:
            raise HTTPException(422, "Please answer the question about your licence.")
        number = database.value("SELECT count(*) + 1 FROM raters")
        clips = len(self._pairs.mu)
        database.rows(
            "INSERT INTO raters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            number,
            consent.name.strip() or f"{_ANONYMOUS}{number}",
            consent.prolific_study,
            consent.prolific_session,
            settings.consent,
            consent.licence,
            bool(settings.licence_question and settings.require_licence and not consent.licence),
            settings.practice_pairs,
            min(settings.pairs_per_rater, clips * (clips - 1) // 2),
            time.time(),
        )
        database.rows("INSERT INTO browsers VALUES (?, ?)", consent.token, number)
        return database.rows("SELECT * FROM raters WHERE id = ?", number)[0]

    def _state(self, rater: sqlite3.Row) -> State:
        if rater["screened_out"]:
            return {"stage": "screened_out", "code": self._settings.screen_out_code}
        offered = self._database.value("SELECT count(*) FROM offers WHERE rater = ?", rater["id"])
        total = rater["practice_pairs"] + rater["pairs"]
        offers = self._open_offers(rater)
        if missing := range(offered, min(total, offered + OFFERS_AHEAD - len(offers))):
            for position in missing:
                self._offer(rater, position)
            offers = self._open_offers(rater)
        if not offers:
            return {"stage": "finished", "code": self._settings.completion_code}
        counts = {"practice_pairs": rater["practice_pairs"], "pairs": rater["pairs"]}
        return {"stage": "judging", "offers": offers, **counts}

    def _open_offers(self, rater: sqlite3.Row) -> list[dict[str, Any]]:
        rows = self._database.rows(
            """SELECT id, position, (SELECT alias FROM clips WHERE id = left_clip) AS "left",
                (SELECT alias FROM clips WHERE id = right_clip) AS "right"
            FROM offers WHERE rater = ? AND NOT EXISTS (SELECT 1 FROM votes WHERE offer = offers.id)
            ORDER BY position""",
            rater["id"],
        )
        return list(map(dict, rows))

    def _offer(self, rater: sqlite3.Row, position: int) -> None:
        number, every = position - rater["practice_pairs"] + 1, self._settings.check_every
        repeats = None
        if number < 1:
            kind, sides = "practice", random.sample(range(len(self._pairs.mu)), 2)
        elif every and number % every == 0 and (earlier := self._to_repeat(rater, position)):
            kind, repeats = "check", earlier["id"]
            sides = [earlier["right_clip"], earlier["left_clip"]]
        else:
            pair = self._pairs.choose(lambda pair: self._is_new(rater, pair))
            assert pair, "a rater is never due more pairs than there are"
            kind, sides = "main", random.sample(pair, 2)
        self._database.rows(
            "INSERT INTO offers VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            *(rater["id"], position, kind, *sides, repeats),
        )

    def _is_new(self, rater: sqlite3.Row, pair: Pair) -> bool:
        return not self._database.value(
            """SELECT 1 FROM offers WHERE rater = ? AND kind = 'main'
            AND left_clip IN (?, ?) AND right_clip IN (?, ?)""",
            *(rater["id"], *pair, *pair),
        )

    def _to_repeat(self, rater: sqlite3.Row, position: int) -> sqlite3.Row | None:
        """The clearest earlier pair, on which an attentive rater is likeliest to be consistent."""
        earlier = self._database.rows(
            """SELECT id, left_clip, right_clip FROM offers
            WHERE rater = ? AND position <= ? AND kind = 'main'
                AND id NOT IN (SELECT repeats FROM offers WHERE rater = ? AND kind = 'check')
            ORDER BY position DESC LIMIT 100""",
            *(rater["id"], position - _CHECK_DISTANCE, rater["id"]),
        )
        mu = self._pairs.mu
        return max(
            earlier, key=lambda row: abs(mu[row["left_clip"]] - mu[row["right_clip"]]), default=None
        )
