"""What raters are asked, and what becomes of their answers."""

import random
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roadsight
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.review import Review
from roadsight.study.database import Database
from roadsight.study.folder import training_data
from roadsight.study.live_pairs import LivePairs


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
        assert (rater.state["stage"], rater.state["code"]) == ("finished", "DONE")
    results = study.export(tmp_path)
    assert results.ratings["item"].tolist() == [f"clip{n}" for n in range(7, -1, -1)]
    assert results.votes["kind"].value_counts().to_dict() == {"main": 78, "practice": 9, "check": 6}
    assert results.raters["checks_consistent"].tolist() == [1, 1, 1]
    assert 0.25 < (results.votes["choice"] == "left").mean() < 0.75
    for _, own in results.judgements.groupby("rater"):
        assert not own.duplicated(["winner", "loser"]).any()
    again = roadsight.rate(tmp_path / "judgements.csv")
    pd.testing.assert_frame_equal(again, results.ratings)
    assert (results.review.reliability.halves is None) == (pairing == "active")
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
    study = new_study(max_raters=1, screen_out_code="OUT", full_code="FULL")
    new_rater, _, _ = serve(study)
    for refused in (new_rater(consent=False), new_rater(licence=None)):
        assert refused.post("join", **refused.details).status_code == 422
    unlicensed = new_rater(licence=False).join()
    unlicensed.details["licence"] = True
    assert unlicensed.join().state.items() >= {"stage": "screened_out", "code": "OUT"}.items()
    last = new_rater().join()
    assert new_rater().join().state == {"stage": "full", "code": "FULL"}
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


def test_rate_finds_the_studys_reliability_in_its_export(new_study, serve, tmp_path):
    study, coin = new_study(practice_pairs=0), random.Random(0)
    new_rater, _, _ = serve(study)
    finish(study, new_rater().join())
    finish(study, new_rater().join(), prefers=lambda sides, key: coin.choice(sides))
    finish(study, new_rater().join())
    own = study.export(tmp_path).review.reliability
    shuffled = pd.read_csv(tmp_path / "judgements.csv").sample(frac=1, random_state=0)
    assert Review(read_judgements(shuffled)).reliability.value == pytest.approx(own.value, abs=1e-4)
    assert own.value > 0


def test_requests_that_come_late_or_twice_change_nothing(new_study, serve):
    study = new_study(practice_pairs=0, pairs_per_rater=4, max_raters=99)
    new_rater, _, _ = serve(study)

    @settings(max_examples=15)
    @given(st.lists(st.sampled_from(["left", "right", "undo", "undo", "repeat"]), max_size=14))
    def check(steps):
        rater, expected, sent, may_undo = new_rater().join(), [], [], False
        for step in steps:
            assert bool(rater.state["last"]) == may_undo
            if step == "repeat":
                for path, body in sent:
                    rater.post(path, **body).raise_for_status()
            elif step == "undo" and may_undo:
                sent.append(("take-back", {"token": rater.token, **rater.state["last"]}))
                rater.post(sent[-1][0], **sent[-1][1])
                expected, may_undo = expected[:-1], False
            elif step != "undo" and len(expected) < 4:
                sent.append(("vote", rater.ballot(choice=step)))
                rater.vote(choice=step)
                expected, may_undo = [*expected, step], True
        with Database(study.folder) as database:
            stored = database.rows(
                """SELECT choice FROM votes JOIN offers ON offer = offers.id
                JOIN browsers USING (rater) WHERE token = ? ORDER BY position""",
                rater.token,
            )
        assert [row[0] for row in stored] == expected

    check()


def test_only_the_last_answer_can_be_taken_back_and_pairing_follows(new_study, serve):
    study = new_study(practice_pairs=0)
    new_rater, _, _ = serve(study)
    rater = new_rater().join()
    first = rater.vote().json()["last"]
    rater.vote(choice="left")
    with closing(LivePairs(study.folder, "active")) as pairs:
        rater.post("take-back", token=rater.token, **first)
        assert len(study.results().votes) == 2
        rater.post("take-back", token=rater.token, **rater.state["last"])
        rater.vote(choice="right")
        votes = study.results().votes
        assert votes[["choice", "taken_back"]].to_numpy().tolist() == [["left", 0], ["right", 1]]
        pairs.refit()
        with closing(LivePairs(study.folder, "active")) as fresh:
            assert pairs.mu == pytest.approx(fresh.mu, abs=0.2)
        study.erase("anonymous 1")
        pairs.refit()
        assert pairs.mu == pytest.approx(25)


def test_raters_get_other_pairs_while_a_clip_is_missing(new_study, serve, clips, caplog):
    study = new_study(practice_pairs=0, pairs_per_rater=15, check_every=0)
    new_rater, client, urls = serve(study)
    rater = new_rater().join()
    offer = rater.state["offers"][0]
    assert rater.post("replace", token=rater.token, offer=offer["id"]).json()["offers"][0] == offer
    with Database(study.folder) as database:
        item = database.value("SELECT item FROM clips WHERE alias = ?", offer["left"])
    (study.folder / f"clips/{item}.mp4").unlink()
    while rater.state["stage"] == "judging":
        due = rater.state["offers"][0]
        if all(
            client.get(f"{urls.raters}clips/{due[side]}").is_success for side in ("left", "right")
        ):
            rater.vote()
        else:
            assert client.get(f"{urls.raters}clips/{offer['left']}").status_code == 404
            rater.post("replace", token=rater.token, offer=due["id"])
    assert len(study.results().votes) == 15 and item not in set(study.results().ratings["item"])
    assert [f"{item}.mp4" in line for line in caplog.messages] == [True]
    study.add(clips)
    finish(study, new_rater().join())
    assert item in set(study.results().ratings["item"])
