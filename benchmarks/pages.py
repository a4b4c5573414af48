"""How long pages take to be of use in Chromium."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from measure import ROADSIGHT, seconds
from playwright.sync_api import Page, sync_playwright


@contextmanager
def new_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        yield page


def report_seconds(path: Path) -> float:
    with new_page() as page:
        return seconds(lambda: page.goto(path.absolute().as_uri()))


def study_seconds(folder: str) -> tuple[dict[str, float], float]:
    """The waits of a rater and of the owner, and the server's memory in MB."""
    command = [*ROADSIGHT, "study", "serve", folder, "--port", "0"]
    with new_page() as page:
        marks = [time.perf_counter()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                raters, owner = (server.stdout.readline().split()[-1] for _ in range(2))
                marks.append(time.perf_counter())
                page.goto(raters)
                page.get_by_label("agree to take part").check()
                page.get_by_label("Yes", exact=True).check()
                page.get_by_role("button", name="Start").click()
                page.get_by_text("Watch both").wait_for()
                marks.append(time.perf_counter())
                page.goto(owner)
                page.locator("#raters tr").first.wait_for()
                marks.append(time.perf_counter())
                megabytes = psutil.Process(server.pid).memory_info().rss / 2**20
            finally:
                server.kill()
    names = "study serve, to its links", "rater's page, to a pair", "owner's page, in full"
    return {name: marks[at + 1] - marks[at] for at, name in enumerate(names)}, megabytes
