"""How many comparisons a clip each way of choosing pairs needs to match the paper's protocol.

Simulates the paper's study: 1,809 clips and raters who agree with the ratings 74% of the time.
"""

import argparse

import numpy as np
from scipy.stats import spearmanr

from roadsight.ratings.converged import fit_converged
from roadsight.ratings.online import fit_online
from roadsight.ratings.simulation import PAPER_ITEMS, PAPER_RATERS, make_crowd, run_study

MARKS = np.array([40, 45, 48, 52, 56, 60, 65, 70])


def studies_at(marks, crowd, pairing):
    """The study as it stood at each number of comparisons a clip."""
    # Every rater has one pair on screen and the next one loading.
    study = run_study(crowd, pairing, waiting=2 * PAPER_RATERS)
    for mark in marks:
        count = mark * PAPER_ITEMS // 2
        yield next(outcomes for outcomes in study if len(outcomes) >= count)[np.arange(count)]


def paper_protocol(seed):
    crowd = make_crowd(seed)
    (outcomes,) = studies_at([70], crowd, "random")
    mu = fit_online(outcomes).mu
    return np.mean(mu[outcomes.winners] > mu[outcomes.losers]), *correlations(mu, crowd)


def correlations(mu, crowd):
    return spearmanr(mu, crowd.values)[0], np.corrcoef(mu, crowd.values)[0, 1]


def curve(seed, pairing, marks):
    crowd = make_crowd(seed)
    studies = studies_at(marks, crowd, pairing)
    return [correlations(fit_converged(outcomes).mu, crowd) for outcomes in studies]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    paper = np.array([paper_protocol(seed) for seed in seeds])
    agreement, target, pearson = paper.mean(axis=0)
    print(f"paper (random, online, 70 a clip): agreement {agreement:.1%},", end=" ")
    print(f"Spearman {target:.4f}, Pearson {pearson:.4f}")
    for pairing, marks in [("random", MARKS), ("active", MARKS[:5])]:
        curves = np.array([curve(seed, pairing, marks) for seed in seeds])
        spearman, pearson = curves.mean(axis=0).T
        needed = np.interp(target, spearman, marks, right=np.nan)
        lead = curves[:, 3, 0] - paper[:, 1]
        print(f"{pairing}: matches it at {needed:.1f} a clip")
        print("  Spearman", *(f"{m}: {s:.4f} " for m, s in zip(marks, spearman, strict=True)))
        error = lead.std(ddof=1) / np.sqrt(len(lead))
        print(f"  at 52: lead {lead.mean():+.4f} (standard error {error:.4f}),", end=" ")
        print(f"Pearson {pearson[3]:.4f}", flush=True)


if __name__ == "__main__":
    main()
