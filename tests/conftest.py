import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from roadsight.core.extras import is_installed

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Test processes run side by side, and their thread pools would fight over the cores.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# These import PyTorch or Ray, so the plain install's tests (-m "not extra") cannot collect them.
if not is_installed("torch"):
    collect_ignore_glob = ["driver", "probe", "extractors", "*/test_cluster.py", "*/test_brute*"]
    collect_ignore_glob += ["*/test_recipes.py"]

SHARED = Path(__file__).parents[2] / "shared"


def require(present, reason):
    """Skip on a user's machine; in CI nothing may skip."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROADSIGHT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    require((SHARED / "data").is_dir(), "needs the real data in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def ffmpeg():
    require(shutil.which("ffmpeg"), "needs ffmpeg on PATH to write test videos")
    return shutil.which("ffmpeg")


@pytest.fixture(scope="session")
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "needs Firefox on PATH")
    return program


@pytest.fixture(scope="session")
def run_cli():
    """Run the real command in its own process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "roadsight", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "needs Chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield launched
        launched.close()
