"""A dashcam's card, as it comes."""

import json
import os
import shlex
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import cv2
import dashcams
import numpy as np
import pandas as pd
import pytest
from dashcams import START, fixes
from footage import street_frames, write_street
from synthetic_drives import metres_north, write_drive
from typer.testing import CliRunner

import roadsight
from roadsight import InputError, RoadsightWarning
from roadsight.cli.main import app
from roadsight.recordings.camera_names import camera_of, numbers_in, other_views
from roadsight.recordings.open import open_recording
from roadsight.scoring import worker
from roadsight.scoring.drives import Placed, Survey, group_drives
from roadsight.scoring.locate import FootageFinder
from roadsight.scoring.saved import read_results
from roadsight.scoring.sources import SourceFile, find_sources
from roadsight.scoring.subtitles import subtitle_files

MANUAL = Path(__file__).parents[2] / "docs/gps.md"
FAULTY_DECODER = """
import os, av
opened = av.open
def faulty(file, *rest, **options):
    if "crash" in os.path.basename(str(file)):
        os.kill(os.getpid(), 9)
    if "raise" in os.path.basename(str(file)):
        raise KeyError("surprise")
    return opened(file, *rest, **options)
av.open = faulty
"""


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return write_street(tmp_path_factory.mktemp("street") / "street.mp4", 14, 4)


def copy(street, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(street, path))


def names(folder, **options):
    return [file.name for file in find_sources(folder, **options)]


def write_frames(folder, names):
    folder.mkdir(parents=True)
    for name, frame in zip(names, street_frames()[140:], strict=False):
        cv2.imwrite(str(folder / name), frame[..., ::-1])


@pytest.mark.parametrize(
    "drives",
    [
        [{"GH010041": 0, "GH020041": 60}, {"GH010042": 9000}, {"GH010043": 90_000}],
        [{"GX010041": 0, "GX020041": 0, "GX030041": 0}, {"GX010042": None}],
        [{"GOPR0041": None, "GP010041": None}, {"GOPR0042": None}],
        [{"FILE0001": 0, "FILE0002": 61}, {"FILE0003": 3000}, {"FILE0004": 3000}],
        [{"FILE0001": None, "FILE0002": None}, {"FILE0004": None}],
        [{"240309_101500_001_FH": 0, "240309_101600_002_FH": 0}, {"240309_111500_003_FH": 0}],
        [{"20240309_101500_NF": None, "20240309_101600_EF": None, "20240309_101700_NF": None}],
    ],
)
def test_files_join_by_their_clocks(drives):
    created = {f"{stem}.MP4": time_s for drive in drives for stem, time_s in drive.items()}
    surveys = [
        Survey(
            SourceFile("", name), duration_s=60, created_s=None if time_s is None else 1e9 + time_s
        )
        for name, time_s in sorted(
            created.items(), key=lambda one: (camera_of(one[0]), numbers_in(one[0]))
        )
    ]
    found = [
        [file.survey.file.name[:-4] for file in one] for one in group_drives(surveys, join=True)
    ]
    assert found == [list(drive) for drive in drives]


@pytest.mark.parametrize(
    ("kept", "passed_over"),
    [
        ("2024_0309_101500_001F.MP4", "2024_0309_101500_002R.MP4 2024_0309_101500_003I.MP4"),
        ("20240309_101500_NF.mp4 20240309_101600_PF.mp4", "20240309_101500_NR.mp4"),
        ("Front/NO20240309-101500-000001F.MP4", "Back/NO20240309-101500-000001B.MP4"),
        (
            "10-15-00-front.mp4",
            "10-15-00-back.mp4 10-15-00-left_repeater.mp4 1-1-0-right_pillar.mp4",
        ),
        ("240309_101500_001_FH.MP4", "240309_101500_001_RH.MP4 240309_101500_001_FL.MP4"),
        ("20240309_101500_0001_N_A.MP4", "20240309_101500_0001_N_B.MP4"),
        ("front/0001.mp4", "rear/0001.mp4"),
        ("rear-end crash.mp4 way back.mp4 trial1A.mp4 trial1B.mp4 1L.mp4 1R.mp4 DRIVER.mp4", ""),
    ],
)
def test_other_cameras_are_told_by_name(kept, passed_over):
    kept, passed_over = (text.replace("4 ", "4|").split("|") for text in (kept, passed_over))
    assert other_views(kept + passed_over) == list(filter(None, passed_over))


def test_links_are_followed_once_and_wastebaskets_are_not(tmp_path, monkeypatch):
    for name in ("card/a.mp4", "card/$RECYCLE.BIN/S-1/b.mp4", "disk/c.mp4", "card/locked/d.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for name, target in {"more": "../disk", "up": "..", "again": ".", "gone": "/none"}.items():
        (tmp_path / "card" / name).symlink_to(target)
    listing = os.scandir

    def refusing(folder):  # the superuser can read any folder
        if Path(folder).name == "locked":
            raise PermissionError(13, "Permission denied")
        return listing(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    faults = {file.name: file.fault for file in find_sources(tmp_path / "card")}
    assert faults == {
        "a.mp4": "",
        "more/c.mp4": "",
        "locked": "the folder cannot be read (Permission denied).",
        "gone": "this is a link that leads nowhere, or to itself.",
    }


def test_no_file_costs_the_others_their_results(street, tmp_path, run_cli):
    card, long_name = tmp_path / "card", "x" * 250 + ".mp4"
    for name in ("a\rb.mp4", long_name, os.fsdecode(b"caf\xe9.mp4"), "crash.mp4", "raise.mp4"):
        copy(street, card / name)
    (card / os.fsdecode(b"broken\xff.mp4")).write_text("no video")
    (card / "loop.mp4").symlink_to("loop.mp4")
    os.mkfifo(card / "pipe.mp4")
    (tmp_path / "sitecustomize.py").write_text(FAULTY_DECODER)
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": paths, "PATH": ""}
    result = run_cli(
        "score", card, "-o", tmp_path / "out", "--subtitles", "--no-report", env=environment
    )
    assert result.returncode == 1 and result.stderr.count("ExifTool") == 1
    loads = pd.read_csv(tmp_path / "out/scores.csv").groupby("video")["load"].count()
    assert loads.to_dict() == {"a\rb.mp4": 2, "caf\\xe9.mp4": 2, long_name: 2}
    assert len(list(tmp_path.glob("out/*.vtt"))) == 3
    failures = dict(pd.read_csv(tmp_path / "out/failures.csv").to_numpy())
    causes = {"broken\\xff": "not a video", "crash": "crashed", "loop": "link", "pipe": "a pipe"}
    for stem, cause in (causes | {"raise": "surprise"}).items():
        assert cause in failures.pop(f"{stem}.mp4").partition(": ")[2]
    assert not failures


def test_an_error_while_scoring_is_its_files_failure(street, monkeypatch):
    monkeypatch.setattr(worker, "window_frames", lambda *_: [][0])
    with pytest.warns(RoadsightWarning, match="cannot be read .IndexError"):
        assert roadsight.score(street)["status"].tolist() == ["damaged"] * 2


def test_times_reach_the_tables_the_route_and_the_subtitles(street, tmp_path, monkeypatch):
    (tmp_path / "card/DCIM").mkdir(parents=True)
    for number, first_s in enumerate((0, 4, 900)):
        video = write_drive(tmp_path / f"card/DCIM/FILE000{number}.MP4", 4)
        dashcams.novatek(video, fixes(np.arange(first_s, first_s + 4)))
    copy(street, tmp_path / "card/20240310_080000.mp4")
    out, options = (
        tmp_path / "results",
        {"join": True, "subtitles": True, "report": False, "hop_s": 3},
    )
    scores = roadsight.score(tmp_path / "card", out=out, **options).set_index("video")
    joined = scores.loc["DCIM/FILE0000.MP4"]
    assert (joined["time_utc"] - START).dt.total_seconds().tolist() == [0, 3, 6]
    assert metres_north(joined["latitude"]) == pytest.approx([10, 40, 70], abs=1)
    assert joined["time_camera"].isna().all()
    written = pd.read_csv(out / "drives.csv").set_index("video")
    assert written["time_utc"]["DCIM/FILE0002.MP4"] == "2024-03-10T00:14:55.000Z"
    assert written["time_camera"]["20240310_080000.mp4"] == "2024-03-10T08:00:00.000"
    first = json.loads((out / "route.geojson").read_text())["features"][0]
    assert first["properties"]["time_utc"] == "2024-03-09T23:59:55.000Z"
    cues = (out / "DCIM/FILE0001.vtt").read_text().split("\n\n")
    assert cues[1].startswith(f"00:00:00.000 --> 00:00:01.000\nLoad {joined['load'].iloc[1]:.1f}")
    assert cues[2].startswith("00:00:02.000 --> 00:00:04.000")
    monkeypatch.chdir(tmp_path)
    Path("heart.csv").write_text("time,bpm\n2024-03-10T00:59:59+01:00,70")
    example = {}
    exec(MANUAL.read_text("utf-8").split("```python")[1].split("```")[0], example)
    assert example["both"]["load"].tolist() == [joined["load"].iloc[1]]
    roadsight.score(tmp_path / "card", out=out, **options | {"subtitles": False})
    assert not list(out.rglob("*.vtt*"))


def test_subtitles_keep_text_as_text_and_open_in_a_player(tmp_path, ffmpeg):
    rows = {"start_s": [0, 1.0], "end_s": [2, 3.0], "load": [30, None], "percentile": [81, None]}
    scores = pd.DataFrame(rows).assign(video="a.mp4", status=["ok", "black"], why="<b>\n\n--> x")
    drives = {"a.mp4": (Placed(Survey(SourceFile("", "a.mp4"), duration_s=3), 0.0),)}
    text = subtitle_files(scores, drives)["a.vtt"]
    assert b"&lt;b&gt; --&gt; x" in text
    command = [ffmpeg, "-v", "error", "-i", "-", "-f", "srt", "-"]
    shown = subprocess.run(command, input=text, capture_output=True, check=True).stdout
    assert b"00:00:00,000 --> 00:00:01,000\nLoad 30.0 (percentile 81)" in shown
    assert b"00:00:01,000 --> 00:00:03,000\nNo load: black" in shown


def test_a_named_log_that_cannot_be_used_fails_and_keeps_the_scores(street, tmp_path):
    (tmp_path / "log.gpx").write_bytes(dashcams.gpx(fixes(np.arange(77))))
    with pytest.warns(RoadsightWarning, match="cannot be aligned"):
        arguments = [street, "--gps", tmp_path / "log.gpx", "-o", tmp_path, "--no-report"]
        assert CliRunner().invoke(app, ["score", *map(str, arguments)]).exit_code == 1
    assert pd.read_csv(tmp_path / "scores.csv")["load"].notna().all()
    assert "log.gpx" in (tmp_path / "failures.csv").read_text()


def test_footage_of_unknown_speed_gets_no_load_until_its_rate_is_given(street, tmp_path, ffmpeg):
    bare = tmp_path / "bare.hevc"
    encode = ["-preset", "ultrafast", "-x265-params", "log-level=none:vui-timing-info=0"]
    subprocess.run([ffmpeg, "-v", "error", "-i", street, *encode, bare], check=True)
    lapse = dashcams.novatek(write_drive(tmp_path / "a.mp4", 4), fixes(np.arange(21)))
    for video, status, advice in [
        (bare, "no_rate", "as --frame-rate"),
        (lapse, "time_lapse", "rate 2 "),
    ]:
        with pytest.warns(RoadsightWarning, match=advice):
            scores = roadsight.score(video)
        assert (scores["status"] == status).all() and scores["load"].isna().all()
    with pytest.raises(InputError, match="states no frame rate"):
        roadsight.explain(bare, at_s=0)
    with pytest.raises(InputError, match="states no frame rate"):
        roadsight.extract_features(bare)
    with pytest.raises(InputError, match=r"found 1\. .*bare.hevc: the file states no frame rate"):
        roadsight.Study.create(tmp_path / "study", [bare, lapse], blur=False)
    scores = roadsight.score(bare, frame_rate=10, out=tmp_path / "out", report=False)
    assert scores["end_s"].tolist() == [2, 4] and scores["load"].notna().all()
    assert FootageFinder(read_results(tmp_path / "out")).find("bare.hevc").open().duration_s == 4
    with pytest.warns(RoadsightWarning, match="states no frame rate, so the 20 fps"):
        assert roadsight.score(bare.rename(tmp_path / "fcamera.hevc"))["end_s"].tolist() == [2]


def test_clips_are_cut_only_from_footage_of_known_speed(tmp_path):
    def rows(*videos):
        labels = pd.DataFrame({"video": [one.name for one in videos], "start_s": 0, "end_s": 20})
        labels.assign(pedestrian_density=0, vehicle_density=0, manoeuvre="none").to_csv(
            tmp_path / "labels.csv", index=False
        )
        return {"videos": videos, "labels": tmp_path / "labels.csv", "min_speed_mph": 0}

    usual = write_drive(tmp_path / "usual.mp4", 4)
    by_name = copy(usual, tmp_path / "LA20240309-101500-000001.mp4")
    by_gps = dashcams.novatek(copy(usual, tmp_path / "a.mp4"), fixes(np.arange(21)))
    for lapse in (by_name, by_gps):
        with pytest.warns(RoadsightWarning, match="time-lapse, so it is left out.*--frame-rate"):
            assert set(roadsight.clips(**rows(usual, lapse))["video"]) == {"usual.mp4"}
        assert roadsight.clips(**rows(lapse), frame_rate=2)["end_s"].max() > 15
    roadsight.clips(**rows(by_name), frame_rate=2, out=tmp_path / "cut")
    assert {open_recording(clip).unknown_speed for clip in tmp_path.glob("cut/*.mp4")} == {""}
    with pytest.raises(InputError, match=r"time-lapse\. Give the rate"):
        roadsight.clips(**rows(by_name))
    with pytest.warns(RoadsightWarning), pytest.raises(InputError, match="none is in real time"):
        roadsight.clips(**rows(by_gps))

    write_frames(tmp_path / "frames", [f"{number}.png" for number in range(12)])
    with pytest.raises(InputError, match="give --frame-rate"):
        roadsight.clips(**rows(tmp_path / "frames"))
    roadsight.clips(**rows(tmp_path / "frames"), frame_rate=5, out=tmp_path / "out")
    assert [open_recording(clip).duration_s for clip in tmp_path.glob("out/*.mp4")] == [2]


@pytest.mark.extra
def test_a_time_lapse_is_not_shown_to_a_driving_network(tmp_path):
    lapse = write_drive(tmp_path / "LA20240309-101500-000001.mp4", 1)
    for run in (roadsight.probe, roadsight.predict_driver):
        with pytest.raises(InputError, match=r"time-lapse\. Give the rate"):
            run("demo", lapse)
    mono = roadsight.DriverModel(cameras=1, frame_rate=5)
    assert roadsight.predict_driver(mono, lapse, frame_rate=5)["time_s"].max() == pytest.approx(1.8)


def test_the_report_names_no_folder_of_this_machine(tmp_path):
    card = tmp_path / "Client: private"
    card.mkdir()
    write_drive(card / "good.mp4", 2)
    (card / "broken.mp4").write_bytes(b"not a video")
    (card / "broken.gpx").write_bytes(b"not a log")
    with pytest.warns(RoadsightWarning):
        roadsight.score(card, gps=card / "broken.gpx", out=tmp_path / "out", pictures=False)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "broken.mp4: " in page and "broken.gpx: " in page
    assert "private" not in page and tmp_path.name not in page


def test_numbered_frames_are_a_drive_if_they_can_be_timed(street, tmp_path):
    drive = tmp_path / "drive_1"
    write_frames(drive / "image_02/data", [f"{number}.png" for number in range(40)])
    with pytest.warns(RoadsightWarning, match="scored as photos.*--frame-rate"):
        assert len(names(drive)) == 40
    assert names(tmp_path, frame_rate=10) == ["drive_1"]
    lines = [f"2024-03-09 10:15:{number / 10:012.9f}" for number in range(40)]
    (drive / "image_02/timestamps.txt").write_text("\n".join(lines))
    scores = roadsight.score(drive)
    assert scores["load"].tolist() == pytest.approx(roadsight.score(street)["load"].tolist(), abs=3)
    assert scores["time_camera"].astype(str).tolist()[1] == "2024-03-09 10:15:02"
    (drive / "image_02/data/25.png").unlink()
    assert np.allclose(open_recording(drive).stretches, [(0, 2.5), (2.6, 4)])


def test_frames_may_be_named_by_their_times_and_other_pictures_are_photos(tmp_path):
    write_frames(
        tmp_path / "robot", [f"{1_710_000_000_000 + 50 * at}000000.jpg" for at in range(9)]
    )
    assert open_recording(tmp_path / "robot").frame_rate == 20
    write_frames(tmp_path / "photos", ["bridge.jpg", "market 2.jpg"])
    assert names(tmp_path / "photos") == ["bridge.jpg", "market 2.jpg"]


def test_the_printed_command_explains_a_name_that_looks_like_an_option(
    street, tmp_path, monkeypatch
):
    monkeypatch.chdir(copy(street, tmp_path / "-a b.mp4").parent)
    printed = CliRunner().invoke(app, ["score", ".", "-o", "out", "--no-report"]).stdout
    words = shlex.split(printed.partition("roadsight explain")[2].splitlines()[0])
    calls = []
    monkeypatch.setattr(roadsight, "explain", lambda **options: calls.append(options))
    for at in ([], ["--at", "19:12"], ["--at", "1:19:12.5"]):
        assert CliRunner().invoke(app, ["explain", *words, *at]).exit_code == 0
    assert calls[0]["video"].is_file() and [call["at_s"] for call in calls[1:]] == [1152, 4752.5]
    assert CliRunner().invoke(app, ["explain", *words, "--at", "1:75"]).exit_code == 2


@pytest.mark.parametrize("join", [True, False])
def test_a_chapter_with_the_first_ones_time_starts_where_that_ends(tmp_path, join):
    for name in ("GX010007.MP4", "GX020007.MP4"):
        write_drive(tmp_path / name, 4, created="2024-03-09T10:00:00Z")
    times = roadsight.score(tmp_path, join=join)["time_camera"]
    assert times.dt.second.tolist() == [0, 2, 4, 6]
    slow = roadsight.score(tmp_path, join=join, frame_rate=5)["time_camera"]
    assert slow.dt.second.tolist() == list(range(0, 16, 2))


def test_files_that_overlap_keep_their_speed_at_the_seam(tmp_path):
    for number, second in enumerate((0, 4)):
        created = f"{START + timedelta(seconds=second):%FT%TZ}"
        write_drive(tmp_path / f"{number}.mp4", 6, created=created)
    (tmp_path / "phone.gpx").write_bytes(dashcams.gpx(fixes(np.arange(-3, 15))))
    with pytest.warns(RoadsightWarning, match="taken as the start"):
        scores = roadsight.score(tmp_path, join=True, hop_s=1, gps=tmp_path / "phone.gpx")
    assert scores["speed_kmh"].tolist() == pytest.approx([36] * 11, abs=1)


def test_a_report_names_the_damaged_file_and_no_folder_of_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("card", "secret"):
        Path(folder).mkdir()
    Path("secret/bad.gpx").write_text("not a log")
    write_drive("card/1.ts", 4)
    cut = write_drive(Path("card/2.ts"), 4)
    cut.write_bytes(cut.read_bytes()[:-100])
    with pytest.warns(RoadsightWarning):
        roadsight.score("card", join=True, gps="secret/bad.gpx", out="out", pictures=False)
    page = Path("out/report.html").read_text("utf-8")
    assert "2.ts: the file is damaged" in page and "bad.gpx" in page and "secret" not in page
