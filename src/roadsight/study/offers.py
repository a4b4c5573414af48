"""The pairs that a rater is asked about. Each method runs inside its caller's transaction."""

import random
import sqlite3
from collections.abc import Callable
from typing import Any

from roadsight.ratings.pairing import Pair
from roadsight.study.database import Database
from roadsight.study.live_pairs import LivePairs
from roadsight.study.settings import Settings

OFFERS_AHEAD = 2
"""The pair on screen, and the next one, which loads meanwhile."""
_CHECK_DISTANCE = 5
"""A check repeats a pair from at least this many pairs ago."""
_ANSWERED = "EXISTS (SELECT 1 FROM votes WHERE offer = offers.id)"


class Offers:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        pairs: LivePairs,
        lost_clips: Callable[[], set[int]],
    ) -> None:
        self._database, self._settings, self._pairs = database, settings, pairs
        self._lost_clips = lost_clips

    @property
    def clips(self) -> int:
        return len(self._pairs.mu)

    def due(self, rater: sqlite3.Row) -> list[dict[str, Any]]:
        """The rater's unanswered offers, topped up to `OFFERS_AHEAD`."""
        offered = self._database.value("SELECT count(*) FROM offers WHERE rater = ?", rater["id"])
        total = rater["practice_pairs"] + rater["pairs"]
        offers = self._open(rater)
        if missing := range(offered, min(total, offered + OFFERS_AHEAD - len(offers))):
            for position in missing:
                self._offer(rater, position)
            offers = self._open(rater)
        return offers

    def last_answered(self, rater: sqlite3.Row) -> dict[str, int] | None:
        """The offer whose answer can be taken back. None while an answer waits to be redone."""
        for offer in self._database.rows(
            f"""SELECT id, taken_back, {_ANSWERED} AS answered FROM offers
            WHERE rater = ? AND (answered OR taken_back) ORDER BY position DESC LIMIT 1""",
            rater["id"],
        ):
            if offer["answered"]:
                return {"offer": offer["id"], "taken_back": offer["taken_back"]}
        return None

    def release(self, offer: sqlite3.Row) -> None:
        """Let other raters have this offer's pair."""
        left, right = offer["left_clip"], offer["right_clip"]
        self._pairs.answered((min(left, right), max(left, right)))

    def replace_if_lost(self, rater: sqlite3.Row, offer: sqlite3.Row) -> None:
        if self._lost_clips() & {offer["left_clip"], offer["right_clip"]}:
            self._database.rows(f"DELETE FROM offers WHERE id = ? AND NOT {_ANSWERED}", offer["id"])
            if self._database.value("SELECT changes()"):
                self.release(offer)
                self._offer(rater, offer["position"])

    def _open(self, rater: sqlite3.Row) -> list[dict[str, Any]]:
        rows = self._database.rows(
            f"""SELECT id, position, taken_back,
                (SELECT alias FROM clips WHERE id = left_clip) AS "left",
                (SELECT alias FROM clips WHERE id = right_clip) AS "right"
            FROM offers WHERE rater = ? AND NOT {_ANSWERED} ORDER BY position""",
            rater["id"],
        )
        return list(map(dict, rows))

    def _offer(self, rater: sqlite3.Row, position: int) -> None:
        number, every = position - rater["practice_pairs"] + 1, self._settings.check_every
        repeats, lost = None, self._lost_clips()
        if number < 1:
            usable = [clip for clip in range(self.clips) if clip not in lost]
            kind = "practice"
            sides = random.sample(usable if len(usable) > 1 else range(self.clips), 2)
        elif every and number % every == 0 and (earlier := self._to_repeat(rater, position, lost)):
            kind, repeats = "check", earlier["id"]
            sides = [earlier["right_clip"], earlier["left_clip"]]
        else:
            choose = self._pairs.choose
            pair = choose(lambda pair: lost.isdisjoint(pair) and self._is_new(rater, pair))
            pair = pair or choose(lambda pair: self._is_new(rater, pair))
            assert pair, "a rater is never due more pairs than there are"
            kind, sides = "main", random.sample(pair, 2)
        self._database.rows(
            "INSERT INTO offers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)",
            *(rater["id"], position, kind, *sides, repeats, self._settings.pairing),
        )

    def _is_new(self, rater: sqlite3.Row, pair: Pair) -> bool:
        return not self._database.value(
            """SELECT 1 FROM offers WHERE rater = ? AND kind = 'main'
            AND left_clip IN (?, ?) AND right_clip IN (?, ?)""",
            *(rater["id"], *pair, *pair),
        )

    def _to_repeat(self, rater: sqlite3.Row, position: int, lost: set[int]) -> sqlite3.Row | None:
        """The clearest earlier pair, on which an attentive rater is likeliest to be consistent."""
        earlier = self._database.rows(
            f"""SELECT id, left_clip, right_clip FROM offers
            WHERE rater = ? AND position <= ? AND kind = 'main' AND {_ANSWERED}
                AND id NOT IN (SELECT repeats FROM offers WHERE rater = ? AND kind = 'check')
            ORDER BY position DESC LIMIT 100""",
            *(rater["id"], position - _CHECK_DISTANCE, rater["id"]),
        )
        mu = self._pairs.mu
        return max(
            (row for row in earlier if lost.isdisjoint((row["left_clip"], row["right_clip"]))),
            key=lambda row: abs(mu[row["left_clip"]] - mu[row["right_clip"]]),
            default=None,
        )
