"""Ratings from pairwise judgements."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from roadsight.arguments import as_list, public
from roadsight.errors import InputError
from roadsight.outputs.checks import check_output, check_table_output
from roadsight.ratings.fit import Method
from roadsight.ratings.groups import warn_if_disconnected
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.review import Review
from roadsight.storage import PathLike, write_bytes
from roadsight.tables.reader import TableSource
from roadsight.tables.writer import write_table


@public
def rate(
    judgements: TableSource,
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
    if exclude_careless:
        raters = Review(table, exclude=excluded).raters
        excluded |= set(raters.loc[raters["flag"].isin(["careless", "opposite"]), "rater"])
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
        write_bytes(report, ratings_report(review, name))
    return ratings
