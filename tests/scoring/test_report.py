import numpy as np
import pandas as pd
import pytest
from footage import write_street

import roadsight
from roadsight.load.summary import summarise_drives
from roadsight.reports.score import score_report


@pytest.fixture(scope="module")
def demo(tmp_path_factory, run_cli):
    folder = tmp_path_factory.mktemp("demo")
    assert run_cli("demo", "-o", folder).returncode == 0
    return folder


def open_report(browser, folder):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
    page.goto((folder / "report.html").as_uri())
    return page, faults


def test_the_demo_gets_busier(demo):
    load = pd.read_csv(demo / "scores.csv")["load"]
    assert load.iloc[-6:].min() > load.iloc[:4].max()


def test_the_report_works_offline_in_a_browser(demo, browser):
    page, faults = open_report(browser, demo)
    for words in ("synthetic", "model-labelled", "not a safety device", "fast occlusion map"):
        assert words in page.inner_text("main")

    first, last = pd.read_csv(demo / "scores.csv")["load"].iloc[[0, -1]]
    timeline, pictures = page.locator(".timeline svg"), []
    for x, load in ((45, first), (timeline.bounding_box()["width"] - 3, last)):
        timeline.hover(position={"x": x, "y": 100})
        assert float(page.inner_text(".tip b").split()[1]) == pytest.approx(load, abs=0.06)
        assert page.locator(".tip img").evaluate("i => i.decode().then(() => i.naturalWidth)") > 0
        pictures.append(page.get_attribute(".tip img", "src"))
    assert pictures[0] != pictures[1]

    play = "all => Promise.all(all.map(v => v.play().then(() => v.duration)))"
    durations = page.eval_on_selector_all("video", play)
    assert len(durations) >= 5 and durations == pytest.approx([2] * len(durations), abs=0.1)
    assert not faults


def test_a_file_name_stays_text(tmp_path, browser):
    name = "=<img src=x onerror=throw 1>'&.mp4"
    roadsight.score(write_street(tmp_path / name, seconds=2), out=tmp_path / "out")
    page, faults = open_report(browser, tmp_path / "out")
    assert page.inner_text(".timeline h3") == name
    assert not faults
    assert (tmp_path / "out/scores.csv").read_text().splitlines()[1].startswith("'=")


def test_the_page_stops_growing():
    model = roadsight.LoadModel.load()

    def size(drives, windows):
        starts = np.tile(np.arange(windows) * 2.0, drives)
        load = np.random.default_rng(0).normal(25, 5, len(starts))
        names = np.repeat([f"{number}.mp4" for number in range(drives)], windows)
        scores = pd.DataFrame(
            {"video": names, "start_s": starts, "end_s": starts + 2, "load": load}
        )
        scores = scores.assign(percentile=model.percentile(load), status="ok")
        empty = dict.fromkeys(["highest", "lowest", "thumbnails", "problems"], ())
        page = score_report(
            scores,
            drives=summarise_drives(scores),
            places=None,
            card=model.card,
            rating_quantiles=model.rating_quantiles,
            high_percentile=80,
            synthetic=False,
            **empty,
        )
        return len(page)

    assert size(600, 1500) < 1.1 * size(300, 500) < 1e6
