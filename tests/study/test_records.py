"""What a study keeps of people: consent, erasure, exports, backups and older formats."""

import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from roadsight import InputError, RoadsightError, RoadsightWarning
from roadsight.api.study import Study
from roadsight.cli.main import app
from roadsight.study import database

FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-v1"
PID, SESSION = "5f0c1a2b3c4d5e6f70819203", "session-of-5f0c"


def files_with(folder, *texts):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.name for path in files if any(text.encode() in path.read_bytes() for text in texts)
    }


def command(*arguments):
    result = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def voted(rater, count=5):
    rater.join()
    for _ in range(count):
        rater.vote().raise_for_status()
    return rater


def query(folder, sql):
    with closing(sqlite3.connect(folder / "study.sqlite")) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("way", ["command", "label", "button", "withdrawal"])
def test_an_erased_rater_is_in_no_file(new_study, serve, way):
    study = new_study(practice_pairs=0, check_every=6)
    new_rater, client, urls = serve(study)
    other = voted(new_rater(name="other"))
    rater = voted(new_rater(name=PID, prolific_session=SESSION), 8)
    traces = PID, SESSION, rater.token, rater.state["label"]
    study.exclude(PID)
    assert files_with(study.folder, PID)
    if way == "button":
        client.post(urls.owner + "erasure", json={"rater": PID}).raise_for_status()
    elif way == "withdrawal":
        for _ in range(2):
            reply = client.post(urls.raters + "withdraw", json={"token": rater.token})
            assert reply.json() == {"stage": "withdrawn"}
    else:
        command("erase", study.folder, PID if way == "command" else rater.state["label"].lower())
    assert not files_with(study.folder, *traces)
    assert rater.vote().status_code == 403 and other.vote().is_success
    assert new_rater().join().vote().is_success
    results = study.results()
    assert results.votes["rater"].value_counts().to_dict() == {"other": 6, "anonymous 3": 1}
    assert results.consents["rater"].tolist() == ["other", "anonymous 3"]
    assert study.progress().erased == 1


def test_a_wrong_name_erases_nobody_and_reset_spares_votes(new_study, serve):
    study = new_study()
    voted(serve(study)[0](name="anna"))
    with pytest.raises(InputError, match="no rater named 'typo'"):
        study.erase(["anna", "typo"])
    with pytest.raises(InputError, match="'anna' was not turned away"):
        study.reset("anna")
    assert len(study.results().votes) == 5


def test_an_erasure_that_leaves_traces_says_so(new_study, serve, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_S", 0.3)
    study = new_study()
    voted(serve(study)[0](name=PID))
    with closing(sqlite3.connect(study.folder / "study.sqlite", isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM raters").fetchall()
        with pytest.raises(RoadsightError, match="traces"):
            study.erase(PID)
    with pytest.raises(InputError, match="no rater"):
        study.erase(PID)
    assert not files_with(study.folder, PID)


def test_knowing_an_id_is_not_enough_to_delete_its_votes(new_study, serve):
    study = new_study()
    new_rater, _, _ = serve(study)
    for details, status in ({"name": "7"}, 403), ({"name": PID, "prolific_session": SESSION}, 200):
        voted(new_rater(**details))
        elsewhere = new_rater(**details).join()
        assert elsewhere.post("withdraw", token=elsewhere.token).status_code == status
    assert study.results().votes["rater"].tolist() == ["7"] * 5


def test_export_names_the_files_with_prolific_ids(new_study, serve, tmp_path):
    study = new_study(practice_pairs=0)
    new_rater, _, _ = serve(study)
    voted(new_rater())
    assert study.results().tables_with_ids == []
    raters = [voted(new_rater(name=PID)), voted(new_rater(name="tester1", from_prolific=True))]
    output = command("export", study.folder, "-o", tmp_path)
    holding = {"judgements.csv", "raters.csv", "votes.csv", "consents.csv"}
    assert files_with(tmp_path, PID, "tester1") == holding
    (line,) = (line for line in output.splitlines() if "Prolific" in line)
    assert all(name in line for name in holding)
    for rater in raters:
        assert {"report.html", "raters.csv"} <= files_with(tmp_path, rater.state["label"])


def test_the_consent_on_record_is_the_one_that_was_shown(new_study, serve, edit, tmp_path):
    study = new_study(consent="Erste Fassung", agreement="Ich stimme zu.", lang="de")
    _, client, urls = serve(study)
    shown = BeautifulSoup(client.get(urls.raters).text, "html.parser").form["data-digest"]
    new_rater, _, _ = serve(edit(study, consent="Zweite Fassung"))
    new_rater(name="early", shown=shown).join()
    new_rater(name="late").join()
    unknown = new_rater(shown="0" * 64)
    assert unknown.post("join", **unknown.details).json() == {"detail": "page_changed"}
    study.export(tmp_path)
    consents = pd.read_csv(tmp_path / "consents.csv")[["rater", "consent", "agreement", "lang"]]
    assert consents.to_numpy().tolist() == [
        ["early", "Erste Fassung", "Ich stimme zu.", "de"],
        ["late", "Zweite Fassung", "Ich stimme zu.", "de"],
    ]


def test_votes_soon_reach_the_main_file(new_study, start_server, make_rater, tmp_path):
    with start_server(new_study()) as server, httpx.Client(trust_env=False) as client:
        voted(make_rater(client, server.raters), 12)
        for attempt in range(200):
            time.sleep(0.1)
            copy = tmp_path / str(attempt)
            shutil.copytree(server.study.folder, copy, ignore=shutil.ignore_patterns("*.sqlite-*"))
            with suppress(RoadsightError):  # the copy met a checkpoint
                if len(Study(copy).results().votes) == 12:
                    return
    pytest.fail("the votes stayed in the write-ahead log")


def test_a_backup_during_voting_is_a_whole_study(new_study, serve, tmp_path):
    study, under_way = new_study(), threading.Event()
    rater = voted(serve(study)[0]())

    def keep_voting():
        while rater.state["stage"] == "judging":
            rater.vote().raise_for_status()
            under_way.set()

    with ThreadPoolExecutor(1) as pool:
        voting = pool.submit(keep_voting)
        assert under_way.wait(60)
        command("backup", study.folder, "-o", tmp_path / "copy")
        voting.result()
    names = {path.name for path in (tmp_path / "copy").iterdir()}
    assert names == {"clips", "study.sqlite", "study.toml"}
    copy = Study(tmp_path / "copy")
    saved = copy.results().votes
    assert len(saved) > 5 and saved.equals(study.results().votes[: len(saved)])
    _, client, urls = serve(copy)
    assert urls.raters == rater.link
    assert client.post(urls.raters + "resume", json=rater.details).json()["label"]
    with pytest.raises(InputError, match="new or empty"):
        study.backup(tmp_path / "copy")
    (study.folder / "clips/clip1.mp4").unlink()
    with pytest.warns(RoadsightWarning, match="clip1 are missing"):
        assert study.backup().parent == study.folder.parent


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old")


def test_format_1_is_migrated_with_nothing_lost(old, new_study, serve):
    tables = [
        *("SELECT * FROM keys", "SELECT * FROM clips", "SELECT * FROM votes"),
        "SELECT id, rater, position, kind, left_clip, right_clip, repeats FROM offers",
        "SELECT token, rater FROM browsers",
        """SELECT id, name, prolific_study, prolific_session, licence, screened_out,
            practice_pairs, pairs, excluded, joined FROM raters""",
    ]
    before, agreed = [query(old, sql) for sql in tables], query(old, "SELECT consent FROM raters")
    assert all(before) and query(old, "PRAGMA user_version") == [(1,)]
    study = Study(old)
    assert [query(old, sql) for sql in tables] == before
    assert [(text,) for text in study.results().consents["consent"]] == agreed
    layout = "SELECT name, sql FROM sqlite_master WHERE name NOT IN ('keys', 'clips') ORDER BY name"
    assert query(old, layout) == query(new_study().folder, layout)
    assert not query(old, "PRAGMA foreign_key_check")
    new_rater, client, urls = serve(study)
    ((token, _),) = before[4]
    assert client.post(urls.raters + "resume", json={"token": token}).json()["stage"] == "finished"
    assert new_rater().join().vote().is_success
    assert client.post(urls.raters + "withdraw", json={"token": token}).is_success
    assert len(study.results().votes) == 1 and not files_with(old, token)


def test_a_failed_migration_changes_nothing(old):
    query(old, "CREATE TABLE checks (id)")
    before = query(old, "SELECT * FROM sqlite_master")
    with pytest.raises(RoadsightError, match="checks"):
        Study(old)
    assert query(old, "SELECT * FROM sqlite_master") == before


def test_a_write_protected_format_1_study_is_read_in_place(old, monkeypatch):
    monkeypatch.setattr(database.os, "access", lambda *_: False)  # root may write anywhere
    before = (old / "study.sqlite").read_bytes()
    assert len(Study(old).results().judgements) == 3
    with pytest.raises(RoadsightError, match="readonly"):
        Study(old).exclude(Study(old).results().raters["rater"])
    assert (old / "study.sqlite").read_bytes() == before


def test_export_names_the_report_if_it_shows_an_id(new_study, serve, tmp_path):
    study = new_study(practice_pairs=0)
    new_rater, _, _ = serve(study)
    for name in ("p01@example.org", "p02@example.org"):
        voted(new_rater(name=name))
    notice = command("export", study.folder, "-o", tmp_path).partition("Keep those private")[0]
    assert "report.html" in files_with(tmp_path, "p01@example.org")
    assert "report.html" in notice
