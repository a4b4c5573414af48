"""The web app: the raters' pages under /study/KEY/ and the owner's under /owner/KEY/."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from roadsight.core.errors import InputError, RoadsightError, name_some
from roadsight.study.database import Database, StorageError
from roadsight.study.guard import Guard
from roadsight.study.live_pairs import LivePairs
from roadsight.study.results import missing_clips
from roadsight.study.routes import add_page, clip_server, owner_routes, rater_routes
from roadsight.study.sessions import Sessions
from roadsight.study.settings import read_settings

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

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard)
    app.add_exception_handler(StorageError, _cannot_store)
    app.add_exception_handler(RequestValidationError, _malformed)
    clip = clip_server(folder)
    for role, prefix, router in (
        ("rater", "/study", rater_routes(Sessions(database, settings, pairs), settings)),
        ("owner", "/owner", owner_routes(folder, settings)),
    ):
        router.get("/clips/{alias}")(clip)
        add_page(router, role)
        has_key = Depends(_key_check(database.secret(role)))
        app.include_router(router, prefix=prefix + "/{key}", dependencies=[has_key])
    return app


def _key_check(secret: str) -> Callable[[str], Any]:
    async def check(key: str) -> None:
        if not secrets.compare_digest(key.encode(), secret.encode()):
            raise HTTPException(404, "This link is not valid. Check that you have all of it.")

    return check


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


def _malformed(_: Request, error: Exception) -> Response:
    """FastAPI's own reply repeats the input, and fails on a NaN in it."""
    assert isinstance(error, RequestValidationError)
    fields = name_some(fault["loc"][-1] for fault in error.errors())
    return JSONResponse({"detail": f"The request has an unusable value for: {fields}."}, 422)
