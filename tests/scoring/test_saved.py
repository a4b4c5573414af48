import json
import shutil

import numpy as np
import pandas as pd
import pytest
from footage import write_counter
from scored_drives import drive, save, together

import roadsight
from roadsight.scoring.locate import FootageFinder, MissingFootage
from roadsight.scoring.saved import read_results


@pytest.fixture
def scored(tmp_path):
    for day in ("monday", "tuesday"):
        write_counter(tmp_path / f"trip/card/{day}/a.mp4", 40, 10)
    scores = together(drive("monday/a.mp4", [10, 20]), drive("tuesday/a.mp4", [30, 40]))
    return save(scores, tmp_path / "trip/results", tmp_path / "trip/card")


def found(results, videos=None, name="tuesday/a.mp4"):
    return FootageFinder(read_results(results), videos).find(name).location


def test_score_records_where_its_footage_and_model_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = write_counter(tmp_path / "card/=1.mp4", 20, 10)
    scores = roadsight.score("card", out="results", report=False)
    monkeypatch.chdir("/")
    results = read_results(tmp_path / "results")
    assert results.origin.model == "starter" and "model-labelled" in results.card["labels"]
    assert results.windows["video"].tolist() == ["=1.mp4"]
    assert found(tmp_path / "results", name="=1.mp4") == found(scores, name="=1.mp4") == str(video)


def test_footage_is_found_after_a_move(scored, tmp_path):
    trip = shutil.move(tmp_path / "trip", tmp_path / "moved")
    assert trip.joinpath("card/tuesday/a.mp4").samefile(found(trip / "results"))
    card = shutil.move(trip / "card", tmp_path / "elsewhere")
    with pytest.raises(MissingFootage, match=r"tuesday/a.mp4 cannot be found: it is not in .*card"):
        found(trip / "results")
    for folder in (tmp_path, card, card / "tuesday"):
        assert found(trip / "results", folder) == str(card / "tuesday/a.mp4")
    with pytest.raises(MissingFootage, match="not among the videos given"):
        found(trip / "results", card / "monday")


def test_another_video_of_the_same_name_is_not_taken(scored):
    write_counter(scored.parent / "card/tuesday/a.mp4", 90, 10)
    with pytest.raises(MissingFootage, match="not the file that was scored"):
        found(scored)
    (scored / "run.json").unlink()
    finder = FootageFinder(read_results(scored), scored.parent / "card")
    assert finder.recording("monday/a.mp4", 0, 2).duration_s == 4
    assert finder.recording("monday/a.mp4", 0, 2).keyframe_times_s.tolist() == [0]
    with pytest.raises(MissingFootage, match="of another length"):
        finder.recording("tuesday/a.mp4", 0, 2)


def test_an_edited_table_cannot_name_other_files(scored, tmp_path):
    other = write_counter(tmp_path / "private.mp4", 40, 10)
    for name in ("../../private.mp4", str(other)):
        drive(name, [1, 2]).to_csv(scored / "scores.csv", index=False)
        with pytest.raises(MissingFootage):
            found(scored, name=name)


def test_a_table_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    times = ["2024-03-09T10:15:00.000Z", ""]
    scores = together(
        drive("007", [10.5, np.nan], tags=["night;junction", ""], time_utc=times),
        drive("NA", [30.25, 5], tags="", time_utc=""),
    )
    clean = read_results(save(scores, tmp_path / "clean")).windows
    assert clean["video"].tolist() == ["007", "007", "NA", "NA"]
    assert clean["time_utc"][0] == pd.Timestamp("2024-03-09 10:15")
    scores.iloc[[0, 3, 2, 1]].to_csv(tmp_path / "a.csv", sep=";", decimal=",", encoding="utf-8-sig")
    resaved = read_results(tmp_path / "a.csv").windows
    assert resaved.astype(str).equals(clean[resaved.columns].astype(str))


def test_what_is_not_results_is_named(scored, tmp_path):
    with pytest.raises(roadsight.InputError, match="holds no scores"):
        read_results(tmp_path)
    for row in ("a,inf,2,1,1,ok", "a,0,2,1,1,"):
        (tmp_path / "a.csv").write_text(
            f"video,start_s,end_s,load,percentile,status\nb,0,2,1,1,ok\n{row}"
        )
        with pytest.raises(roadsight.InputError, match="line 3"):
            read_results(tmp_path / "a.csv")
    for text, words in ((json.dumps({"version": 3}), "newer roadsight"), ("[", "damaged")):
        (scored / "run.json").write_text(text)
        with pytest.raises(roadsight.InputError, match=words):
            read_results(scored)
