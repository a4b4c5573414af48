"""How far a study has come, for its owner."""

from dataclasses import dataclass

from roadsight.study.database import VOTES_AND_OFFERS, Database
from roadsight.study.raters import ERASED
from roadsight.study.settings import Settings


@dataclass(frozen=True)
class Progress:
    clips: int
    judgements: int
    """Those that count: no practice, checks or excluded raters."""
    goal: int
    raters: int
    raters_at_work: int
    """Those who answered in the last five minutes and have more to do."""
    erased: int
    """Those who withdrew, or were erased or reset. They are in no other figure."""


def read_progress(database: Database, settings: Settings) -> Progress:
    clips = database.value("SELECT count(*) FROM clips")
    answered = f"FROM {VOTES_AND_OFFERS} CROSS JOIN raters ON rater = raters.id"
    return Progress(
        clips=clips,
        judgements=database.value(
            f"SELECT count(*) {answered} WHERE kind = 'main' AND NOT excluded"
        ),
        goal=clips * settings.comparisons_per_clip // 2,
        raters=database.value("SELECT count(*) FROM raters"),
        raters_at_work=database.value(f"""
            SELECT count(*) FROM (
                SELECT 1 {answered} WHERE received > strftime('%s', 'now') - 300
                GROUP BY rater HAVING max(position) + 1 < practice_pairs + pairs
            )
        """),
        erased=database.value(f"SELECT {ERASED}"),
    )
