import re
import shutil
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from footage import street_frames, write_street
from scored_drives import QUANTILES, drive, northwards, together

import roadsight
from roadsight.reports.score import score_report
from roadsight.reports.wording import accuracy
from roadsight.scoring.moments import Footage
from roadsight.scoring.pieces import Piece
from roadsight.scoring.results import Results, Thumbnail
from roadsight.scoring.run import Gatherer
from roadsight.scoring.window import Reading
from roadsight.scoring.worker import Scored, thumbnail

CARD = {"out_of_fold": {"pair_accuracy": 0.843, "split": "by source"}, "labels": "By a model."}


@pytest.fixture(scope="module")
def demo(tmp_path_factory, run_cli):
    folder = tmp_path_factory.mktemp("demo")
    assert run_cli("demo", "-o", folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def fleet():
    """Two passes of one road in Italy, and a drive in Portugal with a black opening."""
    loads = [10] * 20 + [45] + [10] * 38 + [41]
    scores = together(
        drive("a/very/long/name/2024_0309_101500_FRONT.MP4", loads, **northwards(60)),
        drive("again.mp4", loads, **northwards(60)),
        drive("lisbon.mp4", [np.nan, 10, 49, 10], **northwards(4, 38.7, -9.1)),
    )
    scores.loc[122, ["status", "why"]] = "unfamiliar", "riders <b>ahead"
    return Results(CARD, QUANTILES, scores)


def footage_of(results):
    frames = street_frames()[-20:]
    jpeg, highest = thumbnail(frames[0], frames.shape[1:3]), results.extremes[0].index
    thumbnails = {
        video: [Thumbnail(video, start_s, jpeg) for start_s in starts_s]
        for video, starts_s in results.windows.groupby("video")["start_s"]
    }
    heat = {highest[0]: np.ones(frames.shape[1:3])}
    return Footage(dict.fromkeys(highest, frames), heat, thumbnails)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def show(page, results, footage):
    page.goto("about:blank")
    page.set_content(score_report(results, footage, synthetic=False).decode())


def test_the_demo_gets_busier(demo):
    load = pd.read_csv(demo / "scores.csv")["load"]
    assert load.iloc[-6:].min() > load.iloc[:4].max()


def test_the_report_works_offline_in_a_browser(demo, page):
    page.goto((demo / "report.html").as_uri())
    for words in ("synthetic", "model-labelled", "not a safety device", "fast occlusion map"):
        assert words in page.inner_text("main")

    first, last = pd.read_csv(demo / "scores.csv")["load"].iloc[[0, -1]]
    timeline, pictures = page.locator(".plot"), []
    for x, load in ((3, first), (timeline.bounding_box()["width"] - 3, last)):
        timeline.hover(position={"x": x, "y": 140})
        assert page.inner_text(".tip b").startswith(f"Load {load:.1f}, ")
        assert page.locator(".tip img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 0
        pictures.append(page.get_attribute(".tip img", "src"))
    assert pictures[0] != pictures[1]

    play = "all => Promise.all(all.map(v => v.play().then(() => v.duration)))"
    durations = page.eval_on_selector_all("video", play)
    assert durations and durations == pytest.approx([2] * len(durations), abs=0.1)


def test_a_file_name_stays_text(tmp_path, page):
    name = "=<img src=x onerror=throw 1>'&.mp4"
    roadsight.score(write_street(tmp_path / name, seconds=2), out=tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.inner_text(".timeline h3") == name
    assert (tmp_path / "out/scores.csv").read_text().splitlines()[1].startswith("'=")


def test_the_words_agree_with_the_numbers(fleet, page):
    show(page, fleet, footage_of(fleet))
    assert "10\xa0s of these 3 drives: 4% of the driving" in page.inner_text(".finding")
    assert "0:04 in lisbon.mp4, with very high load: riders <b>ahead; unfamiliar" in (
        page.inner_text(".lead")
    )
    assert "49.0*" in page.inner_text("#drives tr:has(td)")
    assert "sources that it had not seen, it ordered 84%" in page.inner_text("#caveat")
    assert "By a model." in page.inner_text("#caveat")
    assert "not measured" in accuracy({"out_of_fold": None})

    lisbon = page.locator(".timeline").first
    unscored, low = (lisbon.locator(f"path.{kind}").bounding_box() for kind in ("unscored", "low"))
    assert unscored["height"] < low["height"]
    marks = [panel.locator(".badge").all_inner_texts() for panel in page.locator(".map").all()]
    assert marks == [["1"], ["2", "3", "A", "B"]]
    for panel in page.locator(".map").all():
        assert panel.locator("path.low").bounding_box()["height"] > 100
    assert page.locator("#places img").count() == 2


def test_a_standing_or_unscored_drive_has_no_peak(page):
    for scores, words in (
        (drive("a", [45, 45], motion="standing"), "stands throughout"),
        (drive("a", [np.nan]), "No load"),
    ):
        show(page, Results(CARD, QUANTILES, scores), None)
        assert words in page.inner_text(".finding") and not page.locator(".lead").count()


def test_photos_are_counted_and_not_timed(page):
    photos = [drive(f"{load}.jpg", [load], end_s=0.04) for load in (10, 45, 49, np.nan)]
    show(page, Results(CARD, QUANTILES, together(*photos)), None)
    assert "high attention in 2 of 4 photos" in page.inner_text(".finding")
    assert "\xa0s" not in page.inner_text("main") and not page.locator(".timeline").count()


def test_a_bar_shows_its_own_picture_or_none(page):
    results = Results(CARD, QUANTILES, drive("a", np.random.default_rng(0).uniform(0, 50, 1350)))
    pictured = results.windows["start_s"][results.windows["load"] > 30]
    thumbnails = [Thumbnail("a", start_s, f"{start_s:04.0f}") for start_s in pictured]
    show(page, results, Footage({}, {}, {"a": thumbnails}))
    for _, _, title, time, picture in page.evaluate("tips[0]"):
        minutes, seconds = map(int, time.split(":"))
        assert picture[-4:] in ("", f"{60 * minutes + seconds:04}")
        assert picture or "high" not in title


def test_nothing_is_hidden_on_a_phone(fleet, page):
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, fleet, footage_of(fleet))
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("main *", edges)) <= 390
    assert all(cell.is_visible() for cell in page.locator("#drives td").all())
    assert page.locator(".key .swatch").first.bounding_box()["height"] >= 14


def test_the_whole_report_prints(fleet, page, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler on PATH to read the PDF")
    footage = footage_of(fleet)
    green = np.full_like(street_frames()[:20], (0, 255, 0))
    show(page, fleet, replace(footage, clips=dict.fromkeys(footage.clips, green)))
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(
        ["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True
    )
    assert re.search(r"lisbon.mp4 +8.?s +49.0\* +0:04 +2.?s +23.0 +0.?s +2.?s +2.?s", text)
    subprocess.run(["pdftoppm", "-r", "50", "-png", "report.pdf", "page"], cwd=tmp_path, check=True)
    sheets = np.vstack([cv2.imread(str(path)) for path in sorted(tmp_path.glob("page*"))])

    def coloured(*bgr):
        return (np.abs(sheets - np.array(bgr)) < 12).all(axis=2)

    assert coloured(0, 255, 0).sum() > 3 * 10_000, "each clip prints as a still"
    last_bar = coloured(0x1C, 0x74, 0xE8)[
        :, int(0.8 * sheets.shape[1]) : int(0.85 * sheets.shape[1])
    ]
    assert last_bar.sum(axis=0).max() > 60, "both long timelines reach their high last bar"


def test_no_pictures_leaves_out_footage_and_positions(tmp_path):
    video = write_street(tmp_path / "drive.mp4", seconds=2)
    (tmp_path / "drive.csv").write_text("time_s,lat,lon\n0,45.67,9\n1,45.6701,9\n2,45.6702,9")
    for pictures in (True, False):
        roadsight.score(video, out=tmp_path / "out", pictures=pictures)
        html = (tmp_path / "out/report.html").read_text()
        for sign in ("data:image", "data:video", 'class="route"', "45.67"):
            assert (sign in html) == pictures, sign
        assert "The most demanding moment is at 0:00 in drive.mp4" in html


def test_the_page_stops_growing():
    jpeg = "x" * 4000

    def size(drives, windows):
        results = Results(CARD, QUANTILES)
        gathered, random = Gatherer(results), np.random.default_rng(0)
        for number in range(drives):
            rows = [
                {"start_s": 2.0 * at, "end_s": 2.0 * at + 2, "thumbnail": jpeg}
                | vars(Reading(load=load, percentile=2 * load, status="ok"))
                for at, load in enumerate(random.uniform(0, 50, windows).tolist())
            ]
            gathered.add(Scored(Piece(f"{number}.mp4", (), (), 1), rows))
        results.windows = gathered.table()
        assert len(results.thumbnails) == 6000
        kept = {name: [] for name in results.summary["video"]}
        for one in results.thumbnails:
            kept[one.video].append(one)
        return len(score_report(results, Footage({}, {}, kept), synthetic=False))

    assert 4e6 < size(20, 2500) < 1.1 * size(20, 500) < 8e6
    assert size(400, 100) < size(20, 500)
