import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

from roadsight.api.study import Study
from roadsight.recordings.writer import write_video
from roadsight.study.app import create_app
from roadsight.study.server import links

CLIPS = 8


def write_clip(path, brightness, frames=6):
    picture = np.full((36, 64, 3), brightness, np.uint8)
    write_video(path, [picture] * frames, frame_rate=30)


def edit_settings(study, **settings):
    path = study.folder / "study.toml"
    text = path.read_text("utf-8")
    for name, value in settings.items():
        line = f"{name} = {value!r}".replace("False", "false")
        text, found = re.subn(rf"^{name} = ('''.*?'''|[^\n]*)", line, text, flags=re.M | re.S)
        assert found == 1
    path.write_text(text, "utf-8")
    return study


@pytest.fixture(scope="session")
def edit():
    return edit_settings


@pytest.fixture
def serve():
    """Serve a study in this process. Return a maker of raters, the client and the links."""
    with ExitStack() as stack:

        def start(study):
            client = stack.enter_context(TestClient(create_app(study.folder)))
            urls = links(study.folder, "")
            return lambda **details: Rater(client, urls.raters, **details), client, urls

        yield start


@pytest.fixture(scope="session")
def make_clip():
    return write_clip


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for number in range(CLIPS):
        write_clip(folder / f"clip{number}.mp4", 20 + 30 * number)
    return folder


@pytest.fixture(scope="session")
def new_study(tmp_path_factory, clips):
    """Copy a fresh study, with some of its settings changed."""
    original = Study.create(tmp_path_factory.mktemp("original"), clips).folder

    def copy(**settings):
        folder = shutil.copytree(original, tmp_path_factory.mktemp("study"), dirs_exist_ok=True)
        return edit_settings(Study(folder), **settings)

    return copy


class Server:
    """`roadsight study serve` in its own process."""

    def __init__(self, study):
        self.study, self.port = study, 0
        self.start()

    def start(self):
        arguments = ["study", "serve", str(self.study.folder), "--port", str(self.port)]
        command = [sys.executable, "-m", "roadsight", *arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.raters, self.owner = (self.process.stdout.readline().split()[-1] for _ in range(2))
        self.port = httpx.URL(self.raters).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Rater:
    """Talks to the server as the rater's page does."""

    def __init__(self, client, link, **details):
        self.client, self.link, self.token = client, link, secrets.token_hex(16)
        self.details = {"token": self.token, "consent": True, "licence": True, **details}

    def post(self, path, **body):
        response = self.client.post(self.link + path, json=body)
        if response.is_success:
            self.state = response.json()
        return response

    def join(self):
        self.post("join", **self.details).raise_for_status()
        return self

    def ballot(self, offer=None, choice="left"):
        offer = offer or self.state["offers"][0]
        turn = {"token": self.token, "offer": offer["id"], "taken_back": offer.get("taken_back", 0)}
        return turn | {"choice": choice, "response_s": 2.5}

    def vote(self, offer=None, choice="left"):
        return self.post("vote", **self.ballot(offer, choice))


@pytest.fixture(scope="session")
def start_server():
    return Server


@pytest.fixture(scope="session")
def make_rater():
    return Rater
