"""The rater's and the owner's pages in Chromium, against a real server."""

import re

import cv2
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from roadsight.api.study import Study
from roadsight.study.words import english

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
        expect(page.get_by_role("button", name="another participant")).to_be_hidden()
        page.reload()
        expect(page.locator("#text")).to_contain_text("hold a driving licence")
        server.study.reset(page.locator("#label").inner_text().split()[-1])
        page.reload()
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


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_a_rater_takes_answers_back_and_then_withdraws(new_study, open_page):
    study = new_study(practice_pairs=0, pairs_per_rater=2, contact=MARKUP, completion_code="C0DE")
    with study.start(port=0) as server:
        page = open_page(server.links.raters)
        consent(page)
        answer(page, "Pair 1 of 2", lambda page: page.keyboard.press("ArrowDown"))
        expect(page.locator("#take-back")).to_be_disabled()
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("Backspace")
        expect(page.locator("#take-back")).to_be_disabled()
        answer(page, "Pair 1 of 2")
        answer(page, "Pair 2 of 2")
        expect(page.locator("#code")).to_have_text("C0DE")
        page.reload()
        press(page, "Undo last answer")
        page.set_viewport_size(PHONE["viewport"])
        answer(page, "Pair 2 of 2", lambda page: page.keyboard.press("ArrowUp"))
        expect(page.locator("#code")).to_be_visible()
        results = study.results()
        votes = results.votes[["choice", "taken_back"]].to_numpy().tolist()
        assert votes == [["right", 1], ["left", 1]]
        expect(page.locator("#label")).to_have_text(f"Your label: {results.raters['label'][0]}")
        expect(page.locator("#message")).to_contain_text(MARKUP)
        for button in ("another participant", "Withdraw"):
            press(page, button)
            press(page, "Go back")
            expect(page.locator("#code")).to_have_text("C0DE")
        assert len(study.results().votes) == 2
        press(page, "Withdraw")
        press(page, "delete my data")
        expect(page.locator("#heading")).to_have_text("You are no longer in this study")
        assert study.results().raters.empty
        page.reload()
        expect(page.locator("#code")).to_have_text("C0DE")
        press(page, "another participant")
        press(page, "written them down")
        expect(page.locator("#welcome")).to_be_visible()


def test_every_word_can_be_replaced(new_study, edit, open_page):
    """With Hebrew everywhere, a Latin letter on any page is a word that the owner cannot reach."""
    texts = ("title", "question", "hint", "instructions", "consent", "contact", "licence_question")
    words = {
        name: " ".join(["שלום", *re.findall(r"\{\w+\}", text)]) for name, text in english().items()
    }
    numbers = {"practice_pairs": 1, "pairs_per_rater": 2, "break_every": 1, "max_raters": 1}
    codes = dict.fromkeys(("completion_code", "screen_out_code", "full_code"), "123")
    study = new_study(**words, **dict.fromkeys(texts, "שלום"), **numbers, **codes, lang="he")
    everything = """() => [document.title, document.documentElement.textContent,
        ...[...document.querySelectorAll('[aria-label]')].map((node) => node.ariaLabel)].join()"""

    def check(page, selector, click=True):
        expect(page.locator(selector)).to_be_visible()
        expect(page.locator(selector)).to_be_enabled()
        text = re.sub(r"[A-Z]{4}-\d{4}|</?p[^>]*>", "", page.evaluate(everything))
        assert not re.findall("[A-Za-z]+", text)
        assert page.locator("html").get_attribute("lang") == "he"
        if click:
            page.click(selector)

    def join(page, licence):
        check(page, "#welcome button")
        expect(page.locator("#unanswered")).to_be_visible()
        page.check("[type=checkbox]")
        page.check(f"[value={licence}]")
        page.click("#welcome button")

    with study.start(port=0) as server:
        turned_away = open_page(server.links.raters + "?PROLIFIC_PID=1")
        join(turned_away, "no")
        check(turned_away, "#prolific", click=False)
        page = open_page(server.links.raters)
        check(page, "#welcome button", click=False)
        # The server restarts with another consent while this page is open.
    with edit(study, consent="אחר").start(port=httpx.URL(page.url).port) as server:
        join(page, "yes")
        assert page.locator("html").get_attribute("dir") == "rtl"
        for selector in ("#pause", "#continue", "#left", "#continue", "#left", "#continue"):
            check(page, selector)
        assert (
            page.locator("#left").bounding_box()["x"] < page.locator("#right").bounding_box()["x"]
        )
        assert study.results().consents["consent"].tolist() == ["שלום"] * 2
        turned_away.goto(server.links.raters + "?PROLIFIC_PID=2")
        check(turned_away, "#prolific", click=False)
        turned_away.goto(server.links.raters + "?rater=anonymous 1")
        check(turned_away, "#try-again", click=False)
        turned_away.goto(server.links.raters[:-9])
        check(turned_away, "h2", click=False)
        for selector in ("#left", "#next-rater", "#cancel", "#withdraw", "#withdraw-yes"):
            check(page, selector)
        check(page, "#next-rater", click=False)


def test_prolific_participants_who_cannot_take_part_are_told_what_to_do(new_study, open_page):
    with new_study(max_raters=1, full_code="").start(port=0) as server:
        page = open_page(server.links.raters + "?PROLIFIC_PID=a")
        consent(page, licence="No")
        expect(page.locator("#text")).to_contain_text("go back to Prolific with this code")
        expect(page.locator("#code")).to_have_text(re.compile("[0-9A-F]{8}"))
        assert page.get_attribute("#prolific", "href").endswith(page.inner_text("#code"))
        press(page, "Withdraw")
        press(page, "delete my data")
        expect(page.locator("#heading")).to_have_text("You are no longer in this study")
        page.reload()
        expect(page.locator("#heading")).to_have_text("You are no longer in this study")
        expect(page.get_by_role("button")).to_have_count(0)
        page.goto(server.links.raters + "?PROLIFIC_PID=b")
        consent(page)
        expect(page.locator("#count")).to_have_text("Practice 1 of 3")
        page.goto(server.links.raters + "?PROLIFIC_PID=c")
        expect(page.locator("#heading")).to_have_text("This study is full")
        expect(page.locator("#text")).to_contain_text("return your submission")


def test_missing_clips_an_outage_and_an_erasure_on_a_phone(new_study, clips, open_page):
    study = new_study(practice_pairs=0)
    with study.start(port=0) as server:
        for path in study.folder.glob("clips/*.mp4"):
            path.unlink()
        page = open_page(server.links.raters + "?rater=anna", PHONE)
        consent(page)
        expect(page.locator("#text")).to_contain_text("clips is missing")
        expect(page.locator("#notice")).to_be_hidden()
        study.add(sorted(clips.iterdir())[2:])
        press(page, "Try again")
        answer(page, "Pair 1 of 28", lambda page: page.context.set_offline(True))
        page.tap("#left")
        expect(page.locator("#notice")).to_be_visible()
        banner = page.locator("#notice").bounding_box()
        assert page.locator("#pause").bounding_box()["y"] >= banner["y"] + banner["height"]
        expect(page.locator("#withdraw")).to_be_in_viewport(ratio=0.99)
        study.erase("anna")
        page.context.set_offline(False)
        expect(page.locator("#notice")).to_be_hidden()
        expect(page.locator("#heading")).to_have_text("You are no longer in this study")


def test_the_owner_previews_resets_and_erases_on_a_phone(
    new_study, open_page, make_rater, make_clip, tmp_path
):
    study = new_study(practice_pairs=0)
    with study.start(port=0) as server, httpx.Client(trust_env=False) as client:
        page = open_page(server.links.owner, PHONE)
        expect(page.locator("figure", has_text="Not judged yet")).to_have_count(8)
        expect(page.locator("#reminders")).to_contain_text("no contact")
        make_rater(client, server.links.raters, name="no licence", licence=False).join()
        rater = make_rater(client, server.links.raters, name="5f" * 12).join()
        while rater.state["stage"] == "judging":
            rater.vote()
        make_clip(tmp_path / "late.mp4", 99)
        study.add(tmp_path / "late.mp4")
        page.reload()
        expect(page.locator("#advice")).to_contain_text(study.results().review.reliability.advice)
        expect(page.locator("#advice")).to_contain_text("More judgements are needed")
        for button in page.locator("#raters button").all():
            box = button.bounding_box()
            assert box["x"] + box["width"] <= PHONE["viewport"]["width"]
        for name, left in ("Reset", 1), ("Erase", 0):
            press(page, name)
            expect(page.locator("#raters tr")).to_have_count(left)
        assert study.progress().erased == 2
