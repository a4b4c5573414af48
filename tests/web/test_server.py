"""A small app made of the shared parts, on a real port."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import APIRouter, Request

from roadsight.core.errors import InputError
from roadsight.web.app import guarded_app
from roadsight.web.files import media_response
from roadsight.web.guard import LOOPBACK_NAMES, needs_key
from roadsight.web.server import BackgroundServer

CONTENT = bytes(range(256))


def serve(folder, port=0):
    def make_app():
        app, router = guarded_app(hosts=LOOPBACK_NAMES), APIRouter()

        @router.get("/{name}")
        async def media(name: str, request: Request):
            return await media_response(folder / name, request)

        app.include_router(router, prefix="/{key}", dependencies=[needs_key("secret")])
        return app

    return BackgroundServer(make_app, host="127.0.0.1", port=port)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for name in ("a.MP4", "page.html"):
        (folder / name).write_bytes(CONTENT)
    with serve(folder) as server, httpx.Client(base_url=server.address, trust_env=False) as opened:
        yield opened


def test_media_come_whole_or_in_ranges(client):
    whole = client.get("/secret/a.MP4")
    assert (whole.content, whole.headers["content-type"]) == (CONTENT, "video/mp4")
    part = client.get("/secret/a.MP4", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, CONTENT[10:20])
    assert client.get("/secret/a.MP4", headers={"Range": "bytes=900-"}).status_code == 416
    assert client.get("/secret/lost.mp4", headers={"Range": "bytes=0-"}).status_code == 404
    assert client.get("/secret/page.html").headers["content-type"] == "application/octet-stream"


def test_a_cut_off_link_is_explained_to_a_browser(client):
    for path in ("/secr/a.MP4", "/secr"):
        reply = client.get(path)
        assert reply.status_code == 404 and "<h2" in reply.text and "not valid" in reply.text


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:9", 200), ("[::1]:9", 200), ("other.test", 421), ("[", 421)]
)
def test_only_this_computers_names_are_answered(client, host, status):
    assert client.get("/secret/a.MP4", headers={"Host": host}).status_code == status


def test_it_starts_inside_an_event_loop_and_frees_its_port(tmp_path):
    async def as_in_a_notebook():
        with serve(tmp_path) as server:
            port = httpx.URL(server.address).port
            assert httpx.get(server.address, trust_env=False).status_code == 404
            with pytest.raises(InputError, match="already in use"):
                serve(tmp_path, port)
        assert repr(server) == "Stopped."
        serve(tmp_path, port).stop()

    # Playwright may be running a loop in this thread.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, as_in_a_notebook()).result()
