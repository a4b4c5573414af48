"""Tables as other tools export them, and as spreadsheets leave them."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roadsight
from roadsight import InputError, RoadsightWarning
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.labels import read_labels

PAIRS = [["b", "a"], ["c", "b"], ["c", "a"], ["d", "c"], ["a", "d"]]
CLEAN = "winner,loser,response_s\n" + "".join(f"{won},{lost},2\n" for won, lost in PAIRS)


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="j.csv", **columns):
        (tmp_path / name).write_text(text, "utf-8")
        return read_judgements(tmp_path / name, columns=columns)

    return read_text


def pairs(judgements):
    return judgements[["winner", "loser"]].to_numpy().tolist()


@pytest.mark.parametrize("form", ["csv", "json"])
def test_jspsych_keeps_only_answered_pairs(read, form):
    trials = [
        {"trial_type": "instructions", "rt": 900, "response": None},
        {"trial_type": "keys", "rt": 800, "left": "a", "right": "b", "response": "ArrowRight"},
        {"trial_type": "keys", "rt": None, "left": "a", "right": "c", "response": None},
        {"trial_type": "survey", "rt": 5000, "response": {"age": 30}},
        {"trial_type": "keys", "rt": 1500, "left": "c", "right": "a", "response": "arrowleft"},
    ]
    trials = [trial | {"trial_index": at, "subject_id": "s1"} for at, trial in enumerate(trials)]
    text = json.dumps(trials) if form == "json" else pd.DataFrame(trials).to_csv(index=False)
    with pytest.warns(RoadsightWarning, match="1 of 3 rows have no answer"):
        judgements = read(text, f"data.{form}", choice="response")
    assert pairs(judgements) == [["b", "a"], ["c", "a"]]
    assert judgements["response_s"].tolist() == [0.8, 1.5] and set(judgements["rater"]) == {"s1"}


def test_rejected_work_on_mechanical_turk_does_not_count(read):
    text = "WorkerId,AssignmentStatus,Input.left,Input.right,Answer.choice\n"
    text += "W0,Rejected,a,b,Left\nW1,Approved,a,b,Right\nW2,Submitted,c,b,Left\n"
    with pytest.warns(RoadsightWarning, match="1 of 3 rows were rejected"):
        judgements = read(text)
    assert pairs(judgements) == PAIRS[:2] and judgements["rater"].tolist() == ["W1", "W2"]


@pytest.mark.parametrize("form", ["csv", "json", "json-min"])
@pytest.mark.parametrize(
    "fields", [("video1", "video2"), ("left_image", "right_image"), ("clipA", "clipB")]
)
def test_label_studio_pairwise(read, form, fields):
    answers = [("a", "b", "right"), ("c", "b", "left"), ("a", "d", "none")]
    tasks, rows = [], []
    for number, (left, right, side) in enumerate(answers):
        data = dict(zip(fields, (left, right), strict=True))
        result = {"from_name": "pw", "type": "pairwise", "value": {"selected": side}}
        annotation = {"id": number, "completed_by": 7, "lead_time": 2.5, "result": [result]}
        tasks.append({"id": number, "data": data, "annotations": [annotation]})
        flat = {"annotation_id": number, "annotator": 7, "id": number, "lead_time": 2.5}
        rows.append(flat | data | {"pw": [{"selected": side}]})
    table = pd.DataFrame(rows).assign(pw=[json.dumps(row["pw"]) for row in rows])
    text = {"csv": table.to_csv(), "json": json.dumps(tasks), "json-min": json.dumps(rows)}[form]
    with pytest.warns(RoadsightWarning, match="1 of 3 rows have no answer"):
        judgements = read(text, "export." + form[:4])
    assert pairs(judgements) == PAIRS[:2]
    assert judgements[["rater", "response_s"]].to_numpy().tolist() == [["7", 2.5]] * 2


def test_label_studio_fields_of_unknown_side_must_be_named(read):
    text = 'annotation_id,mine,yours,pw\n1,a,b,"[{""selected"": ""right""}]"\n'
    with pytest.raises(InputError, match="--left and --right"):
        read(text)
    assert pairs(read(text, left="mine", right="yours")) == [["b", "a"]]


@pytest.mark.parametrize("text", ["{", '{"a": 1}', "[1]", "3", "[]"])
def test_other_json_is_refused(read, text):
    with pytest.raises(InputError, match=r"j\.json"):
        read(text, "j.json")


def test_several_questions_are_not_pooled(read):
    rows = [f"{won},{lost},{asked}\n" for asked in ("lively", "boring") for won, lost in PAIRS]
    text = "winner,loser,category\n" + "".join(rows)
    with pytest.raises(InputError, match=r"\(lively, boring\).*--within category"):
        read(text)
    assert pairs(read(text, within="category"))[-1] == ["boring/a", "boring/d"]
    assert len(read(text.replace("boring", "lively").replace("b,a", "e,a", 1))) == 10


@given(st.sampled_from("\xa0\u202f\u2009"), st.sampled_from("\u200b\ufeff\xad\u200e"))
def test_names_that_look_the_same_are_one_item(space, hidden):
    names = ["High Street", f"High{space}Street", f"{hidden}High Street{space}"]
    table = pd.DataFrame({"winner": names, "loser": ["x", "y", "z"]})
    assert set(read_judgements(table)["winner"]) == {"High Street"}


def test_names_that_differ_in_case_are_pointed_out(read):
    with pytest.warns(RoadsightWarning, match="'Market' and 'market'"):
        assert len(read("winner,loser\nMarket,a\nmarket,a\n")) == 2


@pytest.mark.parametrize(
    "row", ["Total,5,10", "TOTAL:,,", ",Summe,10", "Total,5 judgements,", "Total,5,10\nMean,,2"]
)
def test_a_total_is_no_item(read, row):
    with pytest.warns(RoadsightWarning, match="is left out"):
        assert pairs(read(f"{CLEAN}{row}\n")) == PAIRS


def test_an_item_may_be_called_total(read):
    assert pairs(read(f"{CLEAN}Total,a,2\n"))[-1] == ["Total", "a"]


@pytest.mark.parametrize("second", [CLEAN, CLEAN.partition("\n")[2]])
def test_a_table_pasted_twice_gets_a_warning(read, second):
    with pytest.warns(RoadsightWarning, match="repeat lines 2 to 6, as if the table was pasted"):
        read(CLEAN + second)


def test_ratings_pasted_twice_count_once():
    with pytest.warns(RoadsightWarning, match="pasted twice"):
        labels = read_labels(pd.DataFrame({"item": list("abab"), "mu": [1, 2, 1, 2]}))
    assert labels.ratings["mu"].tolist() == [1, 2]


@pytest.mark.parametrize("cell", ["timeout", "#DIV/0!", '"1,234"', "inf", "2 s"])
def test_one_bad_time_costs_only_that_time(read, cell):
    with pytest.warns(RoadsightWarning, match="line 2: response_s .* is taken as missing"):
        judgements = read(CLEAN.replace("2", cell, 1))
    assert pairs(judgements) == PAIRS
    assert judgements["response_s"].fillna(0).tolist() == [0, 2, 2, 2, 2]


def test_one_bad_tie_costs_only_its_row(read):
    with pytest.warns(RoadsightWarning, match="1 of 3 rows have a tie that is not"):
        judgements = read("winner,loser,tie\nb,a,0\nx,y,?\nc,b,1\n")
    assert pairs(judgements) == PAIRS[:2] and judgements["tie"].tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:.*were rejected")
@pytest.mark.parametrize(
    ("file", "columns", "items", "count"),
    [
        ("jspsych/data.csv", {}, 8, 40),
        ("jspsych/keys.csv", {"choice": "response"}, 8, 40),
        ("mturk/Batch_results.csv", {"left": "Input.left", "choice": "Answer.choice"}, 8, 150),
        ("no_break_space/judgements.csv", {}, 5, None),
    ],
)
def test_the_shared_cases(shared_data, file, columns, items, count):
    ratings = roadsight.rate(shared_data / "cases" / file, columns=columns)
    assert len(ratings) == items and count in (None, ratings["comparisons"].sum() / 2)
