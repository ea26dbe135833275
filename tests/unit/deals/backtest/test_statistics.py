"""Each statistic against one written another way: by counting pairs, shuffling ties or solving for roots."""

import itertools
import random
from statistics import NormalDist, fmean, variance

import numpy as np
import pytest

from incubator.deals.backtest.agreement import neighbours_outcomes
from incubator.deals.backtest.statistics import auc, auc_interval, least_lead, recall

Z = 1.959963984540054


def sample(seed, most=40):
    """Few distinct scores, so that ties are common."""
    chance = random.Random(seed)
    positives = [
        True,
        True,
        False,
        False,
        *(chance.random() < 0.3 for _ in range(chance.randint(0, most - 4))),
    ]
    chance.shuffle(positives)
    levels = chance.choice([1, 2, 3, 10, 1000])
    return [chance.randrange(levels) + positive * chance.randint(0, 1) for positive in positives], positives


def wins(scores, positives):
    """For each positive, how it fares against each other row."""
    others = [score for score, positive in zip(scores, positives, strict=True) if not positive]
    ours = itertools.compress(scores, positives)
    return np.array([[(one > other) + (one == other) / 2 for other in others] for one in ours])


def test_the_auc_is_the_share_of_pairs_in_the_right_order():
    for seed in range(300):
        scores, positives = sample(seed)
        assert auc(scores, positives) == pytest.approx(wins(scores, positives).mean())


@pytest.mark.parametrize("positives", [[], [True, True], [False]])
def test_one_kind_of_row_gives_no_auc(positives):
    assert auc([1] * len(positives), positives) is None


def test_recall_is_the_mean_over_every_way_to_break_the_ties():
    for seed in range(60):
        scores, positives = sample(seed, most=6)
        rows = range(len(scores))
        orders = [sorted(shuffled, key=lambda row: -scores[row]) for shuffled in itertools.permutations(rows)]
        for share in (0.1, 0.2, 0.5, 1):
            inside = [min(1, max(0, share * len(rows) - place)) for place in rows]
            found = fmean(
                sum(inside[at] for at, row in enumerate(order) if positives[row]) for order in orders
            )
            assert recall(scores, positives, share) == pytest.approx(found / sum(positives))


def test_the_interval_ends_at_the_roots_of_its_polynomial():
    t = np.polynomial.Polynomial([0, 1])
    for seed in range(200):
        scores, positives = sample(seed)
        area, m, n = auc(scores, positives), sum(positives), positives.count(False)
        # Hanley and McNeil's variance with both sizes averaged, times (2 - t)(1 + t).
        both = (2 - t) * (1 + t)
        q1, q2 = t * (1 + t), 2 * t**2 * (2 - t)
        spread = t * (1 - t) * both + ((m + n) / 2 - 1) * (q1 + q2 - 2 * t**2 * both)
        roots = ((area - t) ** 2 * both * m * n - Z**2 * spread).roots()
        ends = sorted(root.real for root in roots if abs(root.imag) < 1e-9 and -1e-9 < root.real < 1 + 1e-9)
        assert auc_interval(area, m, n) == pytest.approx(ends, abs=1e-7)


@pytest.mark.parametrize(("true", "m", "n"), [(0.5, 10, 140), (0.7, 40, 110), (0.9, 10, 30)])
def test_the_interval_holds_the_true_auc_19_times_in_20(true, m, n):
    chance, positives = np.random.default_rng(1), [True] * m + [False] * n
    shift = 2**0.5 * NormalDist().inv_cdf(true) * np.array(positives)
    intervals = [auc_interval(auc(chance.normal(shift), positives), m, n) for _ in range(600)]
    assert 0.93 <= fmean(low <= true <= high for low, high in intervals) <= 0.985


def test_the_least_lead_matches_a_jackknife():
    """For a statistic that is a mean over pairs, leaving out each row in turn gives DeLong's variance."""
    for seed in range(100):
        scores, positives = sample(seed)
        rival = random.Random(seed).choices(range(5), k=len(scores))
        gaps = wins(scores, positives) - wins(rival, positives)
        spread = sum(
            (size - 1) ** 2 / size * variance(np.delete(gaps, row, axis).mean() for row in range(size))
            for axis, size in enumerate(gaps.shape)
        )
        assert least_lead(scores, rival, positives) == pytest.approx(gaps.mean() - Z * spread**0.5, abs=1e-9)


def test_neighbours_are_the_nearest_other_rows():
    chance = np.random.default_rng(0)
    # Whole numbers give exact ties, and there are more rows than are compared at once.
    vectors, positives = chance.integers(-3, 4, (300, 6)).astype("float32"), chance.random(300) < 0.3
    for row, share in enumerate(neighbours_outcomes(vectors, list(positives))):
        nearness = {other: vectors[row] @ vectors[other] for other in range(300) if other != row}
        last = sorted(nearness.values())[-17]
        assert share == pytest.approx(
            fmean(positives[other] for other in nearness if nearness[other] >= last)
        )


def test_a_row_never_votes_for_itself():
    assert neighbours_outcomes(np.eye(2, dtype="float32"), [True, False]) == [0, 1]
