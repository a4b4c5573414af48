import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import roadsight
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.review import Review
from roadsight.ratings.simulation import PAPER_JUDGEMENTS, make_crowd, simulate_judgements


def as_exported(table):
    return table.assign(vote_order=range(len(table)), pairing="active")


@pytest.fixture(scope="module")
def small_study():
    """Rater 0 clicks at random, and rater 1 answers the opposite question."""
    table = simulate_judgements(make_crowd(3, items=100, raters=12, clickers=1), 4800)
    backwards = table["rater"] == "1"
    table.loc[backwards, ["winner", "loser"]] = table.loc[backwards, ["loser", "winner"]].to_numpy()
    return table


@pytest.mark.parametrize("pairing", ["random", "active"])
def test_random_clickers_are_found_at_the_papers_size(pairing):
    crowd = make_crowd(5, clickers=10, unevenness=0.2)
    judgements = read_judgements(simulate_judgements(crowd, PAPER_JUDGEMENTS, pairing))
    raters = Review(judgements).raters
    clicker, flagged = raters["rater"].astype(int) < 10, raters["flag"] != ""
    assert flagged[clicker].mean() >= 0.9 and flagged[~clicker].mean() <= 0.02


def test_agreement_with_and_without_the_raters_own_votes():
    rows = [("a", "b", "x"), ("a", "b", "x"), ("a", "b", "x"), ("b", "a", "y"), ("c", "a", "y")]
    table = pd.DataFrame(rows, columns=["winner", "loser", "rater"])
    raters = Review(read_judgements(table)).raters
    assert raters["agreement"].tolist() == [1, 0.5]
    assert raters["agreement_left_out"].tolist() == [0, 0]


@pytest.mark.parametrize("pairing", ["random", "active"])
def test_reliability_matches_the_share_of_truth_in_the_ratings(pairing):
    crowd = make_crowd(2, items=500, raters=20)
    judgements = read_judgements(simulate_judgements(crowd, 10_000, pairing))
    review = Review(as_exported(judgements) if pairing == "active" else judgements)
    truth = crowd.values[review.ratings["item"].astype(int)]
    explained = np.corrcoef(review.ratings["mu"], truth)[0, 1] ** 2
    assert review.reliability.at() == pytest.approx(explained, abs=0.04)
    assert "are worth buying" in review.reliability.advice
    if pairing == "random":
        assert review.reliability.halves.reliability == pytest.approx(explained, abs=0.04)


def test_a_small_study_of_noise_is_not_called_reliable():
    crowds = (make_crowd(seed, items=20, raters=5, clickers=5) for seed in range(8))
    reviews = (Review(read_judgements(simulate_judgements(c, 500))) for c in crowds)
    assert np.mean([review.reliability.at() for review in reviews]) < 0.25


@pytest.mark.parametrize("items", [20, 200])
def test_active_pairing_does_not_make_guessing_look_reliable(items):
    guesses = simulate_judgements(make_crowd(0, items=items, raters=8, clickers=8), 1600, "active")
    sorted_in_a_spreadsheet = as_exported(guesses).sort_values("winner")
    reliability = Review(read_judgements(sorted_in_a_spreadsheet)).reliability
    assert reliability.value < 0.05 and "cannot be told from noise" in reliability.advice
    assert reliability.halves is None


def test_raters_with_few_judgements_are_counted_and_listed_last(small_study, tmp_path):
    pid = "5f0c1a2b3c4d5e6f70819203"
    brief = small_study[:20].assign(rater=[f"brief {row // 2}" for row in range(20)])
    brief[["winner", "loser"]] = brief[["loser", "winner"]].to_numpy()
    table = pd.concat([small_study, brief]).replace({"rater": {"0": pid}})
    roadsight.rate(table, report=tmp_path / "r.html", rater_table=tmp_path / "r.csv")
    page = BeautifulSoup((tmp_path / "r.html").read_text("utf-8"), "html.parser")
    assert "2 flagged, 10 with too few judgements to check" in page.text and pid not in page.text
    rows = [[cell.text for cell in row("td")] for row in page.select(".raters tr")[1:]]
    assert [row[1] for row in rows[:2]] == ["opposite", "careless"]
    assert {(row[0][:5], row[5]) for row in rows[12:]} == {("brief", "too few")}
    assert pd.read_csv(tmp_path / "r.csv")["rater"][int(rows[1][0].split()[1]) - 1] == pid


def test_side_bias(small_study):
    even = np.random.default_rng(0).random(len(small_study)) < 0.5
    table = small_study.assign(left=small_study["winner"].where(even, small_study["loser"]))
    assert Review(read_judgements(table)).side_bias.p_value > 0.01
    table["left"] = table["winner"].where(table["rater"] == "5", table["left"])
    review = Review(read_judgements(table))
    assert review.side_bias.left_share > 0.52 and review.side_bias.p_value < 0.01
    flags = review.raters.set_index("rater")["flag"]
    assert flags[flags != ""].to_dict() == {"0": "careless", "1": "opposite", "5": "one-sided"}


def test_excluding_equals_removing_the_rows(small_study, tmp_path):
    ratings = roadsight.rate(small_study, exclude_careless=True, rater_table=tmp_path / "r.csv")
    assert ratings.attrs["excluded"] == ["0", "1"]
    kept = small_study[~small_study["rater"].isin(["0", "1"])]
    pd.testing.assert_frame_equal(ratings, roadsight.rate(kept))
    assert pd.read_csv(tmp_path / "r.csv").query("excluded")["rater"].tolist() == [0, 1]
    with pytest.raises(roadsight.InputError, match="no rater named 'typo'"):
        roadsight.rate(small_study, exclude=["typo"])


@pytest.mark.parametrize(
    "text",
    ["winner,loser\na,b\n", "winner,loser,rater,tie\na,b,x,1\nc,d,,1\n"],
    ids=["one", "ties"],
)
@pytest.mark.filterwarnings("ignore::roadsight.RoadsightWarning", "error::RuntimeWarning")
def test_the_smallest_studies_get_a_report(tmp_path, text):
    (tmp_path / "j.csv").write_text(text)
    roadsight.rate(tmp_path / "j.csv", report=tmp_path / "report.html")
    assert "too few judgements" in (tmp_path / "report.html").read_text()


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "j.csv").write_text("winner,loser\na,b\n")
    with pytest.raises(roadsight.InputError, match="part of the input"):
        roadsight.rate(tmp_path / "j.csv", out=tmp_path / "j.csv")


def test_the_command_writes_ratings_and_a_report(small_study, tmp_path, run_cli, browser):
    markup = "<script>alert(1)</script>"
    table = small_study.replace({"rater": {"0": markup}}).rename(columns={"rater": "who"})
    table.to_csv(tmp_path / "j.csv", index=False)
    arguments = ["j.csv", "-o", "r.csv", "--report", "r.html", "--rater", "who", "--exclude", "1"]
    assert run_cli("rate", *arguments, cwd=tmp_path).returncode == 0
    assert list(pd.read_csv(tmp_path / "r.csv")) == ["item", "mu", "sigma", "comparisons"]
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        assert "careless" in page.locator("tr", has_text=markup).inner_text()
        assert "opposite" in page.locator("tr", has_text="(excluded)").inner_text()
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 3
