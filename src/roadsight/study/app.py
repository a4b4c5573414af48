"""The web app: the raters' pages under /study/KEY/ and the owner's under /owner/KEY/."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from roadsight.core.errors import InputError, RoadsightError, name_some
from roadsight.study.clip_files import ClipFiles
from roadsight.study.database import Database, StorageError
from roadsight.study.live_pairs import LivePairs
from roadsight.study.offers import Offers
from roadsight.study.results import missing_clips
from roadsight.study.routes import owner_routes, rater_routes
from roadsight.study.sessions import Sessions
from roadsight.study.settings import read_settings
from roadsight.web.app import guarded_app
from roadsight.web.guard import needs_key

_EVERY_S = 0.25
_log = logging.getLogger(__name__)


def create_app(folder: Path) -> FastAPI:
    with ExitStack() as opened:
        database = opened.enter_context(Database(folder))
        database.check_integrity()
        _check_clips(database)
        settings, clips = read_settings(folder), ClipFiles(folder)
        pairs = opened.enter_context(closing(LivePairs(folder, settings.pairing)))
        sessions = Sessions(database, settings, Offers(database, settings, pairs, clips.lost))
        in_use = opened.pop_all()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = asyncio.Event()
        chores = asyncio.gather(
            _repeat(pairs.refit, "pairs still follow the earlier ratings", stop),
            # On the connection that writes, so that a checkpoint never races a vote.
            _repeat(database.checkpoint, "recent votes are only in the write-ahead log", stop),
        )
        with in_use:
            yield
            stop.set()
            await chores

    # Raters come through tunnels and proxies, under any name.
    app = guarded_app(
        hosts=None, lifespan=lifespan, bad_link=settings.words["bad_link"], lang=settings.lang
    )
    app.add_exception_handler(StorageError, _cannot_store)
    for role, prefix, router in (
        ("rater", "/study", rater_routes(sessions, settings)),
        ("owner", "/owner", owner_routes(folder, settings)),
    ):
        router.get("/clips/{alias}")(clips.send)
        has_key = needs_key(database.secret(role))
        app.include_router(router, prefix=prefix + "/{key}", dependencies=[has_key])
    return app


def _check_clips(database: Database) -> None:
    if missing := sorted(missing_clips(database)):
        raise InputError(
            f"{database.folder}: the study's clips {name_some(missing)} are missing. "
            "`study add` restores them from their original files."
        )


async def _repeat(chore: Callable[[], None], otherwise: str, stop: asyncio.Event) -> None:
    failing = False
    while not stop.is_set():
        await asyncio.sleep(_EVERY_S)
        try:
            await asyncio.to_thread(chore)
            failing = False
        except RoadsightError as error:
            if not failing:
                _log.warning("warning: %s: %s", otherwise, error)
            failing = True


def _cannot_store(_: Request, error: Exception) -> Response:
    _log.error("error: %s Raters' pages keep their answers and try again.", error)
    return JSONResponse({"detail": "The study cannot save just now."}, 503)
