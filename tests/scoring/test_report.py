import numpy as np
import pandas as pd
import pytest
from footage import write_street

import roadsight
from roadsight.recordings.video import Video
from roadsight.reports.score import score_report
from roadsight.scoring.moments import Moment
from roadsight.scoring.pieces import Piece
from roadsight.scoring.results import Results
from roadsight.scoring.run import Gatherer
from roadsight.scoring.window import Reading
from roadsight.scoring.worker import Scored, thumbnail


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


def test_the_page_stops_growing(shared_data):
    model, video = roadsight.LoadModel.load(), Video(shared_data / "drives/city_720p_b.mp4")
    frames = video.read(12 + np.arange(20) / 10, video.size_within(480)).pixels[:, 0]
    jpeg = thumbnail(frames[0], video.size)

    def size(drives, windows):
        results = Results(model.card, model.rating_quantiles)
        gathered, random = Gatherer(results), np.random.default_rng(0)
        for number in range(drives):
            rows = [
                {"start_s": 2.0 * at, "end_s": 2.0 * at + 2, "thumbnail": jpeg}
                | vars(Reading(load=load, percentile=2 * load, status="ok"))
                for at, load in enumerate(random.normal(25, 5, windows).tolist())
            ]
            gathered.add(Scored(Piece(f"{number}.mp4", (), (), 1), rows))
        results.windows = gathered.table()
        row, heat = results.windows.iloc[0].to_dict(), np.ones(frames.shape[:3])
        moments = [Moment(row, high, frames, heat if high else None) for high in [True, False] * 3]
        return len(score_report(results, moments, synthetic=False))

    assert 3e6 < size(20, 5000) < 1.5 * size(20, 500) < 12e6
    assert size(1500, 100) < size(20, 500)
