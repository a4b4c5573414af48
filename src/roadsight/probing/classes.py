"""A linear SVM that sorts units by their profile into steer-like, motor-like and neither.

The paper does not say how its SVM was labelled. This one learns from simulated units whose class
is known, so it is the same for every network and owes nothing to the one being probed.

Each simulated unit mixes four parts at random: velocity in one direction, change in any order,
appearance, and noise. It is labelled steer-like if the first gives over half of its variance, and
motor-like if the second does. The features are the slope, r and spread when frozen, reversed,
shuffled, slowed and sped up.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from roadsight.probing.conditions import (
    FROZEN,
    REVERSED,
    SHUFFLED,
    Condition,
    nearest_speeds,
)
from roadsight.probing.fits import Line, fit_line, terms

STEER_LIKE, MOTOR_LIKE, NEITHER = CLASSES = "steer-like", "motor-like", "neither"
_UNITS, _WINDOWS = 1500, 60


def classify(profiles: Line, conditions: Sequence[Condition]) -> NDArray[np.str_]:
    """Name the class of each unit, from lines of shape (condition, unit).

    A unit is neither unless the SVM of exactly one of the two classes claims it.
    """
    wanted = (FROZEN, REVERSED, SHUFFLED, *nearest_speeds(conditions))
    used = [condition for condition in wanted if condition in conditions]
    features = _features(profiles)[:, [conditions.index(one) for one in used]]
    features = features.reshape(-1, features.shape[-1]).T
    simulated, labels = simulate_units(used, np.random.default_rng(0))
    training = _features(simulated).reshape(-1, len(labels)).T
    steer, motor = (
        LinearSVC(dual=False).fit(training, labels == name).predict(np.nan_to_num(features))
        for name in (STEER_LIKE, MOTOR_LIKE)
    )
    claimed = np.isfinite(features).all(axis=1) & (steer != motor)
    return np.where(claimed, np.where(steer, STEER_LIKE, MOTOR_LIKE), NEITHER)


def simulate_units(
    conditions: Sequence[Condition], rng: np.random.Generator
) -> tuple[Line, NDArray[np.str_]]:
    """Profiles of units that mix direction, variance, appearance and noise, and their labels.

    A unit is steer-like if direction gives over half of its variance, and motor-like if variance
    over time does.
    """

    def each_unit(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (_UNITS, 1))

    def each_window() -> np.ndarray:
        return rng.standard_normal((_UNITS, _WINDOWS))

    velocity, change, look = each_window() + each_unit(-1, 1), np.abs(each_window()), each_window()
    # Direction units run from rectified to signed, and both kinds may saturate with speed.
    leak, power, steadiness = each_unit(0, 1) ** 2, each_unit(0.5, 1.5), each_unit(0.7, 1)
    shuffled_gain, shuffled_noise = each_unit(0.6, 1.6), each_unit(0, 0.7)

    def parts(condition: Condition) -> np.ndarray:
        gain = condition.speed**power
        seen = -velocity if condition.order == "reversed" else velocity
        varies = change
        if condition.order == "shuffled":
            seen = shuffled_noise * each_window()
            varies = change * (shuffled_gain + 0.2 * each_window())
        kept = 1 if condition == Condition() else steadiness
        scene = kept * look + np.sqrt(1 - kept**2) * each_window()
        direction = np.where(seen > 0, seen, leak * seen)
        return np.stack([gain * direction, gain * varies, scene, each_window()])

    unchanged = parts(Condition())
    shares = rng.dirichlet([0.5, 0.5, 0.5, 0.2], _UNITS).T
    weights = np.sqrt(shares / unchanged.var(axis=2))[..., None]
    changed = np.stack([(weights * parts(one)).sum(axis=0) for one in conditions])
    profiles = fit_line(terms((weights * unchanged).sum(axis=0), changed).sum(axis=-1))
    return profiles, np.select([shares[0] > 0.5, shares[1] > 0.5], CLASSES[:2], NEITHER)


def _features(profiles: Line) -> np.ndarray:
    return np.clip([profiles.slope, profiles.r, profiles.spread], -1.5, 2.5)
