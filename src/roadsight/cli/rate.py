"""`roadsight rate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import roadsight
from roadsight.cli.options import OutFile
from roadsight.cli.output import wrote
from roadsight.core import defaults
from roadsight.core.errors import name_some


def _column(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column that holds {holds}.")


def rate(
    judgements: Annotated[
        Path, typer.Argument(metavar="JUDGEMENTS", help="A CSV, TSV or Excel table.")
    ],
    out: OutFile,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an HTML report on raters and reliability."),
    ] = None,
    rater_table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each rater's figures as CSV.")
    ] = None,
    method: Annotated[
        defaults.Method,
        typer.Option(help="online is the paper's single pass, which depends on row order."),
    ] = defaults.METHOD,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="RATER", help="Leave a rater out; repeatable.")
    ] = None,
    exclude_careless: Annotated[
        bool,
        typer.Option("--exclude-careless", help="Leave out raters flagged careless or opposite."),
    ] = False,
    winner: Annotated[str | None, _column("the chosen item")] = None,
    loser: Annotated[str | None, _column("the other item")] = None,
    left: Annotated[str | None, _column("the item shown on the left")] = None,
    right: Annotated[str | None, _column("the item shown on the right")] = None,
    choice: Annotated[str | None, _column("left, right, tie or the chosen item")] = None,
    left_won: Annotated[str | None, _column("1 if the left item won and 0 if not")] = None,
    rater: Annotated[str | None, _column("who judged")] = None,
    tie: Annotated[str | None, _column("1 for a tie")] = None,
    within: Annotated[str | None, _column("a scene; items become SCENE/ITEM")] = None,
) -> None:
    """Turn pairwise judgements into ratings.

    The table has winner,loser or left,right,choice, and may have rater and tie.

    Example: roadsight rate judgements.csv -o ratings.csv --report ratings.html
    """
    roles = {"winner": winner, "loser": loser, "left": left, "right": right, "choice": choice}
    roles |= {"left_won": left_won, "rater": rater, "tie": tie, "within": within}
    ratings = roadsight.rate(
        judgements,
        out=out,
        report=report,
        rater_table=rater_table,
        method=method,
        exclude=exclude or (),
        exclude_careless=exclude_careless,
        columns={role: name for role, name in roles.items() if name},
    )
    if ratings.attrs["excluded"]:
        typer.echo(f"Left out: {name_some(ratings.attrs['excluded'], 20)}.")
    count = ratings["comparisons"].sum() // 2
    typer.echo(f"Rated {len(ratings):,} items from {count:,} judgements.")
    wrote(out, rater_table, report)
