"""A guarded web app that answers mistakes in words."""

from collections.abc import Collection, Mapping
from html import escape
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import Lifespan

from roadsight.core.errors import name_some
from roadsight.web.guard import Guard

_BAD_LINK_PAGE = """<!doctype html>
<html lang="{lang}"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{text}</title><h2 dir="auto">{text}</h2></html>
"""


def guarded_app(
    *,
    hosts: Collection[str] | None,
    headers: Mapping[str, str] | None = None,
    lifespan: Lifespan[FastAPI] | None = None,
    bad_link: str = "This link is not valid. Check that you have all of it.",
    lang: str = "en",
) -> FastAPI:
    """An app with no routes yet. `hosts` and `headers` are the `Guard`'s.

    An unknown address shows `bad_link`, in the language `lang`. A 404 with a detail stays JSON.
    """

    async def not_found(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if request.method == "GET" and error.detail == HTTPStatus.NOT_FOUND.phrase:
            page = _BAD_LINK_PAGE.format(lang=escape(lang), text=escape(bad_link))
            return HTMLResponse(page, 404)
        return JSONResponse({"detail": error.detail}, 404)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.add_middleware(Guard, hosts=hosts, headers=headers)
    app.add_exception_handler(404, not_found)
    app.add_exception_handler(RequestValidationError, _malformed)
    return app


def _malformed(_: Request, error: Exception) -> Response:
    """FastAPI's own reply repeats the input, and fails on a NaN in it."""
    assert isinstance(error, RequestValidationError)
    fields = name_some(fault["loc"][-1] for fault in error.errors())
    return JSONResponse({"detail": f"The request has an unusable value for: {fields}."}, 422)
