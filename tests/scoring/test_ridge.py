import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from roadsight.features.base import Block
from roadsight.load.familiarity import fit_familiarity
from roadsight.load.ridge import fit_ridge


def error(head, features, truth):
    return np.std(head.predict(features) - truth) / np.std(truth)


def test_a_small_useful_block_is_not_drowned_by_a_large_useless_one():
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 503))
    truth = features[:, :3].sum(axis=1)
    train, ratings = features[:100], truth[:100] + random.normal(0, 0.3, 100)
    split = fit_ridge(train, ratings, blocks=[Block("useful", 3), Block("noise", 500)])
    assert error(split, features[100:], truth[100:]) < 0.15
    assert error(fit_ridge(train, ratings), features[100:], truth[100:]) > 0.7


def test_an_effect_may_depend_on_the_gate():
    features = np.random.default_rng(1).normal(size=(200, 4))
    truth = features[:, 0] * features[:, 2]
    blocks = [Block("gate", 1), Block("rest", 3, gated=True)]
    head = fit_ridge(features[:100], truth[:100], blocks=blocks, gate=0)
    assert error(head, features[100:], truth[100:]) < 0.05


@settings(max_examples=10)
@given(scale=st.floats(0.01, 100), shift=st.floats(-100, 100))
def test_predictions_follow_the_scale_of_the_ratings(scale, shift):
    random = np.random.default_rng(2)
    features = np.c_[random.normal(size=(30, 5)), np.ones(30)]
    ratings = features[:, 0] + random.normal(size=30)
    plain = fit_ridge(features, ratings).predict(features)
    moved = fit_ridge(features, ratings * scale + shift).predict(features)
    np.testing.assert_allclose((moved - shift) / scale, plain, atol=1e-3)


@pytest.mark.parametrize("width", [5, 200])
def test_ridge_equals_the_gaussian_process_that_it_stands_for(width):
    random = np.random.default_rng(4)
    features, drives = random.normal(size=(60, width)), random.integers(6, size=60)
    ratings = features[:, 0] + drives + random.normal(size=60)
    z = (features - features.mean(axis=0)) / features.std(axis=0) / np.sqrt(width)
    target, same = (ratings - ratings.mean()) / ratings.std(), drives[:, None] == drives

    def covariance(block, offsets, noise):
        return 1 + block * z @ z.T + offsets * same + noise * np.eye(60)

    def cost(logs):
        likelihood = multivariate_normal.logpdf(target, cov=covariance(*np.exp(logs)))
        return 0.05 * ((logs - np.log(0.05)) ** 2).sum() - likelihood

    variances = np.exp(minimize(cost, [-2, -2, -2]).x)
    expected = (1 + variances[0] * z @ z.T) @ np.linalg.solve(covariance(*variances), target)
    predicted = fit_ridge(features, ratings, groups=drives).predict(features)
    np.testing.assert_allclose((predicted - ratings.mean()) / ratings.std(), expected, atol=0.01)


def test_familiarity_flags_only_what_is_far():
    random = np.random.default_rng(3)
    features = random.normal(size=(400, 5)) @ random.normal(size=(5, 60))
    features += random.normal(0, 0.1, features.shape)
    familiarity = fit_familiarity(features[:200], np.arange(200))
    assert (familiarity.strangeness(features[200:]) > 1).mean() < 0.05
    assert (familiarity.strangeness(random.normal(size=(50, 60))) > 1).all()


def test_a_block_is_trusted_less_with_few_drives():
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 41))
    ratings, drives = features[:, 1:].sum(axis=1) + random.normal(size=200), np.arange(200) // 10

    def reach(drives_to_trust):
        blocks = [Block("gate", 1), Block("look", 40, drives_to_trust=drives_to_trust)]
        return fit_ridge(features, ratings, blocks=blocks, gate=0, groups=drives).weights[1:].mean()

    assert reach(20) == reach(1) > 1.1 * reach(2000)
