"""The clips of a running study, some of which may go missing."""

import asyncio
import logging
import os
from pathlib import Path

from fastapi import HTTPException, Request, Response

from roadsight.study.database import Database
from roadsight.study.results import CLIPS_FOLDER
from roadsight.web.files import media_response

_log = logging.getLogger(__name__)


class ClipFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_alias: dict[str, tuple[int, Path]] = {}
        self._lost: dict[int, Path] = {}

    async def send(self, alias: str, request: Request) -> Response:
        if alias not in self._by_alias:
            await asyncio.to_thread(self._look_up, alias)
        number, path = self._by_alias[alias]
        try:
            return await media_response(path, request, immutable=True)
        except HTTPException:
            if number not in self._lost:
                self._lost[number] = path
                _log.error(
                    "error: %s cannot be read. Raters get other pairs until `study add` restores "
                    "it from its original file.",
                    path,
                )
            raise HTTPException(404, "missing_clip") from None

    def lost(self) -> set[int]:
        """The clips that a browser asked for in vain, and that are not back yet."""
        for number, path in list(self._lost.items()):
            if path.is_file() and os.access(path, os.R_OK):
                del self._lost[number]
        return set(self._lost)

    def _look_up(self, alias: str) -> None:
        with Database(self._folder) as database:
            if not database.value("SELECT 1 FROM clips WHERE alias = ?", alias):
                raise HTTPException(404)
            self._by_alias = {
                row["alias"]: (row["id"], self._folder / CLIPS_FOLDER / Path(row["file"]).name)
                for row in database.rows("SELECT id, alias, file FROM clips")
            }
