"""The viewer's web app. A request names footage only by a drive's or a window's number."""

import json
import os
import re
import threading
from functools import cache, lru_cache
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from fastapi import APIRouter, Body, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from roadsight.core.defaults import MODEL
from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.storage import PathLike
from roadsight.reports.wording import accuracy
from roadsight.scoring.locate import FootageFinder, MissingFootage
from roadsight.scoring.results import Results
from roadsight.scoring.stimuli import clip_list, save_clips
from roadsight.scoring.summary import BANDS
from roadsight.viewer.catalogue import Catalogue, MapView, Search
from roadsight.viewer.playback import Playback
from roadsight.web.app import guarded_app
from roadsight.web.files import add_page
from roadsight.web.guard import LOOPBACK_NAMES, needs_key

if TYPE_CHECKING:
    from roadsight.load.model import LoadModel
    from roadsight.viewer.why import Explainer

MOST_SELECTED = 400
"""The numbers of this many windows fit in one request."""
MOVED = "If the videos have moved, give their folder: roadsight view RESULTS --videos FOLDER"


def create_app(
    results: Results,
    finder: FootageFinder,
    *,
    key: str,
    model: "PathLike | LoadModel | None",
    tiles: str | None,
    device: str,
) -> FastAPI:
    # A notebook may frame the page: nobody can without the secret in its address.
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        f"img-src 'self' blob: data: {_tile_server(tiles)}; media-src blob:; "
        "base-uri 'none'; form-action 'none'"
    )
    app = guarded_app(hosts=LOOPBACK_NAMES, headers={"Content-Security-Policy": policy})
    for kind in (RoadsightError, OSError):
        app.add_exception_handler(kind, _in_words)
    catalogue, router = Catalogue(results.windows), APIRouter()
    origin = results.origin
    model = model or origin.model or (None if origin.fingerprint else MODEL)
    add_page(router, files("roadsight.viewer") / "static", "viewer.html")
    _add_questions(router, results, catalogue, tiles)
    _add_footage(router, catalogue, finder)
    _add_why(router, results, finder, model, device)
    _add_saving(router, results, finder)
    app.include_router(router, prefix="/view/{key}", dependencies=[needs_key(key)])
    return app


def _add_questions(
    router: APIRouter, results: Results, catalogue: Catalogue, tiles: str | None
) -> None:
    @router.get("/overview")
    def overview() -> Response:
        about = {
            "title": results.folder.name if results.folder else "Scores",
            "accuracy": accuracy(results.card) if results.card else "",
            "bands": [band.name for band in BANDS],
            "tiles": tiles,
            "most_selected": MOST_SELECTED,
        }
        return JSONResponse(about | catalogue.overview())

    @router.get("/drives/{drive}")
    def drive(drive: int) -> Response:
        return JSONResponse(catalogue.drive(_within(drive, len(catalogue.names))))

    @router.get("/moments")
    def moments(search: Annotated[Search, Query()]) -> Response:
        return JSONResponse(catalogue.search(search))

    @router.get("/map")
    def dots(view: Annotated[MapView, Query()]) -> Response:
        return JSONResponse(catalogue.dots(view))


def _add_footage(router: APIRouter, catalogue: Catalogue, finder: FootageFinder) -> None:
    playback = Playback(finder)

    @router.get("/drives/{drive}/video")
    def video(drive: int, at: Annotated[float, Query(ge=0, le=1e9)]) -> Response:
        name = catalogue.names[_within(drive, len(catalogue.names))]
        data, until_s = playback.fragment(name, at)
        return Response(data, media_type="video/mp4", headers={"X-Until": repr(until_s)})

    @lru_cache(maxsize=2000)
    def jpeg(row: int) -> bytes:
        from roadsight.reports.media import jpeg_bytes

        return jpeg_bytes(playback.picture(*_span(catalogue.windows, row)), quality=80)

    @router.get("/windows/{row}/picture")
    def picture(row: int) -> Response:
        return Response(jpeg(row), media_type="image/jpeg")

    @router.get("/windows/{row}/clip")
    def clip(row: int) -> Response:
        return Response(playback.clip(*_span(catalogue.windows, row)), media_type="video/mp4")


def _add_why(
    router: APIRouter,
    results: Results,
    finder: FootageFinder,
    model: "PathLike | LoadModel | None",
    device: str,
) -> None:
    @cache
    def explainer() -> "Explainer":
        from roadsight.viewer.why import Explainer  # the network's libraries are slow to load

        return Explainer(model, device)

    @lru_cache(maxsize=64)
    def mapped(row: int) -> bytes:
        video, start_s, end_s = _span(results.windows, row)
        if pd.isna(results.windows["load"].iloc[row]):
            raise InputError("this moment has no load, so it has no map.")
        return explainer().clip(finder.recording(video, start_s, end_s), start_s)

    @router.get("/windows/{row}/why")
    def why(row: int) -> Response:
        data = mapped(row)
        same = explainer().model.fingerprint == results.origin.fingerprint
        return Response(data, media_type="video/mp4", headers={"X-Same-Model": json.dumps(same)})


def _add_saving(router: APIRouter, results: Results, finder: FootageFinder) -> None:
    windows, home, lock = results.windows, results.folder or Path.cwd(), threading.Lock()

    @router.post("/clips")
    def save(rows: Annotated[list[int], Body(min_length=1, max_length=MOST_SELECTED)]) -> Any:
        chosen = windows.iloc[[_within(row, len(windows)) for row in dict.fromkeys(rows)]]
        clips = clip_list(chosen, windows["video"].cat.categories.tolist())
        with lock:
            out = next(one for n in count(1) if not (one := home / f"clips-{n}").exists())
            save_clips(out, clips, finder)
        return {"folder": os.fsencode(out).decode(errors="replace"), "clips": len(clips)}


def _span(windows: pd.DataFrame, row: int) -> tuple[str, float, float]:
    window = windows.iloc[_within(row, len(windows))]
    return window["video"], float(window["start_s"]), float(window["end_s"])


def _within(number: int, size: int) -> int:
    if not 0 <= number < size:
        raise HTTPException(404)
    return number


def _tile_server(tiles: str | None) -> str:
    """The one other place that the page may reach."""
    if tiles is None:
        return ""
    server = re.match(r"https?://[\w.-]+(:\d+)?(?=/)", tiles, re.ASCII)
    if not server or not all(field in tiles for field in ("{z}", "{x}", "{y}")):
        raise InputError("--tiles must be an address such as https://HOST/{z}/{x}/{y}.png.")
    return server[0]


def _in_words(_: Request, error: Exception) -> Response:
    words = f"{error} {MOVED}" if isinstance(error, MissingFootage) else str(error)
    return JSONResponse({"detail": words.encode(errors="replace").decode()}, 409)
