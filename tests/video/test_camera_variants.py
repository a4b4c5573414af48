"""One drive in each form that cameras produce."""

import subprocess
import sys

import pandas as pd
import pytest

from roadsight import LoadModel


@pytest.fixture(scope="module")
def outcome(shared_data, ffmpeg, run_cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    tool, source = shared_data.parent / "tools/video_variants.py", "drives/street_1080p_a.mp4"
    subprocess.run([sys.executable, tool, shared_data / source, folder / "in"], check=True)
    result = run_cli("score", folder / "in", "-o", folder / "out", "--no-report")
    expected = pd.read_csv(folder / "in/expected.tsv", sep="\t").groupby("expect")["file"].agg(list)
    return expected, pd.read_csv(folder / "out/scores.csv").set_index("video"), result


def test_whole_files_score_like_the_reference(outcome):
    expected, scores, result = outcome
    reference, spread = scores.loc["reference.mp4"], LoadModel.load().card["rating_sd"]
    for name in expected["same"]:
        rows = scores.loc[name]
        assert rows["start_s"].tolist() == [0, 2, 4], name
        assert abs(rows["load"].to_numpy() - reference["load"].to_numpy()).mean() < 0.1 * spread, (
            name
        )
        assert f" {name}" not in result.stderr


def test_damaged_files_give_their_readable_part(outcome):
    expected, scores, result = outcome
    for name in expected["partial"]:
        rows = scores.loc[[name]]
        damaged = rows["status"] == "damaged"
        assert damaged.any() and not damaged.all(), name
        assert rows["load"].isna().tolist() == damaged.tolist()
        assert f"{name}: the file is damaged" in result.stderr


def test_unreadable_files_are_named(outcome):
    expected, scores, result = outcome
    assert result.returncode == 1
    for name in expected["refuse"]:
        assert name not in scores.index
        assert f"{name}: the " in result.stderr
