"""Progress bars that show on a terminal or in a notebook, and stay quiet in a pipe."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield a function that advances it. Bars may nest."""
    bars = _bars()
    # A notebook can redraw only its last line.
    if bars.disable or total == 0 or (bars.tasks and _in_notebook()):
        yield lambda amount: None
        return
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def tracked[Item](
    description: str, items: Iterable[Item], total: int | None = None
) -> Iterator[Item]:
    """Yield the items under a bar."""
    with progress(description, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)


@cache
def _in_notebook() -> bool:
    return Console().is_jupyter


@cache
def _bars() -> Progress:
    # Rich's own notebook display needs ipywidgets, so there it draws as on a terminal.
    console = Console(stderr=True, force_jupyter=False, force_terminal=_in_notebook() or None)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=not _in_notebook(),
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=not _in_notebook(),
        disable=not console.is_terminal,
    )
