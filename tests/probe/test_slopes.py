import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from roadsight.probing.conditions import REVERSED, UNCHANGED
from roadsight.probing.slopes import fit_slopes


def fit(x, y, step_s):
    windows = pd.DataFrame({"recording": 0, "start_s": np.arange(len(x)) * step_s})
    responses = np.stack([x, y], axis=1)[..., None]
    return fit_slopes(responses, ["out"], [UNCHANGED, REVERSED], windows, span_s=1).iloc[1]


@given(st.integers(0, 999), st.floats(-3, 3), st.floats(-100, 100))
def test_slope_and_r_are_those_of_least_squares(seed, slope, mean):
    x, noise = np.random.default_rng(seed).standard_normal((2, 30))
    x, y = x + mean, slope * x + noise
    row, expected = fit(x, y, step_s=5), linregress(x, y)
    assert (row["slope"], row["r"]) == pytest.approx((expected.slope, expected.rvalue), abs=1e-6)
    assert row["ci_low"] < row["slope"] < row["ci_high"]


def test_intervals_cover_the_truth_when_windows_overlap():
    rng, covered, naive = np.random.default_rng(0), [], []
    for _ in range(200):
        # Neighbouring windows share nine of their ten frames.
        x, noise = (np.convolve(rng.standard_normal(209), np.ones(10), "valid") for _ in "xy")
        row, plain = fit(x, 0.5 * x + noise, step_s=0.1), linregress(x, 0.5 * x + noise)
        covered.append(row["ci_low"] < 0.5 < row["ci_high"])
        naive.append(abs(plain.slope - 0.5) < 1.96 * plain.stderr)
    assert 0.9 <= np.mean(covered) <= 0.99
    assert np.mean(naive) < 0.7


def test_windows_of_one_moment_get_no_interval():
    x = np.arange(20.0)
    row = fit(x, 2 * x, step_s=0.05)
    assert row["slope"] == pytest.approx(2)
    assert np.isnan(row["ci_low"])


def test_rounding_error_in_a_constant_output_is_not_fitted():
    x = 5 + 1e-7 * np.random.default_rng(0).standard_normal(20)
    assert np.isnan(fit(x, x, step_s=5)["slope"])
