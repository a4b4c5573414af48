"""The `roadsight` command."""

import atexit
import gc
import io
import signal
import sys
import warnings
from collections.abc import Callable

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
    view,
    watch,
)
from roadsight.cli.memory_cap import fit_under_memory_cap
from roadsight.core.errors import RoadsightError, cause_of, is_out_of_memory


def _group(summary: str, example: str, *commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(
        help=f"{summary}\n\nExample: roadsight {example}",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in commands:
        group.command()(command)
    return group


app = _group(
    "How much attention a road demands, and what a driving network sees.",
    "score drive.mp4 -o results/",
    *(
        score.demo,
        score.score,
        view.view,
        explain.explain,
        watch.watch,
        clips.clips,
        rate.rate,
        train.train,
    ),
    *(features.features, evaluation.evaluate, evaluation.compare, simulate.simulate, probe.probe),
)
_study = _group(
    "Collect people's pairwise judgements of clips in a web app.",
    "study create mystudy clips/ && roadsight study serve mystudy",
    *study.COMMANDS,
)
_driver = _group(
    "Networks that predict steer and throttle from video.",
    "driver train my_tub -o car.model",
    *driver.COMMANDS,
)
app.add_typer(_study, name="study")
app.add_typer(_driver, name="driver")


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
    fit_under_memory_cap()


def _skip_last_collection() -> None:
    # Triton, which PyTorch may load, would print pages on the objects that it sees left over.
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    """Run a command, and turn each expected failure into one line and an exit code."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows is not UTF-8
    # A scheduler's or a container's stop should clear scratch files as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Searching the libraries' objects for garbage, as they load and at exit, takes up to a second.
    gc.set_threshold(*gc.get_threshold()[:2], 200)
    atexit.register(_skip_last_collection)
    try:
        app(prog_name="roadsight")
    except RoadsightError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}.")
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(f"error: {cause_of(error)}.")
    except SystemExit as stop:
        if stop.code == 130:  # Typer's translation of Ctrl-C
            typer.echo("Interrupted. No half-written file was left.", err=True)
        raise
