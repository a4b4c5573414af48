"""What raters are asked, and what becomes of their answers."""

import sqlite3
from contextlib import ExitStack, closing

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import roadsight
from roadsight.study.app import create_app
from roadsight.study.database import Database
from roadsight.study.folder import training_data
from roadsight.study.live_pairs import LivePairs
from roadsight.study.server import links


@pytest.fixture
def serve(make_rater):
    """Serve a study in this process. Return a maker of raters, the client and the links."""
    with ExitStack() as stack:

        def start(study):
            client = stack.enter_context(TestClient(create_app(study.folder)))
            urls = links(study.folder, "")
            return lambda **details: make_rater(client, urls.raters, **details), client, urls

        yield start


def finish(study, rater, prefers=max):
    """Always choose the clip with the higher name, or the lower."""
    with Database(study.folder) as database:
        names = dict(map(tuple, database.rows("SELECT alias, item FROM clips")))
    while rater.state["stage"] == "judging":
        assert "code" not in rater.state
        offer = rater.state["offers"][0]
        side = prefers(("left", "right"), key=lambda side, offer=offer: names[offer[side]])
        rater.vote(offer, side).raise_for_status()


@pytest.mark.parametrize("pairing", ["active", "random"])
def test_ratings_recover_what_raters_prefer(new_study, serve, pairing, tmp_path):
    study = new_study(pairing=pairing, check_every=10, completion_code="DONE")
    new_rater, _, _ = serve(study)
    for _ in range(3):
        finish(study, rater := new_rater().join())
        assert rater.state == {"stage": "finished", "code": "DONE"}
    results = study.export(tmp_path)
    assert results.ratings["item"].tolist() == [f"clip{n}" for n in range(7, -1, -1)]
    assert results.votes["kind"].value_counts().to_dict() == {"main": 78, "practice": 9, "check": 6}
    assert results.raters["checks_consistent"].tolist() == [1, 1, 1]
    assert 0.25 < (results.votes["choice"] == "left").mean() < 0.75
    for _, own in results.judgements.groupby("rater"):
        assert not own.duplicated(["winner", "loser"]).any()
    again = roadsight.rate(tmp_path / "judgements.csv")
    pd.testing.assert_frame_equal(again, results.ratings)
    assert study.progress().judgements == len(training_data(study.folder)[1]) == 78


def test_raters_at_once_get_different_pairs(new_study, serve):
    new_rater, _, _ = serve(new_study(practice_pairs=0))
    offers = [offer for _ in range(14) for offer in new_rater().join().state["offers"]]
    assert len({frozenset((offer["left"], offer["right"])) for offer in offers}) == 28
    assert len(new_rater().join().state["offers"]) == 2


def test_excluding_keeps_votes_and_can_be_undone(new_study, serve):
    study = new_study(practice_pairs=0, pairs_per_rater=10)
    new_rater, client, urls = serve(study)
    finish(study, new_rater(name="good").join())
    finish(study, new_rater(name="bad").join(), prefers=min)
    assert client.get(urls.owner + "analysis").json()["judgements"] == 20
    client.post(urls.owner + "exclusion", json={"rater": "bad", "excluded": True})
    assert client.get(urls.owner + "analysis").json()["judgements"] == 10
    assert set(training_data(study.folder)[1]["rater"]) == {"good"}
    assert len(study.results().votes) == 20
    with pytest.raises(roadsight.InputError, match="no rater named 'typo'"):
        study.exclude(["good", "typo"])
    study.exclude("bad", undo=True)
    assert study.progress().judgements == 20


def test_a_prolific_rater_resumes_in_another_browser(new_study, serve):
    new_rater, _, _ = serve(new_study())
    first = new_rater(name="5f1", prolific_session="s1").join()
    first.vote()
    second = new_rater(name="5f1", prolific_session="s1")
    assert second.post("resume", **second.details).json() == first.state
    assert second.vote().is_success
    impostor = new_rater(name="5f1", prolific_session="other")
    assert impostor.post("join", **impostor.details).status_code == 403


def test_consent_licence_and_places_are_enforced(new_study, serve):
    study = new_study(max_raters=2, screen_out_code="OUT")
    new_rater, _, _ = serve(study)
    for refused in (new_rater(consent=False), new_rater(licence=None)):
        assert refused.post("join", **refused.details).status_code == 422
    unlicensed = new_rater(licence=False).join()
    unlicensed.details["licence"] = True
    assert unlicensed.join().state == {"stage": "screened_out", "code": "OUT"}
    last = new_rater().join()
    assert new_rater().join().state == {"stage": "full"}
    assert last.vote().is_success


def test_names_stay_text_in_exports(new_study, serve):
    new_rater, client, urls = serve(new_study(practice_pairs=0))
    new_rater(name='=HYPERLINK("x")').join().vote()
    for table in ("judgements", "raters", "votes"):
        assert "\"'=HYPERLINK" in client.get(f"{urls.owner}export/{table}.csv").text


def test_a_vote_that_cannot_be_stored_is_not_acknowledged(new_study, serve):
    study = new_study()
    new_rater, _, _ = serve(study)
    rater = new_rater().join()
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as other:
        other.execute("CREATE TRIGGER t AFTER INSERT ON offers BEGIN SELECT RAISE(FAIL, 'x'); END")
        assert rater.vote().status_code == 503
        assert study.results().votes.empty
        other.execute("DROP TRIGGER t")
    assert rater.vote().is_success
    assert len(study.results().votes) == 1


def test_clips_added_later_meet_the_earlier_ones(new_study, serve, make_clip, tmp_path):
    study = new_study(practice_pairs=0)
    new_rater, _, _ = serve(study)
    finish(study, new_rater().join())
    with closing(LivePairs(study.folder, "active")) as pairs:
        for name in "ab":
            make_clip(tmp_path / f"{name}.mp4", 5)
        study.add(tmp_path)
        pairs.refit()
        old, new = pairs.choose(lambda _: True)
    assert old < 8 <= new
