"""The benchmark's claims on a small seeded sample, with margins for its sampling error."""

import pytest

from benchmarks.ranking import STANDARD, World, measure

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ranking_simulation")]


@pytest.fixture(scope="module")
def standard():
    return measure(STANDARD, trials=600)


def test_each_method_finds_the_best_venture_more_often_than_the_last(standard):
    votes, adjusted, compared = (method["best_first"] for method in standard.values())
    assert votes == pytest.approx(0.67, abs=0.05)
    assert adjusted > votes + 0.05
    assert compared > max(adjusted + 0.04, 0.8)


def test_only_counting_votes_favours_the_harshest_judges_venture(standard):
    assert standard["votes"]["harshest_wins"] > 0.35
    assert standard["adjusted"]["harshest_wins"] == pytest.approx(0.25, abs=0.045)
    assert standard["compared"]["harshest_wins"] == pytest.approx(0.25, abs=0.045)


@pytest.mark.parametrize("method", ["adjusted", "compared"])
def test_the_stated_uncertainty_is_borne_out(standard, method):
    result = standard[method]
    assert 0.87 < result["covered"] < 0.95
    assert result["claimed_best"] == pytest.approx(result["best_first"], abs=0.08)
    assert result["called"] > 0.15
    assert result["called_right"] > 0.9


@pytest.mark.parametrize(
    "world",
    [
        World("position", first_position=1),
        World("shared error", orders_share_error=True),
        World("two providers", providers=2, ventures=2),
        World("small panels", providers=8, ventures=8, panel_size=2),
    ],
    ids=lambda world: world.name,
)
def test_intervals_hold_in_harder_worlds(world):
    result = measure(world, trials=100)
    assert result["adjusted"]["covered"] > 0.84
    assert result["compared"]["covered"] > 0.84
