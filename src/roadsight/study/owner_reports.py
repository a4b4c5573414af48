"""The owner's analysis and exports, made in a process of their own.

They take seconds in a large study, and in a thread they would keep raters' votes waiting.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.core.storage import write_json
from roadsight.study.database import Database, StorageError
from roadsight.study.results import read_results
from roadsight.tables.writer import write_table

ANALYSIS = "analysis.json"


def make_report(folder: Path, name: str) -> bytes:
    """Return `ANALYSIS`, or one of the results' tables if `name` is TABLE.csv."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-P", "-m", __name__, str(folder), str(Path(scratch, name))]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            why = done.stderr.strip().rpartition("\n")[2]
            raise StorageError(f"{folder}: {name} could not be made. {why}")
        return Path(scratch, name).read_bytes()


def _write_report(folder: Path, path: Path) -> None:
    with Database(folder) as database:
        if path.name == ANALYSIS:
            write_json(path, _analyse(database))
        else:
            write_table(getattr(read_results(database), path.stem), path)


def _analyse(database: Database) -> dict[str, Any]:
    results = read_results(database)
    clips = database.table("SELECT item, alias FROM clips ORDER BY id")
    ratings = results.ratings.set_index("item")
    # Clips with no rating yet come last, so that all can be watched before the launch.
    clips = clips.join(ratings, on="item").sort_values("mu", ascending=False, kind="stable")
    review = results.review
    reliability = review and review.reliability
    return {
        "judgements": len(results.judgements),
        "reliability": reliability and reliability.at(),
        "advice": reliability and reliability.advice,
        "left_share": review and review.side_bias and review.side_bias.left_share,
        "groups": int(ratings["group"].max()) if "group" in ratings else 1,
        "raters": _records(results.raters),
        "clips": _records(clips),
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON holds them, with null for NaN."""
    return list(json.loads(table.to_json(orient="records", double_precision=4)))


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(5)
    _write_report(Path(sys.argv[1]), Path(sys.argv[2]))
