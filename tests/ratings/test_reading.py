import pandas as pd
import pytest

from roadsight import InputError, RoadsightWarning
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.labels import read_labels


def read(tmp_path, text, **columns):
    path = tmp_path / "judgements.csv"
    path.write_text(text)
    return read_judgements(path, columns=columns)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("winner,loser\n007,NA\nx,007\n", {}),
        ("Left;Right;Choice\n007;NA;LEFT\n007;x;right\n", {}),
        ("left\tright\tchoice\nNA\t007\t007\nx\t007\tx\n", {}),
        ("left,right,winner\n007,NA,a\n007,x,b\n", {}),
        ("condition_A,condition_B,is_A_selected\n007,NA,1\n007,x,0\n", {}),
        ("winner,best,worst\nq,007,NA\nq,x,007\n", {"winner": "best", "loser": "worst"}),
        ("p,q,won\n007,NA,TRUE\n007,x,FALSE\n", {"left": "p", "right": "q", "left_won": "won"}),
    ],
)
def test_every_layout_gives_the_same_judgements(tmp_path, text, columns):
    judgements = read(tmp_path, text, **columns)
    assert judgements[["winner", "loser"]].to_numpy().tolist() == [["007", "NA"], ["x", "007"]]


def test_excel_and_data_frames_are_read(tmp_path):
    table = pd.DataFrame(
        {"Left": [1, 2], "right": [2, 3], "choice": ["right", "tie"], "judge": "j"}
    )
    table.to_excel(tmp_path / "j.xlsx", index=False)
    for source in (table, tmp_path / "j.xlsx"):
        rows = read_judgements(source).drop(columns="response_s").to_numpy().tolist()
        assert rows == [["2", "1", "j", False, "1"], ["2", "3", "j", True, "2"]]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("left,right,choice\nx,y,1\nx,y,0\n", {}, "line 2.*--left-won"),
        ("left,right,choice\nx,y,left\nx,y,\n", {}, "line 3"),
        ("left,right,choice\nx,y,x\nx,y,z\n", {}, "line 3.*'z'"),
        ("left,right,choice\na,b,a\nb,a,a\nb,c,b\nc,a,typo\n", {}, "line 5.*'typo'"),
        ("left,right,choice\nA,B,a\nB,A,a\n", {}, "line 3.*an item or a side"),
        ("left,right,choice\n" + 10 * "B,A,A\n" + "B,C,A\n", {}, "line 12.*'A'"),
        ("winner,loser\nx,\n", {}, "line 2: loser is empty"),
        ("winner,loser,tie\nx,y,maybe\n", {}, "'maybe'"),
        ("winner,loser\nx,x\n", {}, "with itself"),
        ("winner,loser\nx,y\n", {"rater": "who"}, "no column 'who'"),
        ("winner,loser\nx,y\n", {"victor": "winner"}, "no role"),
        ("first,second\nx,y\n", {}, "winner,loser or left,right,choice"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, text, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **columns)


def test_an_item_against_itself_is_left_out_aloud(tmp_path):
    with pytest.warns(RoadsightWarning, match="line 3"):
        assert len(read(tmp_path, "winner,loser\nx,y\ny,y\n")) == 1


@pytest.mark.parametrize(
    ("study", "rows", "ties"),
    [("berlin_cycling", 7281, 1369), ("light_fields", 26580, 0), ("ofqual_raw", 35000, 0)],
)
def test_real_studies_are_read_as_they_are(shared_data, study, rows, ties):
    judgements = read_judgements(shared_data / f"judgements/{study}.csv")
    assert (len(judgements), judgements["tie"].sum()) == (rows, ties)
    assert (judgements["rater"] != "").all()


def test_items_can_be_rated_within_a_scene(shared_data):
    path = shared_data / "judgements/tone_mapping_raw.csv"
    second = read_judgements(path, columns={"within": "scene"}).iloc[1]
    assert second.tolist()[:3] == ["exhibition/irawan05", "exhibition/ronan12", "M01"]


def test_labels_are_ratings_or_judgements(tmp_path):
    fitted = read_labels(pd.DataFrame({"winner": ["a"], "loser": ["b"]})).ratings
    assert fitted["item"].tolist() == ["a", "b"] and fitted["mu"][0] > fitted["mu"][1]
    pd.testing.assert_frame_equal(read_labels(fitted).ratings, fitted)
    (tmp_path / "twice.csv").write_text("item,mu\na,1\na,2\n")
    with pytest.raises(InputError, match=r"line 3.*rated twice"):
        read_labels(tmp_path / "twice.csv")


def test_labels_warn_of_groups_in_a_ratings_table():
    ratings = pd.DataFrame({"item": list("abc"), "mu": 1, "comparisons": 1, "group": [1, 1, 2]})
    with pytest.warns(RoadsightWarning, match="2 disconnected groups"):
        read_labels(ratings)


def test_a_name_in_another_case_is_not_read_as_a_side(tmp_path):
    judgements = read(tmp_path, "left,right,choice\nA,B,A\nB,A,A\nB,A,a\n")
    assert judgements["winner"].tolist() == ["A"] * 3


@pytest.mark.parametrize("tied", ["tie,,", "tie,tie,NA"])
def test_a_tie_is_kept_in_a_table_that_also_names_winners(tmp_path, tied):
    judgements = read(tmp_path, f"left,right,choice,winner,loser\nx,y,right,y,x\nx,z,{tied}\n")
    assert judgements[["winner", "tie"]].to_numpy().tolist() == [["y", False], ["x", True]]


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,is_tie\nx,y,0\n" + 19 * "x,y,1\n",
        "left,right,winner,loser,tie\nx,y,x,y,0\n" + 19 * "x,y,,,1\n",
        "winner,loser,choice\nx,y,left\n" + 19 * "x,y,tie\n",
        "left,right,choice\nx,y,left\n" + 19 * "x,y,same\n",
    ],
)
def test_ties_are_read_under_any_usual_name(tmp_path, text):
    assert read(tmp_path, text)["tie"].tolist() == [False] + [True] * 19


def test_rows_with_no_sides_keep_their_winner(tmp_path):
    judgements = read(tmp_path, "winner,loser,left,right\nx,y,y,x\nz,x,,\n")
    assert judgements["winner"].tolist() == ["x", "z"]


@pytest.mark.parametrize("twin", ["7.0", "007", "7.mp4"])
def test_a_name_that_a_program_respelt_is_pointed_out(tmp_path, twin):
    with pytest.warns(RoadsightWarning, match="zeros or a file ending"):
        read(tmp_path, f"winner,loser\n7,x\nx,{twin}\n")
