"""Ratings from pairwise judgements."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike, write_bytes
from roadsight.outputs.checks import check_output, check_table_output
from roadsight.ratings.groups import warn_if_disconnected
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.review import Review
from roadsight.tables.reader import TableSource
from roadsight.tables.writer import write_table


@public
def rate(
    judgements: TableSource,
    *,
    out: PathLike | None = None,
    report: PathLike | None = None,
    rater_table: PathLike | None = None,
    method: defaults.Method = defaults.METHOD,
    exclude: Collection[str] = (),
    exclude_careless: bool = False,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return `item,mu,sigma,comparisons`, highest rating first.

    Args:
        judgements: a table of `winner,loser` or `left,right,choice`.
        out, report, rater_table: files for the ratings, a page on them, and each rater's figures.
        method: `converged`, or the paper's single `online` pass.
        exclude, exclude_careless: raters to leave out, and whether to add those flagged careless
            or opposite. `attrs["excluded"]` lists them all.
        columns: unusual column names by role, such as `{"winner": "picked"}`.
    """
    source = None if isinstance(judgements, pd.DataFrame) else judgements
    check_table_output(out, source)
    check_table_output(rater_table, source)
    check_output(report, source)
    outputs = [Path(path).resolve() for path in (out, report, rater_table) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError(f"{max(outputs, key=outputs.count)}: two outputs have this name.")
    table = read_judgements(judgements, columns=columns)
    excluded = set(map(str, as_list(exclude)))
    if (exclude_careless or rater_table) and (table["rater"] == "").all():
        raise InputError("the judgements name no raters; say which column does with --rater.")
    review = Review(table, method=method, exclude=excluded)
    if exclude_careless:
        flagged = review.raters["flag"].isin(["careless", "opposite"])
        if flagged.any():
            excluded |= set(review.raters["rater"][flagged])
            review = Review(table, method=method, exclude=excluded)
    ratings = review.ratings
    ratings.attrs["excluded"] = sorted(excluded)
    warn_if_disconnected(ratings)
    if out:
        write_table(ratings, out)
    if rater_table:
        write_table(review.raters, rater_table)
    if report:
        from roadsight.reports.ratings import ratings_report

        name = Path(source).name if source else "a data frame"
        write_bytes(report, ratings_report(review.complete(), name))
    return ratings
