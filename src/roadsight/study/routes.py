"""What the raters' and the owner's addresses answer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from roadsight.core.errors import InputError
from roadsight.study.database import Database
from roadsight.study.owner_reports import make_report
from roadsight.study.owner_view import OwnerView
from roadsight.study.results import CLIPS_FOLDER, TABLE_NAMES, set_excluded
from roadsight.study.sessions import Consent, Label, Sessions, Visitor, Vote
from roadsight.study.settings import Settings
from roadsight.web.files import media_response
from roadsight.web.guard import RateLimit, client_address, too_many_requests

_WORDING = {"title", "question", "hint", "instructions", "consent", "licence_question"}


class Exclusion(BaseModel):
    rater: Label
    excluded: bool


def rater_routes(sessions: Sessions, settings: Settings) -> APIRouter:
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


def owner_routes(folder: Path, settings: Settings) -> APIRouter:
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


def clip_server(folder: Path) -> Callable[[str, Request], Any]:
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
        return await media_response(path, request, immutable=True)

    return clip
