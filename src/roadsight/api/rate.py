"""Ratings from pairwise judgements."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from roadsight.errors import InputError
from roadsight.ratings.fit import Method, fit_ratings
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.review import counted_rows, review_judgements
from roadsight.storage import PathLike
from roadsight.tables import write_table


def rate(
    judgements: PathLike | pd.DataFrame,
    *,
    out: PathLike | None = None,
    report: PathLike | None = None,
    rater_table: PathLike | None = None,
    method: Method = "converged",
    exclude: Collection[str] = (),
    exclude_careless: bool = False,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return `item,mu,sigma,comparisons`, highest rating first.

    `out` gets that table, `report` an HTML page on whether to trust it, and `rater_table` each
    rater's figures. `exclude` names raters to leave out, and `exclude_careless` adds those
    flagged careless or opposite; `attrs["excluded"]` lists them all. `columns` maps roles to
    unusual column names, such as `{"winner": "picked"}`.
    """
    source = None if isinstance(judgements, pd.DataFrame) else judgements
    paths = [Path(path).resolve() for path in (source, out, report, rater_table) if path]
    for path in paths:
        if paths.count(path) > 1:
            raise InputError(f"{path}: this file is named twice, and would be overwritten.")

    table = read_judgements(judgements, columns=columns)
    excluded = {exclude} if isinstance(exclude, str) else set(map(str, exclude))
    if (exclude_careless or rater_table) and (table["rater"] == "").all():
        raise InputError("the judgements name no raters; say which column does with --rater.")
    if exclude_careless:
        raters = review_judgements(table, exclude=excluded).raters
        excluded |= set(raters.loc[raters["flag"].isin(["careless", "opposite"]), "rater"])
    ratings = fit_ratings(table[counted_rows(table, excluded)], method=method)
    ratings.attrs["excluded"] = sorted(excluded)
    if out:
        write_table(ratings, out)
    if report or rater_table:
        review = review_judgements(table, method=method, exclude=excluded)
        if rater_table:
            write_table(review.raters, rater_table)
        if report:
            from roadsight.reports.ratings import write_ratings_report

            write_ratings_report(report, review, Path(source).name if source else "a data frame")
    return ratings
