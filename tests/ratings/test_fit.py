import warnings

import numpy as np
import pandas as pd
import pytest
import trueskill
from hypothesis import given
from hypothesis import strategies as st

import roadsight
from roadsight import RoadsightWarning
from roadsight.ratings.converged import fit_converged
from roadsight.ratings.fit import fit_ratings
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.outcomes import NOISE, Outcomes, number_items
from roadsight.ratings.simulation import PAPER_SPREAD, make_crowd, simulate_judgements

items = st.sampled_from("ABCDEFG")
rows = st.tuples(items, items, st.sampled_from([False, False, False, True]))
studies = st.lists(rows.filter(lambda row: row[0] != row[1]), min_size=1, max_size=40)


def fit(judgements, **options):
    table = pd.DataFrame(
        [(*row, False)[:3] for row in judgements], columns=["winner", "loser", "tie"]
    )
    return fit_ratings(table, **options).set_index("item")


@given(studies, st.randoms(use_true_random=False))
def test_order_has_no_effect(judgements, random):
    shuffled = random.sample(judgements, len(judgements))
    pd.testing.assert_frame_equal(fit(judgements), fit(shuffled), check_exact=True)


@given(studies)
def test_reversing_every_judgement_mirrors_the_ratings(judgements):
    ratings = fit(judgements).sort_index()
    mirrored = fit([(loser, winner, tie) for winner, loser, tie in judgements]).sort_index()
    assert (50 - mirrored["mu"]).tolist() == pytest.approx(ratings["mu"].tolist(), abs=0.01)
    assert ratings["mu"].mean() == pytest.approx(25, abs=1e-3)
    assert ratings["sigma"].between(0, 25 / 3, inclusive="neither").all()


@given(studies.filter(lambda judgements: not all(row[2] for row in judgements)))
def test_online_equals_the_trueskill_package(judgements):
    share_of_ties = np.mean([row[2] for row in judgements])
    model, theirs = trueskill.TrueSkill(draw_probability=share_of_ties), {}
    for winner, loser, tie in judgements:
        before = (theirs.get(item, model.create_rating()) for item in (winner, loser))
        theirs[winner], theirs[loser] = trueskill.rate_1vs1(*before, drawn=tie, env=model)
    for row in fit(judgements, method="online").itertuples():
        expected = theirs[row.Index]
        assert (row.mu, row.sigma) == pytest.approx((expected.mu, expected.sigma), abs=1e-4)


def test_one_judgement_gives_the_exact_posterior():
    variance = (25 / 3) ** 2
    shift = variance / np.sqrt(NOISE + 2 * variance) * np.sqrt(2 / np.pi)
    ratings = fit(["AB"])
    assert ratings["mu"].tolist() == pytest.approx([25 + shift, 25 - shift], abs=1e-3)
    assert ratings["sigma"].tolist() == pytest.approx([np.sqrt(variance - shift**2)] * 2, abs=1e-3)


@pytest.mark.parametrize("judgements", [["AB", "BA"], ["AB", "BC", "CA"], [("A", "B", True)] * 9])
def test_balanced_judgements_give_equal_ratings(judgements):
    assert np.allclose(fit(judgements)["mu"], 25, atol=1e-9, rtol=0)


@pytest.mark.parametrize("wins", [0, 1, 50])
def test_a_study_of_nearly_all_ties_settles(wins):
    ratings = fit([("A", "B", True), ("B", "C", True)] * 500 + ["AC"] * wins)
    assert np.isfinite(ratings["mu"]).all() and ratings.attrs["margin"] > ratings.attrs["beta"]
    assert (ratings["mu"]["A"] > ratings["mu"]["C"] + 1e-6) == (wins > 0)


def test_a_tie_pulls_two_items_together():
    apart, tied = fit(["AB", "BC"])["mu"], fit(["AB", "BC", ("A", "C", True)])["mu"]
    assert 0 < tied["A"] - tied["C"] < apart["A"] - apart["C"]


@pytest.mark.parametrize("method", ["converged", "online"])
def test_an_unbeaten_item_and_an_extreme_upset_stay_finite(method):
    ladder = [(step, step + 1) for step in range(12)] * 300
    for judgements in (ladder, [*ladder, (12, 0)]):
        ratings = fit(judgements, method=method)
        assert np.isfinite(ratings[["mu", "sigma"]]).all(axis=None)
    assert fit(ladder, method=method).index.tolist() == list(range(13))


def test_a_chain_keeps_its_order():
    mu = fit([(step, step + 1) for step in range(39)]).sort_index()["mu"]
    assert (np.diff(mu) < 0).all()


def test_disconnected_groups_are_named():
    table = pd.DataFrame({"winner": list("ABX"), "loser": list("BCY")})
    with pytest.warns(RoadsightWarning, match=r"2 disconnected groups.*3 with 'A', 2 with 'X'"):
        ratings = roadsight.rate(table)
    assert ratings["group"].tolist() == [1, 1, 1, 2, 2]


def test_the_spread_is_learnt_and_sigma_is_calibrated():
    crowd = make_crowd(1, items=600)
    ratings = fit_ratings(simulate_judgements(crowd, 12_000))
    assert ratings.attrs["spread"] == pytest.approx(PAPER_SPREAD, rel=0.1)
    errors = (ratings["mu"] - 25 - crowd.values[ratings["item"].astype(int)]) / ratings["sigma"]
    assert errors.std() == pytest.approx(1, abs=0.1)


def test_the_tie_margin_is_learnt():
    rng = np.random.default_rng(0)
    values, first = rng.normal(0, 5, 200), rng.integers(200, size=8000)
    second = (first + rng.integers(1, 200, 8000)) % 200
    seen = values[first] - values[second] + rng.normal(0, np.sqrt(NOISE), 8000)
    winners, losers = np.where(seen > 0, [first, second], [second, first])
    beliefs = fit_converged(Outcomes(winners, losers, np.abs(seen) < 2, 200))
    assert beliefs.margin == pytest.approx(2, rel=0.1)


def test_very_consistent_raters_stay_on_the_papers_scale(shared_data):
    ratings = fit_ratings(read_judgements(shared_data / "load/judgements.csv"))
    assert ratings["mu"].between(0, 50).all() and ratings.attrs["beta"] < 2


@pytest.mark.parametrize(
    ("study", "most"), [("ofqual_raw", 0.55), ("light_fields", 0.55), ("berlin_cycling", 0.65)]
)
def test_real_studies_predict_held_out_judgements(shared_data, study, most):
    with warnings.catch_warnings(action="error"):
        _, outcomes = number_items(read_judgements(shared_data / f"judgements/{study}.csv"))
        held_out = np.random.default_rng(0).random(len(outcomes)) < 0.2
        test = outcomes[held_out & ~outcomes.ties]
        chance = fit_converged(outcomes[~held_out]).chance(test.winners, test.losers)
    assert -np.log(chance).mean() < most


@pytest.mark.parametrize("pairing", ["random", "active"])
def test_taking_back_a_rater_is_close_to_a_refit(pairing):
    table = simulate_judgements(make_crowd(4, items=200, raters=25), 3000, pairing)
    outcomes, own = number_items(table)[1], (table["rater"] == "3").to_numpy()
    everyone = fit_converged(outcomes)
    exact = fit_converged(outcomes[~own], start=everyone, learn=False)
    quick = everyone.without(outcomes[own])
    assert np.linalg.norm(quick.mu - exact.mu) < 0.1 * np.linalg.norm(everyone.mu - exact.mu)
    assert (
        abs(quick.variance - exact.variance).sum() < (exact.variance - everyone.variance).sum() / 2
    )
    pairs = outcomes.winners[own], outcomes.losers[own]
    np.testing.assert_allclose(quick.chance(*pairs), exact.chance(*pairs), atol=0.01)
