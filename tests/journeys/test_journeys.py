"""Runs the commands of each page in docs/journeys, on small synthetic inputs."""

import itertools
import json
import re
import secrets
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from footage import RATE, street_frames, write_street

from roadsight.recordings.writer import write_video
from roadsight.simulator.street import StreetDrive

PAGES = Path(__file__).parents[2] / "docs/journeys"
SMALLER = {
    "--minutes 5": "--minutes 0.6",
    "--minutes 8": "--epochs 1",
    "--minutes 2 -o drive/": "--minutes 0.02 -o drive/",
    "--windows 60": "--windows 10 --speed 2 --no-units",
    "--count 300": "--count 12",
    "serve study/": "serve study/ --port 0",
}


@pytest.fixture(autouse=True)
def inside_a_new_folder(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's études (100%)"
    folder.mkdir()
    monkeypatch.chdir(folder)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PAGES / page).read_text("utf-8"), re.S)


def follow(page, run_cli, browser=None):
    for line in "".join(blocks(page, "sh")).splitlines():
        for full, small in SMALLER.items():
            line = line.replace(full, small)
        arguments = shlex.split(line)[1:]
        if "serve" in arguments:
            serve_and_judge(arguments, browser)
        elif "view" in arguments:
            watch(arguments)
        else:
            result = run_cli(*arguments)
            assert result.returncode == 0, f"{line}\n{result.stderr}"
            assert "\x1b" not in result.stdout + result.stderr, "a pipe gets no progress bars"


def watch(arguments):
    command = [sys.executable, "-m", "roadsight", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            link = viewer.stdout.readline().split()[-1]
            httpx.get(f"{link}drives/0/video?at=0", timeout=60).raise_for_status()
        finally:
            viewer.kill()


def serve_and_judge(arguments, browser):
    command = [sys.executable, "-m", "roadsight", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link, token = server.stdout.readline().split()[-1], secrets.token_hex(16)
            judge_in_a_browser(browser, link)
            with httpx.Client(base_url=link) as client:
                reply = client.post("join", json={"token": token, "consent": True, "licence": True})
                for _ in range(50):
                    offer = reply.raise_for_status().json()["offers"][0]["id"]
                    vote = {"token": token, "offer": offer, "choice": "left", "response_s": 3}
                    reply = client.post("vote", json=vote)
        finally:
            server.kill()


def judge_in_a_browser(browser, link):
    """Each pair has to be watched, so one rater does a few and a script supplies the rest."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{link}?rater=browser")
        page.get_by_label("agree to take part").check()
        page.get_by_label("Yes", exact=True).check()
        page.get_by_role("button", name="Start").click()
        for number in range(5):
            if number == 3:
                page.get_by_role("button", name="Continue").click()
            with page.expect_response("**/vote"):
                page.locator("#left").click()


def write_gps(path, seconds):
    rows = [f"{second},{45 + second * 1e-4:.5f},9" for second in range(seconds + 1)]
    Path(path).write_text("\n".join(["time_s,latitude,longitude", *rows]))


def test_the_analyst(run_cli):
    busiest, calm = np.tile(street_frames()[170:190], (4, 1, 1, 1)), street_frames()[40:120]
    for day, frames in (("monday", busiest), ("tuesday", calm), ("wednesday", busiest)):
        write_video(f"drives/{day}.mp4", frames, frame_rate=RATE, crf=14)
        write_gps(f"drives/{day}.csv", 8)
    follow("analyst.md", run_cli)
    report = Path("results/report.html").read_text("utf-8")
    assert 'id="route"' in report and 'id="places"' in report
    assert Path("why/strip.png").exists()
    names = {}
    exec(blocks("analyst.md", "python")[0], names)
    assert names["worst"].video == "monday.mp4" and names["heat"].max() > 0


def test_the_researcher(run_cli, browser):
    # The other clips are of street 0, which training must not see.
    for seed, day in enumerate(("monday", "tuesday", "friday"), 1):
        frames = StreetDrive(seed).read([at / 5 for at in range(60)], (180, 320)).pixels[:, 0]
        write_video(f"drives/{day}.mp4", frames, frame_rate=5)
        write_gps(f"drives/{day}.csv", 12)
    for number in range(6):
        write_street(Path(f"other_clips/{number}.mp4"), 4 * number, 2)
    pairs = pd.DataFrame(itertools.combinations(range(6), 2), columns=["loser", "winner"])
    pairs.to_csv("other_judgements.csv", index=False)
    follow("researcher.md", run_cli, browser)
    assert (pd.read_csv("ratings/judgements.csv")["rater"] == "browser").sum() == 2
    metrics = json.loads(Path("evaluation/metrics.json").read_text())
    assert metrics["r2"] is None and metrics["clips"] == 6
    assert pd.read_csv("city-results/scores.csv")["load"].notna().all()


@pytest.mark.extra
def test_the_network_builder(run_cli):
    follow("network-builder.md", run_cli)
    assert "steer_r2" in json.loads(Path("held-out/metrics.json").read_text())
    assert set(pd.read_csv("probe/slopes.csv")["output"]) == {"steer", "throttle"}
    assert json.loads(Path("why/map.json").read_text())["output"] == "steer"
    assert json.loads(Path("drive/metrics.json").read_text())["expert"]["autonomy"] == 1
    assert Path("roadsight_pilot.py").is_file()


def test_a_joined_drives_peak_can_be_explained(run_cli):
    for number in (1, 2):
        write_street(Path(f"card/2024 é/file{number}.mp4"), 12 + 4 * number, 4)
    printed = run_cli("score", "card", "--join", "-o", "results", "--no-report").stdout
    scores = pd.read_csv("results/scores.csv")
    assert scores["file_start_s"].tolist() == [0, 2, 0, 2]
    assert scores["file"].tolist() == ["file1.mp4"] * 2 + ["file2.mp4"] * 2
    assert "To watch any moment: roadsight view results\n" in printed
    line = re.search("To see why: roadsight (.*)", printed)[1]
    assert run_cli(*shlex.split(line), "--grid", "1x1x1").returncode == 0
    value = json.loads(Path("why/map.json").read_text())["value"]
    assert value == pytest.approx(scores["load"].max(), abs=0.01)
