"""A rater's path through a study: joining, voting, changing their mind and withdrawing.

A refusal's detail is the name of the words that the rater's page then shows.
"""

import sqlite3
import time
from typing import Annotated, Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field

from roadsight.study.consent import record_welcome_page
from roadsight.study.database import Database
from roadsight.study.offers import Offers
from roadsight.study.raters import ANONYMOUS, EVER_JOINED, erase_raters
from roadsight.study.schema import random_label
from roadsight.study.settings import Settings

Name = Annotated[str, Field(max_length=100, pattern=r"^[^\p{C}]*$")]
Count = Annotated[int, Field(ge=0, lt=2**63)]
State = dict[str, Any]


class Browser(BaseModel):
    token: str = Field(pattern=r"^[0-9a-f]{32}$")
    """Made by the browser, so that a repeated request to join makes one rater."""


class Visitor(Browser):
    name: Name = ""
    from_prolific: bool = False
    prolific_study: Name = ""
    prolific_session: Name = ""


class Consent(Visitor):
    consent: Literal[True]
    licence: bool | None = None
    shown: Name = ""
    """The digest of the welcome page, which may be older than the server's."""


class Turn(Browser):
    offer: Count
    taken_back: Count = 0
    """As the offer stated it. A request that arrives late thus cannot undo a later one."""


class Vote(Turn):
    choice: Literal["left", "right"]
    response_s: float = Field(ge=0, allow_inf_nan=False)


class Sessions:
    """Each method is one transaction, and returns what the rater's page should show next."""

    def __init__(self, database: Database, settings: Settings, offers: Offers) -> None:
        self._database, self._settings, self._offers = database, settings, offers
        self.welcome_digest = record_welcome_page(database, settings)

    def resume(self, visitor: Visitor) -> State:
        with self._database.transaction():
            if rater := self._recognise(visitor):
                return self._state(rater)
            return self._full() or {"stage": "welcome"}

    def join(self, consent: Consent) -> State:
        with self._database.transaction():
            if rater := self._recognise(consent):
                return self._state(rater)
            return self._full() or self._state(self._enrol(consent))

    def vote(self, vote: Vote) -> State:
        """Store the first answer to an offer. A repeat changes nothing and is acknowledged."""
        with self._database.transaction():
            rater, offer = self._own_offer(vote)
            if vote.taken_back == offer["taken_back"]:
                self._database.rows(
                    "INSERT INTO votes VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (offer) DO NOTHING",
                    *(vote.offer, vote.choice, round(vote.response_s, 3), time.time()),
                )
                self._offers.release(offer)
            return self._state(rater)

    def take_back(self, turn: Turn) -> State:
        """Delete an answer if it is the rater's last, so that its pair is asked again."""
        database = self._database
        with database.transaction():
            rater, _ = self._own_offer(turn)
            if self._offers.last_answered(rater) == turn.model_dump(exclude={"token"}):
                database.rows("DELETE FROM votes WHERE offer = ?", turn.offer)
                update = "UPDATE offers SET taken_back = taken_back + 1 WHERE id = ?"
                database.rows(update, turn.offer)
            return self._state(rater)

    def replace(self, turn: Turn) -> State:
        """Offer another pair in place of one whose clip has gone missing."""
        with self._database.transaction():
            rater, offer = self._own_offer(turn)
            self._offers.replace_if_lost(rater, offer)
            return self._state(rater)

    def withdraw(self, browser: Browser) -> State:
        rater = self._rater_with(browser.token)
        if rater and not rater["may_withdraw"]:
            raise HTTPException(403, "withdraw_elsewhere")
        # With no rater this is a repeat, and the first try may have stopped halfway.
        erase_raters(self._database, [rater["name"]] if rater else [])
        return {"stage": "withdrawn"}

    def _full(self) -> State | None:
        places_taken = self._database.value("SELECT count(*) FROM raters WHERE NOT screened_out")
        if places_taken < self._settings.max_raters:
            return None
        return {"stage": "full", "code": self._settings.full_code}

    def _rater_with(self, token: str) -> sqlite3.Row | None:
        query = "SELECT * FROM browsers JOIN raters ON rater = id WHERE token = ?"
        return next(iter(self._database.rows(query, token)), None)

    def _own_offer(self, turn: Turn) -> tuple[sqlite3.Row, sqlite3.Row]:
        rater = self._rater_with(turn.token)
        offers = self._database.rows("SELECT * FROM offers WHERE id = ?", turn.offer)
        if not rater or not offers or offers[0]["rater"] != rater["id"]:
            raise HTTPException(403, "not_offered")
        return rater, offers[0]

    def _recognise(self, visitor: Visitor) -> sqlite3.Row | None:
        """Find a rater by their browser, or by the ID in their link on another browser."""
        if rater := self._rater_with(visitor.token):
            return rater
        name = visitor.name.strip()
        if name.startswith(ANONYMOUS):
            raise HTTPException(403, "bad_id")
        for rater in self._database.rows("SELECT * FROM raters WHERE name = ?", name):
            if rater["prolific_session"] != visitor.prolific_session:
                raise HTTPException(403, "used_id")
            self._add_browser(visitor, rater["id"], may_withdraw=bool(visitor.prolific_session))
            return rater
        return None

    def _add_browser(self, browser: Browser, rater: int, *, may_withdraw: bool) -> None:
        insert = "INSERT INTO browsers VALUES (?, ?, ?)"
        self._database.rows(insert, browser.token, rater, may_withdraw)

    def _enrol(self, consent: Consent) -> sqlite3.Row:
        database, settings, clips = self._database, self._settings, self._offers.clips
        digest = consent.shown or self.welcome_digest
        shown = database.value("SELECT id FROM consents WHERE digest = ?", digest)
        if shown is None or (settings.licence_question and consent.licence is None):
            raise HTTPException(422, "page_changed")
        number, label = database.value(f"SELECT {EVER_JOINED} + 1"), random_label()
        while database.value("SELECT 1 FROM raters WHERE label = ?", label):
            label = random_label()
        database.rows(
            "INSERT INTO raters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            number,
            consent.name.strip() or f"{ANONYMOUS}{number}",
            label,
            bool(consent.from_prolific or consent.prolific_study or consent.prolific_session),
            consent.prolific_study,
            consent.prolific_session,
            shown,
            consent.licence,
            bool(settings.licence_question and settings.require_licence and not consent.licence),
            settings.practice_pairs,
            min(settings.pairs_per_rater, clips * (clips - 1) // 2),
            time.time(),
        )
        self._add_browser(consent, number, may_withdraw=True)
        return database.rows("SELECT * FROM raters WHERE id = ?", number)[0]

    def _state(self, rater: sqlite3.Row) -> State:
        state = {"label": rater["label"]}
        if rater["screened_out"]:
            return state | {"stage": "screened_out", "code": self._settings.screen_out_code}
        state["last"] = self._offers.last_answered(rater)
        if not (offers := self._offers.due(rater)):
            return state | {"stage": "finished", "code": self._settings.completion_code}
        counts = {"practice_pairs": rater["practice_pairs"], "pairs": rater["pairs"]}
        return state | {"stage": "judging", "offers": offers, **counts}
