"""`roadsight view`"""

import os
import sys
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import DeviceOption
from roadsight.core import defaults


def view(
    results: Annotated[str, typer.Argument(metavar="RESULTS", help="A folder that score wrote.")],
    videos: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Where the videos are now; repeat for more."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Draws Why. By default the one that scored."),
    ] = None,
    tiles: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Map tiles, as https://HOST/{z}/{x}/{y}.png. That server learns your positions.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Watch and search scored drives in a browser, until Ctrl-C.

    Example: roadsight view results/
    """
    with roadsight.view(**locals()) as viewer, suppress(KeyboardInterrupt):
        typer.echo(f"Open {viewer.link}\nCtrl-C stops the viewer.")
        if sys.stdout.isatty() and _has_screen():
            webbrowser.open(viewer.link)
        viewer.wait()


def _has_screen() -> bool:
    """With none, Linux would open a text browser in this terminal."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
