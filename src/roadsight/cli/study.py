"""`roadsight study`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import BlurOption
from roadsight.cli.output import wrote
from roadsight.core import defaults
from roadsight.core.errors import name_some

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Raters = Annotated[list[str], typer.Argument(metavar="RATER", help="Raters' names or labels.")]
Clips = Annotated[
    list[Path], typer.Argument(metavar="CLIPS", help="Videos or stills, or folders of them.")
]


def create(
    folder: Folder,
    clips: Clips,
    pairing: Annotated[
        defaults.Pairing, typer.Option(help="random is the paper's protocol.")
    ] = defaults.PAIRING,
    pairs_per_rater: Annotated[
        int, typer.Option(min=1, metavar="N", help="Pairs for each rater.")
    ] = defaults.PAIRS_PER_RATER,
    blur: BlurOption = True,
) -> None:
    """Make a study from clips.

    Example: roadsight study create mystudy clips/
    """
    study = roadsight.Study.create(**locals())
    typer.echo(f"Made a study of {len(study.intake.added):,} clips.")
    typer.echo(
        f"Edit the consent, your contact and the wording in {folder / 'study.toml'}, then run:"
    )
    typer.echo(f"  roadsight study serve {shlex.quote(str(folder))}")
    raise typer.Exit(bool(study.intake.failures))


def add(folder: Folder, clips: Clips, blur: BlurOption = True) -> None:
    """Add clips, even while the study runs.

    Example: roadsight study add mystudy more-clips/
    """
    study = roadsight.Study(folder)
    study.add(clips, blur=blur)
    intake = study.intake
    typer.echo(
        f"Added {len(intake.added):,} clips; {len(intake.already_there):,} were there already."
    )
    raise typer.Exit(bool(intake.failures))


def serve(
    folder: Folder,
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to your network.")] = defaults.HOST,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="0 picks a free one.")
    ] = defaults.PORT,
    url: Annotated[
        str | None, typer.Option(help="The public address to print links with, behind a proxy.")
    ] = None,
) -> None:
    """Run the study's web app until Ctrl-C.

    Example: roadsight study serve mystudy
    """
    study = roadsight.Study(folder)
    for reminder in study.reminders():
        typer.echo(reminder, err=True)
    study.serve(host=host, port=port, url=url)


def status(folder: Folder) -> None:
    """Print progress, reliability and doubtful raters.

    Example: roadsight study status mystudy
    """
    study = roadsight.Study(folder)
    progress, results = study.progress(), study.results()
    raters = results.raters
    typer.echo(f"Clips: {progress.clips:,}")
    typer.echo(f"Judgements: {progress.judgements:,} of {progress.goal:,}")
    typer.echo(
        f"Raters: {progress.raters:,} ({progress.raters_at_work} at work, "
        f"{(raters['state'] == 'finished').sum()} finished, {raters['excluded'].sum()} excluded, "
        f"{(raters['state'] == 'screened out').sum()} turned away)"
    )
    if progress.erased:
        typer.echo(f"Withdrawn, erased or reset: {progress.erased:,}")
    if results.review and (reliability := results.review.reliability):
        typer.echo(f"Reliability: {reliability.at():.2f}. {reliability.advice}")
    if len(flagged := raters[raters["flag"] != ""]):
        typer.echo(f"Flagged: {name_some(flagged['rater'] + ' (' + flagged['flag'] + ')', 20)}")
    if unchecked := ((raters["answered"] > 0) & ~raters["checked"]).sum():
        typer.echo(f"Raters with too few judgements to check: {unchecked:,}")


def exclude(
    folder: Folder,
    raters: Raters,
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
) -> None:
    """Stop counting raters. Their votes are kept.

    Example: roadsight study exclude mystudy "anonymous 7"
    """
    roadsight.Study(folder).exclude(raters, undo=undo)
    typer.echo(f"{'Counting' if undo else 'No longer counting'} {name_some(raters)}.")


def erase(folder: Folder, raters: Raters) -> None:
    """Delete raters, their IDs, consent and votes for good.

    Example: roadsight study erase mystudy KQMF-2936
    """
    roadsight.Study(folder).erase(raters)
    typer.echo(f"Erased {name_some(raters)} from the study.")
    typer.echo(
        "Earlier exports and backups still hold them: export again, delete any .bak file that "
        "this leaves, and replace backups."
    )


def reset(folder: Folder, raters: Raters) -> None:
    """Let raters who were turned away by mistake start again.

    Example: roadsight study reset mystudy KQMF-2936
    """
    roadsight.Study(folder).reset(raters)
    typer.echo(f"{name_some(raters)} can reload the page and start again.")


def backup(
    folder: Folder,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="A new folder; by default beside DIR."),
    ] = None,
) -> None:
    """Copy the whole study, even while it runs.

    Example: roadsight study backup mystudy -o backups/monday
    """
    wrote(roadsight.Study(folder).backup(out))


def export(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="By default DIR/export.")
    ] = None,
) -> None:
    """Write judgements, ratings, raters, consents, every vote and a report.

    Example: roadsight study export mystudy -o results/
    """
    out = out or folder / "export"
    results = roadsight.Study(folder).export(out)
    typer.echo(f"Exported {len(results.judgements):,} judgements.")
    if names := [f"{name}.csv" for name in results.tables_with_ids]:
        names += ["report.html"] * results.report_shows_ids
        typer.echo(
            f"Participant IDs, such as Prolific's, are in {name_some(names)}. Keep those private."
        )
    wrote("judgements.csv", "ratings.csv", results.review and "report.html", inside=out)


COMMANDS = (create, add, serve, status, exclude, erase, reset, backup, export)
