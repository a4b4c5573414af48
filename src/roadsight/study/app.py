"""The web app: the raters' pages under /study/KEY/ and the owner's under /owner/KEY/."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from roadsight.core.errors import InputError, RoadsightError, name_some
from roadsight.study.database import Database, StorageError
from roadsight.study.live_pairs import LivePairs
from roadsight.study.results import missing_clips
from roadsight.study.routes import clip_server, owner_routes, rater_routes
from roadsight.study.sessions import Sessions
from roadsight.study.settings import read_settings
from roadsight.web.app import guarded_app
from roadsight.web.files import add_page
from roadsight.web.guard import needs_key

_REFIT_EVERY_S = 0.25
_log = logging.getLogger(__name__)


def create_app(folder: Path) -> FastAPI:
    database = Database(folder)
    try:
        database.check_integrity()
        _check_clips(database)
        settings = read_settings(folder)
        pairs = LivePairs(folder, settings.pairing)
    except RoadsightError:
        database.close()
        raise

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        stop = asyncio.Event()
        refitting = asyncio.create_task(_keep_refitting(pairs, stop))
        yield
        stop.set()
        await refitting
        pairs.close()
        database.close()

    # Raters come through tunnels and proxies, under any name.
    app = guarded_app(hosts=None, lifespan=lifespan)
    app.add_exception_handler(StorageError, _cannot_store)
    clip = clip_server(folder)
    for role, prefix, router in (
        ("rater", "/study", rater_routes(Sessions(database, settings, pairs), settings)),
        ("owner", "/owner", owner_routes(folder, settings)),
    ):
        router.get("/clips/{alias}")(clip)
        add_page(router, files("roadsight.study") / "static", f"{role}.html")
        has_key = needs_key(database.secret(role))
        app.include_router(router, prefix=prefix + "/{key}", dependencies=[has_key])
    return app


def _check_clips(database: Database) -> None:
    if missing := sorted(missing_clips(database)):
        raise InputError(
            f"{database.folder}: the study's clips {name_some(missing)} are missing. "
            "`study add` restores them from their original files."
        )


async def _keep_refitting(pairs: LivePairs, stop: asyncio.Event) -> None:
    while not stop.is_set():
        await asyncio.sleep(_REFIT_EVERY_S)
        try:
            await asyncio.to_thread(pairs.refit)
        except RoadsightError as error:
            _log.warning("warning: pairs still follow the earlier ratings: %s", error)


def _cannot_store(_: Request, error: Exception) -> Response:
    _log.error("error: %s Raters' pages keep their answers and try again.", error)
    return JSONResponse({"detail": "The study cannot save just now."}, 503)
