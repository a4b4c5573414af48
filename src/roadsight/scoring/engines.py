"""Where tasks run."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from roadsight.core.parallel import ordered_map
from roadsight.scoring.drives import Survey
from roadsight.scoring.pieces import Piece
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.worker import Scored, Worker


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
