"""Choosing pairs for a running study, from ratings that are refitted in the background."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from roadsight.core.defaults import Pairing
from roadsight.ratings.converged import ROUGH, fit_converged
from roadsight.ratings.groups import find_groups
from roadsight.ratings.outcomes import Outcomes
from roadsight.ratings.pairing import Pair, PairChooser
from roadsight.study.database import Database
from roadsight.study.raters import LEFT_OUT

_ABANDONED_AFTER_S = 300


class LivePairs:
    """Nothing here is the only copy: after a restart it is rebuilt from the database."""

    def __init__(self, folder: Path, pairing: Pairing) -> None:
        # Its own connection, so that reading for a refit never holds up a vote.
        self._database = Database(folder)
        self._pairing = pairing
        self._lock = threading.Lock()
        self._on_screen: dict[Pair, float] = {}
        self._votes = np.zeros((0, 5), int)
        """Each vote's id, offer, rater, winner and loser."""
        self._fitted_to: tuple[object, ...] = (0,)
        self.refit()

    def choose(self, is_new: Callable[[Pair], bool]) -> Pair | None:
        """Pick a pair that is new to the rater and, unless none is, on nobody else's screen."""
        with self._lock:
            pair = self._chooser.choose(lambda pair: pair not in self._on_screen and is_new(pair))
            pair = pair or self._chooser.choose(is_new)
            if pair:
                self._on_screen[pair] = time.monotonic()
            return pair

    def answered(self, pair: Pair) -> None:
        with self._lock:
            self._on_screen.pop(pair, None)

    @property
    def mu(self) -> np.ndarray:
        return self._chooser.beliefs.mu

    def refit(self) -> None:
        """Catch up with clips and raters, and with votes once there are enough to matter."""
        database = self._database
        with database.transaction(write=False):
            (facts,) = database.rows(f"SELECT (SELECT count(*) FROM clips), {LEFT_OUT}")
            new_votes = database.rows(
                """SELECT votes.id, offer, rater, iif(choice = 'left', left_clip, right_clip),
                    iif(choice = 'left', right_clip, left_clip)
                FROM votes JOIN offers ON offer = offers.id
                WHERE votes.id > ? AND kind = 'main' ORDER BY votes.id""",
                int(self._votes[:, 0][-1:].sum()),
            )
            if self._fitted_to == tuple(facts) and len(new_votes) < self._chooser.plan_size:
                return
            raters = [row[0] for row in database.rows("SELECT id FROM raters WHERE NOT excluded")]
        size, new = facts[0], np.array(new_votes, int).reshape(-1, 5)
        if size == self._fitted_to[0]:
            chooser = self._chooser
        else:
            chooser = PairChooser(size, self._pairing, np.random.default_rng())
        # A second vote on an offer replaces one that was taken back.
        self._votes = np.concatenate([self._votes[~np.isin(self._votes[:, 1], new[:, 1])], new])
        counted = self._votes[np.isin(self._votes[:, 2], raters)]
        outcomes = Outcomes(counted[:, 3], counted[:, 4], np.zeros(len(counted), bool), size)
        beliefs = fit_converged(outcomes, start=chooser.beliefs, tolerance=ROUGH)
        groups = find_groups(outcomes)
        with self._lock:
            oldest = time.monotonic() - _ABANDONED_AFTER_S
            self._on_screen = {pair: at for pair, at in self._on_screen.items() if at > oldest}
            waiting = np.bincount(np.array(list(self._on_screen), int).ravel(), minlength=size)
            chooser.update(beliefs, outcomes.comparisons, waiting, groups)
            self._chooser: PairChooser = chooser
        self._fitted_to = tuple(facts)

    def close(self) -> None:
        self._database.close()
