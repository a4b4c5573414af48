"""From pairwise judgements to ratings, rater quality, and which pair to ask next."""
