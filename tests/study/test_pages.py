"""The rater's and the owner's pages in Chromium, against a real server."""

import cv2
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from roadsight.api.study import Study

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(new_study, start_server):
    settings = {"practice_pairs": 1, "pairs_per_rater": 4, "break_every": 3}
    with start_server(
        new_study(**settings, instructions=MARKUP, completion_code="C0DE")
    ) as running:
        yield running


@pytest.fixture
def open_page(browser):
    contexts, errors = [], []

    def open_(url, device=DESKTOP):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not errors


def consent(page, licence="Yes"):
    page.get_by_label("agree to take part").check()
    page.get_by_label(licence, exact=True).check()
    page.get_by_role("button", name="Start").click()


def answer(page, count, act=lambda page: page.keyboard.press("ArrowRight")):
    expect(page.locator("#count")).to_have_text(count)
    expect(page.locator("#right")).to_be_enabled()
    act(page)


def go_on(page):
    page.get_by_role("button", name="Continue").click()


def votes_of(server, name):
    votes = server.study.results().votes
    return votes[votes["rater"] == name]


@pytest.mark.parametrize("name", ["desktop", "phone"])
def test_from_consent_to_completion_code(server, open_page, name):
    device = {"desktop": DESKTOP, "phone": PHONE}[name]
    page = open_page(f"{server.raters}?PROLIFIC_PID={name}&STUDY_ID=st&SESSION_ID=se", device)
    expect(page.locator("[data-wording=instructions]")).to_have_text(MARKUP)
    consent(page)
    answer(page, "Practice 1 of 1")
    go_on(page)

    def point(page):
        for side in ("#left", "#right", "#prompt"):
            expect(page.locator(side)).to_be_in_viewport(ratio=0.99)
        (page.tap if name == "phone" else page.click)("#left")

    answer(page, "Pair 1 of 4", point)
    answer(page, "Pair 2 of 4")
    expect(page.locator("#count")).to_have_text("Pair 3 of 4")
    page.reload()
    answer(page, "Pair 3 of 4", point)
    expect(page.locator("#heading")).to_have_text("Time for a break")
    go_on(page)
    answer(page, "Pair 4 of 4")
    expect(page.locator("#code")).to_have_text("C0DE")
    assert page.locator("#prolific").get_attribute("href").endswith("complete?cc=C0DE")
    votes = votes_of(server, name)
    assert votes["choice"].tolist() == ["right", "left", "right", "left", "right"]
    assert (votes["response_s"] >= 0.15).all()
    assert server.study.results().raters.set_index("rater")["prolific_session"][name] == "se"


def test_answers_given_offline_arrive_later(server, open_page):
    page = open_page(server.raters + "?rater=offline")
    consent(page)
    answer(page, "Practice 1 of 1", lambda _: None)
    page.wait_for_load_state("networkidle")
    page.route("**/vote", lambda route: route.abort())
    page.keyboard.press("ArrowRight")
    go_on(page)
    answer(page, "Pair 1 of 4")
    expect(page.locator("#notice")).to_be_visible()
    # Even closing the page loses nothing.
    context = page.context
    page.close()
    assert votes_of(server, "offline").empty
    page = context.new_page()
    page.goto(server.raters + "?rater=offline")
    answer(page, "Pair 2 of 4", lambda _: context.set_offline(True))
    page.keyboard.press("ArrowRight")
    expect(page.locator("#notice")).to_be_visible()
    context.set_offline(False)
    expect(page.locator("#notice")).to_be_hidden()
    assert votes_of(server, "offline")["position"].tolist() == [1, 2, 3]


def test_no_answer_before_both_have_played(tmp_path, make_clip, start_server, open_page):
    make_clip(tmp_path / "short.mp4", 50, frames=6)
    make_clip(tmp_path / "long.mp4", 200, frames=45)
    with start_server(Study.create(tmp_path / "study", tmp_path)) as server:
        page = open_page(server.raters)
        consent(page)
        expect(page.locator("#prompt")).to_have_text("Watch both…")
        page.evaluate("""async () => {
            while (document.querySelector('#count').textContent.includes('Practice 1')) {
                dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft'}));
                document.querySelector('#right').click();
                await new Promise((resolve) => setTimeout(resolve, 20));
            }
        }""")
        starts = page.evaluate("""() => Promise.all([...document.querySelectorAll('video')].map(
            (video) => new Promise((resolve) => {
                video.addEventListener('seeking', () => resolve(performance.now()));
            })))""")
        assert abs(starts[0] - starts[1]) < 500, "the short clip must wait for the long one"
        (seconds,) = server.study.results().votes["response_s"]
        assert seconds > 1.3


def test_stills_and_screening(tmp_path, start_server, open_page):
    for level in (0, 255):
        cv2.imwrite(str(tmp_path / f"{level}.png"), np.full((60, 40, 3), level, np.uint8))
    with start_server(Study.create(tmp_path / "study", tmp_path)) as server:
        page = open_page(server.raters, PHONE)
        consent(page, licence="No")
        expect(page.locator("#text")).to_contain_text("hold a driving licence")
        page.get_by_role("button", name="another participant").click()
        consent(page)
        answer(page, "Practice 1 of 3", lambda page: page.tap("#left"))
        expect(page.locator("#count")).to_have_text("Practice 2 of 3")
        expect(page.locator("#left img")).to_have_js_property("naturalHeight", 60)


def test_the_owner_sees_raters_and_clips_and_can_exclude(server, open_page, make_rater):
    with httpx.Client(trust_env=False) as client:
        for name in (MARKUP, "other"):
            rater = make_rater(client, server.raters, name=name).join()
            while rater.state["stage"] == "judging":
                rater.vote()
    page = open_page(server.owner)
    results = server.study.results()
    expect(page.locator("#judgements")).to_have_text(str(len(results.judgements)))
    expect(page.locator("#link")).to_have_text(server.raters)
    expect(page.locator("figcaption").first).to_contain_text(f"{results.ratings['mu'].max():.1f}")
    expect(page.locator("#clips video").first).to_have_js_property("videoWidth", 64)
    with page.expect_download() as download:
        page.get_by_role("link", name="Every vote").click()
    assert len(download.value.path().read_text().splitlines()) == len(results.votes) + 1
    page.locator("tr", has_text=MARKUP).get_by_role("button", name="Exclude").click()
    expect(page.locator("#judgements")).to_have_text(str(len(results.judgements) - 4))
