"""Ratings beside choix, evalica and trueskill: speed, held-out log-loss, and careless raters."""

import argparse
from pathlib import Path

import choix
import evalica
import numpy as np
import pandas as pd
import trueskill
from measure import seconds
from scipy.optimize import minimize_scalar
from scipy.special import log_expit

from roadsight.ratings.converged import fit_converged
from roadsight.ratings.fit import fit_ratings
from roadsight.ratings.judgements import read_judgements
from roadsight.ratings.outcomes import Beliefs, number_items
from roadsight.ratings.review import Review
from roadsight.ratings.simulation import (
    PAPER_ITEMS,
    PAPER_JUDGEMENTS,
    make_crowd,
    simulate_judgements,
)

STUDIES = Path(__file__).parents[2] / "shared/data/judgements"


def with_evalica(winners, losers, method=evalica.bradley_terry):
    return method(winners, losers, [evalica.Winner.X] * len(winners)).scores


def with_trueskill(outcomes):
    model = trueskill.TrueSkill(draw_probability=0)
    ratings = [model.create_rating()] * outcomes.size
    for winner, loser in zip(outcomes.winners, outcomes.losers, strict=True):
        ratings[winner], ratings[loser] = trueskill.rate_1vs1(
            ratings[winner], ratings[loser], env=model
        )
    mu, sigma = np.array([(rating.mu, rating.sigma) for rating in ratings]).T
    return Beliefs(mu, sigma**2)


def best_seconds(work, repeats):
    return min(seconds(work) for _ in range(repeats))


def speed():
    table = simulate_judgements(make_crowd(0), PAPER_JUDGEMENTS)
    _, outcomes = number_items(table)
    pairs = np.column_stack([outcomes.winners, outcomes.losers]).tolist()
    winners, losers = table["winner"].tolist(), table["loser"].tolist()
    ours = best_seconds(lambda: fit_ratings(table), 5)
    print(f"{PAPER_ITEMS} items, {PAPER_JUDGEMENTS} judgements: roadsight {ours:.3f} s")
    peers = {
        "evalica Bradley-Terry": (lambda: with_evalica(winners, losers), 3),
        "evalica Newman": (lambda: with_evalica(winners, losers, evalica.newman), 1),
        "choix I-LSR": (lambda: choix.ilsr_pairwise(PAPER_ITEMS, pairs, alpha=0.001), 1),
        "trueskill": (lambda: with_trueskill(outcomes), 1),
    }
    for name, (work, repeats) in peers.items():
        theirs = best_seconds(work, repeats)
        print(f"  {name}: {theirs:.3f} s, {theirs / ours:.1f}x ours")
    online = best_seconds(lambda: fit_ratings(table, method="online"), 3)
    print(f"  roadsight online: {online:.3f} s")
    large = simulate_judgements(make_crowd(0, items=10 * PAPER_ITEMS), 10 * PAPER_JUDGEMENTS)
    tenfold = best_seconds(lambda: fit_ratings(large), 3)
    print(f"Ten times the size: {tenfold:.3f} s, {tenfold / ours:.1f}x the time")


def best_log_loss(gaps):
    """A Bradley-Terry peer's log-loss with the scale that suits the test rows best."""
    result = minimize_scalar(lambda scale: -log_expit(scale * gaps).mean(), bounds=(0, 10))
    return result.fun


def held_out_losses(train, test):
    """Bradley-Terry peers may choose their penalty and scale on the test rows."""
    models = {"roadsight": fit_converged(train), "trueskill": with_trueskill(train)}
    losses = {
        name: -np.log(beliefs.chance(test.winners, test.losers)).mean()
        for name, beliefs in models.items()
    }
    scores = with_evalica(train.winners.tolist(), train.losers.tolist())
    scores = np.log(scores.reindex(range(train.size)).clip(1e-9, 1e9))
    strengths = {"evalica": scores.fillna(scores.median()).to_numpy()}
    pairs = np.column_stack([train.winners, train.losers]).tolist()
    for alpha in (0.1, 0.4, 1.0):
        strengths[f"choix alpha={alpha}"] = choix.opt_pairwise(
            train.size, pairs, alpha=alpha, tol=1e-3
        )
    for name, strength in strengths.items():
        losses[name] = best_log_loss(strength[test.winners] - strength[test.losers])
    return losses


def log_loss():
    """Hold out a fifth at random, as many times as it takes to test 5,000 rows."""
    for path in sorted(STUDIES.glob("*.csv")):
        _, outcomes = number_items(read_judgements(path))
        outcomes = outcomes[~outcomes.ties]
        splits = np.random.default_rng(1).random((-(-25_000 // len(outcomes)), len(outcomes))) < 0.2
        losses = pd.DataFrame(held_out_losses(outcomes[~rows], outcomes[rows]) for rows in splits)
        means = (f"{name} {loss:.4f};" for name, loss in losses.mean().items())
        print(path.stem, *means, flush=True)


def raters():
    """Ten of 83 raters click at random. The others' noise varies by about 25%."""
    for pairing, count in (("random", PAPER_JUDGEMENTS), ("active", 52 * PAPER_ITEMS // 2)):
        found, blamed, errors = [], [], []
        for seed in range(100, 108):
            crowd = make_crowd(seed, clickers=10, unevenness=0.25)
            judgements = read_judgements(simulate_judgements(crowd, count, pairing))
            review = Review(judgements.assign(vote_order=range(count), pairing=pairing))
            clicker, flagged = review.raters["rater"].astype(int) < 10, review.raters["flag"] != ""
            found += list(flagged[clicker])
            blamed += list(flagged[~clicker])
            truth = crowd.values[review.ratings["item"].astype(int)]
            errors.append(
                (
                    review.reliability.at(),
                    review.reliability.halves.reliability if pairing == "random" else np.nan,
                    np.corrcoef(review.ratings["mu"], truth)[0, 1] ** 2,
                )
            )
        estimated, from_halves, true = np.mean(errors, axis=0)
        print(
            f"{pairing} pairs: flagged {sum(found)} of {len(found)} clickers and {sum(blamed)} of "
            f"{len(blamed)} honest raters; reliability {estimated:.3f}, "
            f"from halves {from_halves:.3f}, true {true:.3f}",
            flush=True,
        )


def reliability():
    """Small active studies of eight raters, some or all of whom click at random."""
    for items, count, clickers in (
        (30, 800, 8),
        (100, 1600, 8),
        (100, 1600, 4),
        (30, 800, 0),
        (100, 1600, 0),
        (300, 1600, 0),
    ):
        figures = []
        for seed in range(500, 530):
            crowd = make_crowd(seed, items=items, raters=8, clickers=clickers)
            judgements = simulate_judgements(crowd, count, "active").assign(vote_order=range(count))
            review = Review(read_judgements(judgements))
            truth = crowd.values[review.ratings["item"].astype(int)]
            figures.append(
                (review.reliability.at(), np.corrcoef(review.ratings["mu"], truth)[0, 1] ** 2)
            )
        (reported, true), highest = np.mean(figures, axis=0), max(figures)[0]
        print(f"{items} items, {count} judgements, {clickers} clickers:", end=" ")
        print(f"reported {reported:.2f} (at most {highest:.2f}), true {true:.2f}", flush=True)


if __name__ == "__main__":
    parts = {"speed": speed, "log-loss": log_loss, "raters": raters, "reliability": reliability}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="speed", choices=parts)
    parts[parser.parse_args().part]()
