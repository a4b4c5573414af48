"""Where tasks run."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from roadsight.load.archive.drives import Survey
from roadsight.load.archive.locations import SourceFile
from roadsight.load.archive.pieces import Piece
from roadsight.load.archive.worker import Scored, Worker
from roadsight.parallel import ordered_map


class Engine(Protocol):
    """Each method gives one result for each input, in order."""

    def survey(self, files: list[SourceFile]) -> Iterator[Survey]: ...

    def score(self, pieces: Iterable[Piece]) -> Iterator[Scored]: ...


class LocalEngine:
    """Every core of this machine. Files are surveyed just ahead of their scoring."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def survey(self, files: list[SourceFile]) -> Iterator[Survey]:
        return ordered_map(self._worker.survey, files, workers=2)

    def score(self, pieces: Iterable[Piece]) -> Iterator[Scored]:
        try:
            yield from ordered_map(self._worker.score, pieces, self._worker.model.extractor.workers)
        except BaseException:
            self._worker.stopping.set()
            raise
