import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import cv2
import httpx
import numpy as np
import pandas as pd
import pytest

import roadsight
from roadsight import InputError, RoadsightError, RoadsightWarning
from roadsight.api.study import Study
from roadsight.recordings.writer import write_video
from roadsight.study.folder import training_data
from roadsight.study.settings import read_settings

FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-v1"


def test_any_format_becomes_playable_and_private(tmp_path, ffmpeg):
    source = [ffmpeg, "-v", "error", "-f", "lavfi", "-i", "testsrc=s=1281x721:r=10:d=0.5"]
    subprocess.run([*source, "-c:v", "mjpeg", tmp_path / "a.avi"], check=True)
    sound = ["-f", "lavfi", "-i", "sine=d=0.5", "-metadata", "location=+51.5+000.1/"]
    subprocess.run([*source, *sound, "-c:v", "mpeg4", tmp_path / "b.mov"], check=True)
    cv2.imwrite(str(tmp_path / "c.png"), np.full((40, 60, 3), (255, 0, 0), np.uint8))
    copies = Study.create(tmp_path / "study", tmp_path).folder / "clips"
    for name in ("a.mp4", "b.mp4"):
        with av.open(copies / name) as container:
            (stream,) = container.streams
            codec = stream.codec_context
            assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
                "h264",
                "yuv420p",
                960,
                540,
            )
            assert stream.frames == 5 and "location" not in container.metadata
    assert cv2.imread(str(copies / "c.jpg"))[0, 0] == pytest.approx([255, 0, 0], abs=3)


def test_the_commands_name_a_bad_clip_and_keep_the_rest(tmp_path, clips, run_cli):
    source = shutil.copytree(clips, tmp_path / "source")
    (source / "broken.mp4").write_bytes(b"not a video")
    (source / "clips.csv").write_text("clip,drive\nclip0,monday\nbroken,monday\n")
    result = run_cli("study", "create", tmp_path / "study", source)
    assert result.returncode == 1 and "broken.mp4" in result.stderr
    assert (tmp_path / "study/clips/clips.csv").read_text() == "clip,drive\nclip0,monday\n"
    assert "Judgements: 0 of 208" in run_cli("study", "status", tmp_path / "study").stdout


def test_a_failed_create_leaves_nothing(tmp_path, clips):
    with pytest.raises(InputError, match="two usable clips"):
        Study.create(tmp_path / "study", clips / "clip0.mp4")
    assert not list(tmp_path.iterdir())


def test_create_overwrites_nothing(new_study, clips):
    with pytest.raises(InputError, match="study here already"):
        Study.create(new_study().folder, clips)
    with pytest.raises(InputError, match="new or empty"):
        Study.create(clips, clips)


def test_adding_never_replaces_a_judged_clip(new_study, clips, make_clip, tmp_path):
    study = new_study()
    before = (study.folder / "clips/clip1.mp4").read_bytes()
    shutil.copy(clips / "clip0.mp4", tmp_path)
    make_clip(tmp_path / "Clip1.mp4", 3)
    make_clip(tmp_path / "long.mp4", 3, frames=960)
    make_clip(tmp_path / "new.mp4", 3)
    with pytest.warns(RoadsightWarning, match="different clip named 'clip1'|may last 30 s"):
        study.add(tmp_path)
    assert (study.intake.added, study.intake.already_there) == (["new"], ["clip0"])
    assert (study.folder / "clips/clip1.mp4").read_bytes() == before


def test_equal_names_in_two_folders_are_refused(tmp_path, clips):
    shutil.copy(clips / "clip0.mp4", tmp_path)
    with pytest.raises(InputError, match="share the item name"):
        Study.create(tmp_path / "study", [clips, tmp_path])


def test_a_study_that_had_features_is_served(tmp_path, make_rater):
    folder = shutil.copytree(FIXTURE, tmp_path / "study")
    (folder / "features.csv").write_text("item,component_0\nbusy,1.0\ncalm,-1.0\n")
    with Study(folder).start(port=0) as server, httpx.Client(trust_env=False) as client:
        assert make_rater(client, server.links.raters).join().vote().is_success


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pairs_per_rater": 0}, "pairs_per_rater"),
        ({"version": 2}, "version"),
        ({"title": None}, "TOML"),
        ({"lang": "de DE"}, "lang"),
        ({"pair_count": "Paar {nummer}"}, "words: pair_count must have {number} and {total}"),
        ({"yes": " "}, "yes needs some text"),
    ],
)
def test_a_mistake_in_the_settings_is_named(new_study, settings, message):
    with pytest.raises(InputError, match=message):
        read_settings(new_study(**settings).folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_saved_study_opens(tmp_path, run_cli, version):
    folder = shutil.copytree(FIXTURE.with_name(f"study-v{version}"), tmp_path / "study")
    clips, judgements = training_data(folder)
    assert sorted(path.stem for path in clips.glob("*.jpg")) == ["busy", "calm", "middling"]
    assert judgements["winner"].value_counts().to_dict() == {"busy": 2, "middling": 1}
    assert read_settings(folder).pairing == "active"
    assert run_cli("study", "export", folder).returncode == 0
    assert pd.read_csv(folder / "export/ratings.csv")["item"][0] == "busy"
    assert (folder / "export/report.html").is_file()


@pytest.mark.parametrize("fault", ["newer", "cut", "overwritten", "empty"])
def test_a_newer_or_damaged_study_is_refused_untouched(new_study, fault):
    path = new_study().folder / "study.sqlite"
    data = path.read_bytes()
    if fault == "newer":
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version = 3")
    else:
        overwritten = data[:8192] + bytes(len(data) - 8192)
        path.write_bytes({"cut": data[:9000], "overwritten": overwritten, "empty": b""}[fault])
    before = path.read_bytes()
    with pytest.raises(RoadsightError, match=r"newer|damaged|malformed"):
        Study(path.parent)
    assert path.read_bytes() == before


def test_adding_a_lost_clip_restores_it(new_study, clips):
    study = new_study()
    (study.folder / "clips/clip1.mp4").unlink()
    with pytest.raises(InputError, match="clip1 are missing"):
        study.start(port=0)
    study.add(clips)
    assert study.intake.added == ["clip1"] and study.progress().clips == 8
    assert (study.folder / "clips/clip1.mp4").exists()


def test_an_export_counts_the_same_votes_in_each_table(new_study, make_rater, make_clip, tmp_path):
    study = new_study(check_every=10)
    with study.start(port=0) as server, httpx.Client() as client:
        for name in "abcde":
            rater = make_rater(client, server.links.raters, name=name).join()
            for _ in range(20):
                offer = rater.state["offers"][0]
                rater.vote(choice="left" if offer["left"] < offer["right"] else "right")
    study.exclude("e")
    make_clip(tmp_path / "late.mp4", 99)
    study.add(tmp_path / "late.mp4")
    results = study.export(tmp_path / "out")
    assert "leaves out 1." in results.review.reliability.advice
    with pytest.warns(RoadsightWarning, match="practice, checks or votes of excluded raters"):
        pd.testing.assert_frame_equal(roadsight.rate(tmp_path / "out/votes.csv"), results.ratings)
    new_study().export(tmp_path / "out")
    assert not (tmp_path / "out/report.html").exists()


def test_words_left_in_english_are_named_to_the_owner(new_study):
    assert new_study(contact="lab@example.org").reminders() == []
    study = new_study(lang="de", consent_heading="Ihre Einwilligung")
    no_contact, english = study.reminders()
    assert "`contact`" in no_contact and "study.toml, agreement, unanswered" in english
    with (study.folder / "study.toml").open("a") as file:
        file.write('max_raters = "3"\n')
    with pytest.raises(InputError, match=r"settings go above the line \[words\]"):
        study.reminders()


@pytest.mark.parametrize("moved", [None, [], ["clips"], ["clips", "study.toml"]])
def test_a_killed_create_can_be_run_again(new_study, clips, tmp_path, moved):
    scratch = tmp_path / f".0123456789ab.{'partial' if moved is None else 'moving'}"
    shutil.copytree(new_study().folder, scratch)
    for name in moved or []:
        (scratch / name).rename(tmp_path / name)
    assert Study.create(tmp_path, sorted(clips.iterdir())[:2]).progress().clips == 2
    assert {path.name for path in tmp_path.iterdir()} == {"clips", "study.sqlite", "study.toml"}


def test_a_killed_create_is_no_excuse_to_delete_other_files(clips, tmp_path):
    (tmp_path / ".0123456789ab.partial").mkdir()
    shutil.copytree(clips, tmp_path / "clips")
    with pytest.raises(InputError, match="new or empty"):
        Study.create(tmp_path, clips)
    assert len(list((tmp_path / "clips").iterdir())) == 8


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_create_without_room_for_a_clip_says_so(tmp_path, run_cli):
    import resource

    noise = np.random.default_rng(0).integers(0, 256, (12, 240, 320, 3), np.uint8)
    for name in "ab":
        write_video(tmp_path / f"{name}.mp4", noise, frame_rate=10)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    result = run_cli("study", "create", tmp_path / "study", tmp_path, preexec_fn=limit)
    assert result.returncode == 1 and ".mp4: File too large" in result.stderr
    assert not (tmp_path / "study").exists()
