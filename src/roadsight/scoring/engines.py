"""Where tasks run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from roadsight.core.parallel import ordered_map
from roadsight.scoring.child import guarded
from roadsight.scoring.drives import Survey
from roadsight.scoring.pieces import Piece
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.worker import Scored, Task, Worker


class Engine(Protocol):
    """Each method gives one result for each input, in order."""

    def survey(self, files: list[SourceFile]) -> Iterator[Survey]: ...

    def score(self, pieces: Iterable[Piece]) -> Iterator[Scored]: ...


@contextmanager
def local_engine(worker: Worker, files: list[SourceFile], device: str) -> Iterator[Engine]:
    """Several files are decoded in a second process, unless something exists only in this one."""
    is_built_in = type(worker.model.extractor).__module__.startswith("roadsight.")
    if len(files) > 1 and is_built_in and not any(file.recording for file in files):
        # A model that was opened beforehand has its own device.
        with guarded(worker, getattr(worker.model.extractor, "device", device)) as guard:
            yield LocalEngine(worker, guard.run)
    else:
        yield LocalEngine(worker, worker.run)


class LocalEngine:
    """Every core of this machine. Files are surveyed just ahead of their scoring."""

    def __init__(self, worker: Worker, run: Callable[[Task], Any]) -> None:
        self._worker, self._run = worker, run

    def survey(self, files: list[SourceFile]) -> Iterator[Survey]:
        return ordered_map(self._run, files, workers=2)

    def score(self, pieces: Iterable[Piece]) -> Iterator[Scored]:
        try:
            yield from ordered_map(self._run, pieces, self._worker.model.extractor.workers)
        except BaseException:
            self._worker.stopping.set()
            raise
