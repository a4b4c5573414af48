"""Sending media and a page's own files."""

import asyncio
from importlib.resources.abc import Traversable
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

# Nothing here can hold a script, so a user's file never runs as part of the page.
_MEDIA_TYPES = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
}
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_READ_WHOLE_BYTES = 2**24


async def media_response(path: Path, request: Request, *, immutable: bool = False) -> Response:
    """Send a video or a picture, or the range of it that was asked for. A lost file is a 404.

    `path` must come from the server's own list, never from the request.
    """
    media_type = _MEDIA_TYPES.get(path.suffix.lower(), "application/octet-stream")
    headers = {"Accept-Ranges": "bytes"}
    if immutable:
        headers["Cache-Control"] = "private, max-age=86400, immutable"

    def respond() -> Response:
        with path.open("rb") as file:
            status = path.stat()
            if "range" in request.headers or status.st_size > _READ_WHOLE_BYTES:
                return FileResponse(path, 200, headers, media_type, stat_result=status)
            # For a short clip, one read costs far less than streaming.
            return Response(file.read(), 200, headers, media_type)

    try:
        return await asyncio.to_thread(respond)
    except OSError:
        raise HTTPException(404, "This file cannot be read.") from None


def add_static(router: APIRouter, folder: Traversable) -> None:
    """Answer `/static/NAME` with the files of `folder`."""
    static = {file.name: file.read_bytes() for file in folder.iterdir()}

    @router.get("/static/{name}")
    async def asset(name: str) -> Response:
        if name not in static:
            raise HTTPException(404)
        return Response(static[name], media_type=_PAGE_TYPES[Path(name).suffix])


def add_page(router: APIRouter, folder: Traversable, page: str) -> None:
    """Answer `/` with the file `page` of `folder`, and serve the others as `add_static` does."""
    add_static(router, folder)
    html = (folder / page).read_bytes()

    @router.get("/")
    async def front() -> Response:
        return HTMLResponse(html)
