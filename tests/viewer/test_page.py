import cv2
import numpy as np
import pandas as pd
import pytest
from fastapi import Response
from footage import write_counter, write_street
from playwright.sync_api import expect
from scored_drives import drive, joined_counters, northwards, save, together

import roadsight
from roadsight.web.server import BackgroundServer

NAME = "<img src=x onerror=alert(1)>.mp4"
SHOWN_NUMBER = """() => {
  const pen = document.createElement("canvas").getContext("2d");
  pen.drawImage(video, 0, 0, 12, 1);
  return [...Array(12).keys()].reduce((n, bit) => n + ((pen.getImageData(bit, 0, 1, 1).data[0] > 127) << bit), 0);
}"""  # noqa: E501

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trip")
    joined = joined_counters(folder / "card", [20, 44, 30]).assign(**northwards(3, 38.7, -9.1))
    write_counter(folder / "card" / NAME, 600, 10)
    loads = np.full(30, 10.0)
    loads[[5, 15, 25]] = 42, 49, 46
    long = drive(NAME, loads, **northwards(30), file=NAME, file_start_s=2.0 * np.arange(30))
    scores = together(long, joined).assign(tags="", why="", motion="moving")
    scores.loc[[15, 31], ["tags", "why"]] = "riders", "riders <b>ahead"
    return save(scores, folder / "results", folder / "card")


@pytest.fixture
def page(browser):
    # The page's own policy forbids the evaluation that waiting on it needs.
    page, faults = browser.new_page(bypass_csp=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def opened(results, page):
    with roadsight.view(results) as viewer:
        page.goto(viewer.link)
        expect(page.locator("#load")).to_have_text("49.0")
        yield page


def wait_for_frame(page, number):
    page.wait_for_function(f"({SHOWN_NUMBER})() === {number}")


def pause_on(page, act):
    """Do something that starts playback, which is held at its first frame."""
    page.evaluate("video.defaultPlaybackRate = video.playbackRate = 0")
    act()


def test_video_timeline_and_route_move_together(opened):
    wait_for_frame(opened, 300)
    expect(opened.locator("#reasons")).to_have_text("riders <b>ahead")
    assert opened.locator("#drive option").first.inner_text() == NAME

    def click_bar(share):
        width = opened.locator("#timeline").bounding_box()["width"]
        opened.locator("#timeline").click(position={"x": 44 + share * (width - 56), "y": 100})

    pause_on(opened, lambda: click_bar(11 / 60))
    wait_for_frame(opened, 100)
    expect(opened.locator("#facts")).to_contain_text("45.00450, 9.00000")
    for key, number in (("n", 300), ("n", 500), ("p", 300), ("ArrowRight", 320)):
        opened.keyboard.press(key)
        wait_for_frame(opened, number)
    opened.keyboard.press("+")
    click_bar(0.01)
    wait_for_frame(opened, 160)

    box = opened.locator("#map").bounding_box()
    opened.locator("#map").click(position={"x": box["width"] / 2, "y": 30})
    wait_for_frame(opened, 580)
    expect(opened.locator("#clock")).to_have_text("0:58 / 1:00")


def test_playing_runs_over_a_seam_to_the_end(opened):
    opened.locator(".card", has_text="44.0").locator(".open").click()
    expect(opened.locator("#facts")).to_contain_text("1.mp4 at 0:01")
    opened.wait_for_function("video.ended")
    wait_for_frame(opened, 29)
    assert opened.evaluate("video.played.length") == 1


def test_a_filtered_selection_is_saved_for_a_study(opened, results, tmp_path):
    opened.get_by_label("riders").check()
    expect(opened.locator(".card b")).to_have_text(["49.0 very high", "44.0 high"])
    opened.locator(".card").first.hover()
    opened.wait_for_function("document.querySelector('.card video').currentTime > 0")
    opened.get_by_text("Select shown").click()
    opened.get_by_label("Only on the map").check()
    expect(opened.locator(".card b")).to_have_text(["49.0 very high"])
    opened.get_by_text("Save 2 clips").click()
    expect(opened.locator("#saved")).to_contain_text(str(results / "clips-1"))
    clips = pd.read_csv(results / "clips-1/clips.csv")
    assert clips[["load", "tags"]].to_numpy().tolist() == [[49, "riders"], [44, "riders"]]
    assert {path.stem for path in results.glob("clips-1/*.mp4")} == set(clips["clip"])


def test_it_fits_a_phone(opened):
    opened.set_viewport_size({"width": 390, "height": 800})
    expect(opened.locator(".card").first).to_be_visible()
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(opened.eval_on_selector_all("body *", edges)) <= 390


def test_why_and_a_photo_work_under_the_pages_policy(browser, tmp_path):
    photo = tmp_path / "photo.png"
    cv2.imwrite(
        str(photo), np.random.default_rng(0).integers(255, size=(91, 161, 3), dtype="uint8")
    )
    video = write_street(tmp_path / "street.mp4", 20, 2)
    roadsight.score([video, photo], out=tmp_path / "results", report=False)
    with roadsight.view(tmp_path / "results") as viewer, browser.new_page() as page:
        refusals = []
        page.on("console", lambda message: refusals.append(message.text))
        page.goto(viewer.link + "#1/1")
        expect(page.locator("#video")).to_have_js_property("videoWidth", 162)
        page.select_option("#drive", label="street.mp4")
        expect(page.locator("#video")).to_have_js_property("videoWidth", 320)
        page.keyboard.press("w")
        expect(page.locator("#overlay")).to_have_js_property("duration", 2, timeout=120_000)
        expect(page.locator("#message")).to_have_text(
            "Hiding the orange regions lowers the load, and hiding blue ones raises it."
        )
        assert not refusals


def test_tiles_are_fetched_only_from_the_server_given_and_without_the_secret(results, browser):
    green = cv2.imencode(".png", np.full((256, 256, 3), (0, 255, 0), np.uint8))[1].tobytes()
    with (
        BackgroundServer(
            lambda: Response(green, media_type="image/png"), host="127.0.0.1", port=0
        ) as maps,
        roadsight.view(results, tiles=maps.address + "/{z}/{x}/{y}.png") as viewer,
        browser.new_page() as page,
    ):
        with page.expect_response(maps.address + "/*/*/*.png") as answered:
            page.goto(viewer.link)
        assert answered.value.request.headers["referer"] == viewer.address + "/"
