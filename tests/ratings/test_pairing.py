from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from roadsight.ratings.converged import fit_converged
from roadsight.ratings.pairing import PairChooser
from roadsight.ratings.simulation import make_crowd, run_study


def study_of(crowd, pairing, comparisons, **options):
    count = comparisons * len(crowd.values) // 2
    return next(so_far for so_far in run_study(crowd, pairing, **options) if len(so_far) >= count)


@given(st.integers(2, 12), st.sampled_from(["active", "random"]), st.integers(0, 99))
def test_every_allowed_pair_is_found_before_none(size, pairing, seed):
    chooser, seen = PairChooser(size, pairing, np.random.default_rng(seed)), set()
    while pair := chooser.choose(lambda pair: pair not in seen):
        seen.add(pair)
    assert seen == set(combinations(range(size), 2))


def test_random_pairing_shows_items_equally_often():
    assert np.ptp(study_of(make_crowd(0, items=101), "random", 30).comparisons) <= 2


def test_active_pairing_ranks_better_than_random_with_a_sixth_fewer():
    def accuracy(pairing, comparisons, seed):
        crowd = make_crowd(seed)
        outcomes = study_of(crowd, pairing, comparisons, waiting=166)
        assert outcomes.comparisons.min() >= 5
        return spearmanr(fit_converged(outcomes).mu, crowd.values)[0]

    assert np.mean([accuracy("active", 50, s) - accuracy("random", 60, s) for s in (20, 21)]) > 0
