"""The web app: the raters' pages under /study/KEY/ and the owner's under /owner/KEY/."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel

from roadsight.errors import InputError, RoadsightError, name_some
from roadsight.study.database import Database, StorageError
from roadsight.study.guard import Guard, RateLimit, client_address, too_many_requests
from roadsight.study.live_pairs import LivePairs
from roadsight.study.owner_reports import make_report
from roadsight.study.owner_view import OwnerView
from roadsight.study.results import CLIPS_FOLDER, TABLE_NAMES, set_excluded
from roadsight.study.sessions import Consent, Label, Sessions, Visitor, Vote
from roadsight.study.settings import Settings, read_settings

_REFIT_EVERY_S = 0.25
_WORDING = {"title", "question", "hint", "instructions", "consent", "licence_question"}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mp4": "video/mp4",
    ".jpg": "image/jpeg",
}
_log = logging.getLogger(__name__)


class Exclusion(BaseModel):
    rater: Label
    excluded: bool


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
    clip = _clip_server(folder)
    for role, prefix, router in (
        ("rater", "/study", _rater_routes(Sessions(database, settings, pairs), settings)),
        ("owner", "/owner", _owner_routes(folder, settings)),
    ):
        router.get("/clips/{alias}")(clip)
        _add_page(router, role)
        has_key = Depends(_key_check(database.secret(role)))
        app.include_router(router, prefix=prefix + "/{key}", dependencies=[has_key])
    return app


def _rater_routes(sessions: Sessions, settings: Settings) -> APIRouter:
    router = APIRouter()
    arrivals, votes = RateLimit(per_second=10, burst=1000), RateLimit(per_second=10, burst=100)
    # SQLite takes one writer at a time, and the event loop must not wait for the disk.
    writer = ThreadPoolExecutor(1)

    async def answer(allowed: bool, action: Callable[[Any], object], body: object) -> Response:
        if not allowed:
            return too_many_requests()
        return JSONResponse(await asyncio.wrap_future(writer.submit(action, body)))

    @router.post("/vote")
    async def vote(body: Vote) -> Response:
        return await answer(votes.allows(body.token), sessions.vote, body)

    @router.post("/resume")
    async def resume(body: Visitor, request: Request) -> Response:
        return await answer(arrivals.allows(client_address(request.scope)), sessions.resume, body)

    @router.post("/join")
    async def join(body: Consent, request: Request) -> Response:
        return await answer(arrivals.allows(client_address(request.scope)), sessions.join, body)

    @router.get("/wording")
    async def wording() -> Response:
        return JSONResponse(settings.model_dump(include={*_WORDING, "break_every"}))

    return router


def _owner_routes(folder: Path, settings: Settings) -> APIRouter:
    router = APIRouter()
    view = OwnerView(folder, settings)

    @router.get("/progress")
    def progress() -> Response:
        return JSONResponse(view.progress())

    @router.get("/analysis")
    def analysis() -> Response:
        return Response(view.analysis(), media_type="application/json")

    @router.post("/exclusion", status_code=204)
    def exclusion(body: Exclusion) -> None:
        with Database(folder) as database:
            try:
                set_excluded(database, [body.rater], body.excluded)
            except InputError:
                raise HTTPException(404, "There is no such rater.") from None

    @router.get("/export/{name}.csv")
    def export(name: str) -> Response:
        if name not in TABLE_NAMES:
            raise HTTPException(404)
        headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
        return Response(make_report(folder, f"{name}.csv"), headers=headers, media_type="text/csv")

    return router


def _add_page(router: APIRouter, role: str) -> None:
    static = {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}

    @router.get("/static/{name}")
    async def asset(name: str) -> Response:
        if name not in static:
            raise HTTPException(404)
        return Response(static[name], media_type=_MEDIA_TYPES[Path(name).suffix])

    @router.get("/")
    async def page() -> Response:
        return await asset(f"{role}.html")


def _clip_server(folder: Path) -> Callable[[str, Request], Any]:
    known: dict[str, str] = {}

    def look_up(alias: str) -> None:
        with Database(folder) as database:
            if not database.value("SELECT 1 FROM clips WHERE alias = ?", alias):
                raise HTTPException(404)
            known.update(map(tuple, database.rows("SELECT alias, file FROM clips")))

    async def clip(alias: str, request: Request) -> Response:
        if alias not in known:
            await asyncio.to_thread(look_up, alias)
        path = folder / CLIPS_FOLDER / Path(known[alias]).name
        headers = {"Cache-Control": "private, max-age=86400, immutable"}
        media_type = _MEDIA_TYPES[path.suffix]
        if "range" in request.headers:
            return FileResponse(path, headers=headers, media_type=media_type)
        # Raters fetch whole clips, and one read costs far less than streaming.
        return Response(await asyncio.to_thread(path.read_bytes), 200, headers, media_type)

    return clip


def _key_check(secret: str) -> Callable[[str], Any]:
    async def check(key: str) -> None:
        if not secrets.compare_digest(key.encode(), secret.encode()):
            raise HTTPException(404, "This link is not valid. Check that you have all of it.")

    return check


def _check_clips(database: Database) -> None:
    folder = database.folder / CLIPS_FOLDER
    names = [row["file"] for row in database.rows("SELECT file FROM clips")]
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InputError(f"{folder}: the study's clips {name_some(missing)} are missing.")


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
