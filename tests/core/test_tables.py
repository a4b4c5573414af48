import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadsight import InputError, RoadsightWarning
from roadsight.tables.reader import read_table
from roadsight.tables.writer import write_table

CLEAN = "item,mu\n007,1.5\nNA,-20.25\ncafé,3\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("-", "\u2212").encode(),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", "\t").encode(),
        ("Ratings, spring\n\n" + CLEAN.replace("item,mu", " Item , MU\n,") + "\n\n").encode(),
    ],
)
def test_tables_as_people_save_them(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    table = read_table(tmp_path / "t.csv", ["item", "mu"])
    assert table.text("item").tolist() == ["007", "NA", "café"]
    assert table.numbers("mu").tolist() == [1.5, -20.25, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no header with the columns item,mu"),
        ("item,mu\na,1,5\n", "line 2: 3 cells"),
        ("item;mu\na;1,234\n", "thousands separator"),
        ("item,mu\na,1\nb,high\n", "line 3: mu 'high' is not a number"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv", ["item", "mu"]).numbers("mu")


@given(st.lists(st.text("ab=+-@',;\"é0", min_size=1), min_size=1, max_size=5))
def test_text_survives_a_round_trip_and_is_never_a_formula(tmp_path_factory, items):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_table(pd.DataFrame({"item": items, "mu": -1.0}), path)
    assert read_table(path, ["item", "mu"]).text("item").tolist() == items
    assert not pd.read_csv(path, dtype=str)["item"].str.match("[=+@-]").any()


def test_a_data_frame_and_parquet_read_as_the_text_does(tmp_path):
    frame = pd.DataFrame({" Item": [" 007", "NA", "cafe\u0301"], "MU": [1.5, -20.25, 3]})
    write_table(frame, tmp_path / "t.parquet")
    for source in (frame, frame.set_index(" Item"), tmp_path / "t.parquet"):
        table = read_table(source, ["item", "mu"])
        assert table.text("item").tolist() == ["007", "NA", "café"]
        assert table.numbers("mu").tolist() == [1.5, -20.25, 3]
    (tmp_path / "t.parquet").write_text(CLEAN)
    with pytest.raises(InputError, match="Parquet file cannot be read"):
        read_table(tmp_path / "t.parquet", ["item", "mu"])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_numbers_survive_a_round_trip(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write_table(pd.DataFrame({"item": "a", "mu": values}), path)
    assert read_table(path, ["item", "mu"]).numbers("mu").tolist() == values


def test_words_for_an_empty_cell_are_empty_only_where_a_number_may_be(tmp_path):
    (tmp_path / "t.csv").write_text("item,s\nNA,NA\nb,n/a\nc,NaN\nd,\ne,2\n")
    table = read_table(tmp_path / "t.csv", ["item", "s"])
    assert pd.isna(table.numbers("s", allow_empty=True)).tolist() == [True] * 4 + [False]
    assert table.text("item").iloc[0] == "NA"
    with pytest.raises(InputError, match="line 5: s is empty"):
        table.numbers("s")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('a,1,"close one\nb,2,\nc,3,\n', "line 3: a quotation mark is not closed"),
        ("mu,item,note\n2,b,\n", "line 3: the header comes again"),
    ],
)
def test_rows_that_would_be_lost_or_swapped_are_refused(tmp_path, rest, message):
    (tmp_path / "t.csv").write_text("item,mu,note\nz,0,\n" + rest)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv", ["item", "mu"])


def test_a_note_may_run_over_lines_and_a_header_may_give_a_scale(tmp_path):
    (tmp_path / "t.csv").write_text('item,Mu (0-50),Start (sec)\n"a\nb, c, d",1,2\nc,3,4\n')
    assert read_table(tmp_path / "t.csv", ["mu", "start_s"]).numbers("mu").tolist() == [1, 3]


def test_a_second_sheet_of_the_same_table_is_not_dropped_in_silence(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for sheet in "ab":
            pd.DataFrame({"item": [sheet], "mu": [1]}).to_excel(book, sheet_name=sheet, index=False)
    with pytest.warns(RoadsightWarning, match="only the first is read"):
        read_table(tmp_path / "t.xlsx", ["item", "mu"])


def test_a_column_with_a_unit_yields_to_one_without(tmp_path):
    (tmp_path / "t.csv").write_text("Steer (deg),steering\n30,0.5\n")
    table = read_table(tmp_path / "t.csv", ["steer"], aliases={"steer": ["steering"]})
    assert table.numbers("steer").tolist() == [0.5]
