"""What the raters' and the owner's addresses answer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from roadsight.core.errors import InputError
from roadsight.study.database import Database
from roadsight.study.owner_reports import make_report
from roadsight.study.owner_view import OwnerView
from roadsight.study.raters import erase_raters, reset_raters, set_excluded
from roadsight.study.results import TABLE_NAMES
from roadsight.study.sessions import Browser, Consent, Name, Sessions, Turn, Visitor, Vote
from roadsight.study.settings import Settings
from roadsight.study.words import text_direction
from roadsight.web.files import add_page, add_static
from roadsight.web.guard import RateLimit, client_address, too_many_requests

_WORDING = {"title", "question", "hint", "instructions", "consent", "licence_question"}
_FILES = files("roadsight.study")


class Chosen(BaseModel):
    rater: Name


class Exclusion(Chosen):
    excluded: bool


def rater_routes(sessions: Sessions, settings: Settings) -> APIRouter:
    router = APIRouter()
    arrivals, votes = RateLimit(per_second=10, burst=1000), RateLimit(per_second=10, burst=100)
    # Each rewrites the database.
    withdrawals = RateLimit(per_second=0.2, burst=10)
    # SQLite takes one writer at a time, and the event loop must not wait for the disk.
    writer = ThreadPoolExecutor(1)

    async def answer(allowed: bool, action: Callable[[Any], object], body: object) -> Response:
        if not allowed:
            return too_many_requests()
        return JSONResponse(await asyncio.wrap_future(writer.submit(action, body)))

    @router.post("/vote")
    async def vote(body: Vote) -> Response:
        return await answer(votes.allows(body.token), sessions.vote, body)

    @router.post("/take-back")
    async def take_back(body: Turn) -> Response:
        return await answer(votes.allows(body.token), sessions.take_back, body)

    @router.post("/replace")
    async def replace(body: Turn) -> Response:
        return await answer(votes.allows(body.token), sessions.replace, body)

    @router.post("/withdraw")
    async def withdraw(body: Browser, request: Request) -> Response:
        allowed = withdrawals.allows(client_address(request.scope))
        return await answer(allowed, sessions.withdraw, body)

    @router.post("/resume")
    async def resume(body: Visitor, request: Request) -> Response:
        return await answer(arrivals.allows(client_address(request.scope)), sessions.resume, body)

    @router.post("/join")
    async def join(body: Consent, request: Request) -> Response:
        return await answer(arrivals.allows(client_address(request.scope)), sessions.join, body)

    @router.get("/wording")
    async def wording() -> Response:
        return JSONResponse(settings.model_dump(include={*_WORDING, "break_every", "words"}))

    template = jinja2.Template(
        (_FILES / "rater.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    html = template.render(
        settings.model_dump(), digest=sessions.welcome_digest, dir=text_direction(settings.lang)
    )

    @router.get("/")
    async def page() -> Response:
        return HTMLResponse(html)

    add_static(router, _FILES / "static")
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

    def change(action: Callable[[Database, list[str]], None], body: Chosen) -> None:
        with Database(folder) as database:
            try:
                action(database, [body.rater])
            except InputError:
                raise HTTPException(404, "There is no such rater.") from None

    @router.post("/exclusion", status_code=204)
    def exclusion(body: Exclusion) -> None:
        change(partial(set_excluded, excluded=body.excluded), body)

    @router.post("/erasure", status_code=204)
    def erasure(body: Chosen) -> None:
        change(erase_raters, body)

    @router.post("/reset", status_code=204)
    def reset(body: Chosen) -> None:
        change(reset_raters, body)

    @router.get("/export/{name}.csv")
    def export(name: str) -> Response:
        if name not in TABLE_NAMES:
            raise HTTPException(404)
        headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
        return Response(make_report(folder, f"{name}.csv"), headers=headers, media_type="text/csv")

    add_page(router, _FILES / "static", "owner.html")
    return router
