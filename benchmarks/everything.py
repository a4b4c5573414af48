"""Every command, API call and page: on a small input, a usual one and ten times the usual.

python benchmarks/everything.py [NAME...] [--sizes small usual] [--inputs DIR] [--no-calls]
"""

import argparse
import os
import shutil
import sys
import tempfile
import warnings
from collections import defaultdict
from contextlib import chdir
from functools import cache
from pathlib import Path

import pandas as pd
from inputs import SIZES, make_inputs, make_street
from jobs import Job, jobs
from measure import BASELINES, ROADSIGHT, run, seconds
from pages import report_seconds, study_seconds

import roadsight

SERVE = "study serve"


def start_afresh(root: Path, *, cached: bool = False) -> None:
    """Leave no results, and nothing cached but the networks and, if asked, the features."""
    kinds = "features", "counts", "sketches"
    for path in (Path("out"), Path("copy"), *(root / "cold" / kind for kind in kinds)):
        shutil.rmtree(path, ignore_errors=True)
    shutil.copytree("study", "copy")
    os.environ["ROADSIGHT_CACHE"] = str(root / ("warm" if cached else "cold"))
    if cached:
        roadsight.extract_features("rated")


@cache
def baseline_seconds(line: str) -> float:
    return run(*BASELINES, *line.split()).seconds


def measure(root: Path, job: Job, size: str, *, calls: bool) -> dict[str, float]:
    start_afresh(root, cached=job.cached)
    row = dict(zip(("command", "MB"), run(*ROADSIGHT, *job.line.split()), strict=True))
    if Path("out/report.html").exists():
        row["page"] = report_seconds(Path("out/report.html"))
    # The first call also pays for its imports.
    for _ in range(calls * (2 if size == "small" else 1)):
        start_afresh(root, cached=job.cached)
        row["call"] = seconds(job.call)
    if job.baseline and size == "usual":
        start_afresh(root)
        row["ratio"] = baseline_seconds(job.baseline) / row["command"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="rows to time; by default all")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--inputs", type=Path, help="keep the inputs here, for another run")
    parser.add_argument("--no-calls", action="store_true", help="time only the commands")
    arguments = parser.parse_args()
    os.environ["PYTHONWARNINGS"] = "ignore"
    warnings.simplefilter("ignore")
    rows = defaultdict(dict)

    def record(name: str, size: str, figures: dict[str, float]) -> None:
        rows[name] |= {(kind, size): value for kind, value in figures.items()}
        print(
            name, size, {kind: round(value, 2) for kind, value in figures.items()}, file=sys.stderr
        )

    with tempfile.TemporaryDirectory() as scratch:
        root = (arguments.inputs or Path(scratch)).absolute()
        if not (street := root / "street.mp4").exists():
            make_street(street)
        os.environ["ROADSIGHT_CACHE"] = str(root / "cold")
        roadsight.score(street)
        for size in arguments.sizes:
            if not (root / size).exists():
                make_inputs(root / size, street, SIZES[size])
            with chdir(root / size):
                for name, job in jobs(SIZES[size]).items():
                    if name in (arguments.names or [name]) and (job.sized or size == "small"):
                        record(name, size, measure(root, job, size, calls=not arguments.no_calls))
                if SERVE in (arguments.names or [SERVE]):
                    start_afresh(root)
                    waits, megabytes = study_seconds("copy")
                    for name, wait in waits.items():
                        record(name, size, {"command": wait, "MB": megabytes})
    table = pd.DataFrame.from_dict(rows, orient="index")
    if {"usual", "large"} <= set(arguments.sizes):
        table["growth", "large"] = table["command", "large"] / table["command", "usual"]
    order = ["command", "growth", "call", "page", "MB", "ratio"]
    print(table.reindex(columns=order, level=0).round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
