"""A test of sampled frequencies. Seeds are fixed, so the threshold only has to allow for many comparisons."""

from scipy.stats import binom

RARE = 1e-6


def assert_frequencies(counts, law):
    assert counts.keys() <= law.keys()
    total = sum(counts.values())
    for outcome, probability in law.items():
        if probability < 1:
            low, high = binom.interval(1 - RARE, total, float(probability))
            assert low <= counts[outcome] <= high, (counts, law)
