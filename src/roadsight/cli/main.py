"""The `roadsight` command."""

import sys
import warnings

import typer

from roadsight import __version__
from roadsight.cli import (
    clips,
    driver,
    evaluation,
    explain,
    features,
    probe,
    rate,
    score,
    simulate,
    study,
    train,
    watch,
)
from roadsight.errors import RoadsightError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"roadsight {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """How much attention a road demands, and what a driving network sees."""


_LOAD = (score, explain, watch, clips, study, rate, train, features, evaluation)
_DRIVING = (simulate, driver, probe)
for _commands in (*_LOAD, *_DRIVING):
    _commands.register(app)


def main() -> None:
    """Run a command, and turn each expected failure into one line and an exit code."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(prog_name="roadsight")
    except RoadsightError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}.")
    except MemoryError:
        sys.exit("error: the machine ran out of memory.")
    except SystemExit as stop:
        if stop.code == 130:  # Typer's translation of Ctrl-C
            typer.echo("Interrupted. No half-written file was left.", err=True)
        raise
