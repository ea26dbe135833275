from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from benchmarks.funnel import World
from incubator.deals.answers import Answers, ask_of
from incubator.deals.forecast import calls_to_come
from incubator.deals.funnel import Funnel
from incubator.judging.rank import scores_with_sd
from incubator.schemas.pitches import Comparison
from tests.support.deals import CRITERIA, assessment, deal, marks

WORLD = World(seed=1, deals=150)


@pytest.fixture(scope="module")
def monday():
    return WORLD.screen(WORLD.funnel(), Answers())


def shuffled(items):
    return Random(0).sample(list(items), len(items))


def small(count, judges="abcd", places=2, **rest):
    return Funnel(
        [deal(f"d{n}") for n in range(count)], CRITERIA, places, judges, judges, ["x", "y", "z"], **rest
    )


def test_it_finds_most_of_the_best_for_half_the_calls_of_a_full_panel():
    world = World(seed=0)
    answers = world.screen(world.funnel(), Answers())
    assert world.found(world.funnel(), answers) >= 0.6
    assert len(answers.asked) <= 1100


def test_the_order_of_rows_and_of_judges_changes_no_call(monday):
    funnel = WORLD.funnel()
    other = replace(funnel, deals=shuffled(funnel.deals), advisors=funnel.advisors[::-1])
    assert WORLD.screen(other, Answers()).asked == monday.asked


def test_an_unchanged_list_asks_for_nothing(monday):
    funnel = replace(WORLD.funnel(), deals=shuffled(WORLD.funnel().deals))
    tuesday = WORLD.screen(funnel, Answers(shuffled(monday.all)))
    assert not tuesday.asked
    assert funnel.diligence(tuesday) == WORLD.funnel().diligence(monday)
    assert list(calls_to_come(funnel, tuesday).values()) == [(0, 0), (0, 0), (40, 40), (40, 40), (0, 0)]


def test_new_and_changed_deals_cost_a_fraction_and_the_forecast_covers_both_days(monday):
    changed = {f"deal-{n}" for n in range(5)}
    kept = Answers([one for one in monday.all if not changed & {ask_of(one).deal_id, ask_of(one).rival}])
    funnel = replace(WORLD, deals=165).funnel()
    assert len(funnel.first_looks(kept)) == 20
    tuesday = WORLD.screen(funnel, kept)
    assert len(tuesday.asked) < len(monday.asked) / 4
    for forecast, day in (
        (calls_to_come(WORLD.funnel(), Answers()), monday),
        (calls_to_come(funnel, kept), tuesday),
    ):
        made = Counter(ask.step for ask in day.asked)
        assert all(forecast[step][0] <= count <= forecast[step][1] for step, count in made.items())


def test_every_pair_is_asked_in_both_orders_and_a_lost_order_is_made_up(monday):
    pairs = {ask for ask in monday.asked if ask.rival}
    assert pairs
    assert pairs == {ask._replace(deal_id=ask.rival, rival=ask.deal_id) for ask in pairs}
    assert WORLD.funnel().pairs(Answers(monday.all[:-1])) == [ask_of(monday.all[-1])]


def test_a_pair_is_asked_only_across_the_cut():
    funnel, answers = WORLD.funnel(), Answers()
    while asks := funnel.more_looks(answers):
        answers = answers.plus(asks, map(WORLD.answer, asks))
    while asks := funnel.pairs(answers):
        figures = scores_with_sd(answers.scores(funnel.readable), answers.comparisons)
        last_in, first_out = (figures[deal][0] for deal in list(figures)[9:11])
        for ask in asks:
            lower, higher = sorted(figures[deal][0] for deal in (ask.deal_id, ask.rival))
            assert lower <= first_out <= last_in <= higher
        answers = answers.plus(asks, map(WORLD.answer, asks))
    assert answers.comparisons


def test_it_goes_wide_first_and_a_failed_look_passes_to_a_judge_still_seated():
    funnel = WORLD.funnel()
    first = funnel.more_looks(Answers())
    assert sorted(ask.deal_id for ask in first) == sorted(funnel.readable)
    assert min(Counter(ask.judge for ask in first).values()) > 25
    lost = [ask for ask in first if ask.judge == "judge-0"]
    answers = Answers().plus(
        first, [WORLD.answer(ask) for ask in first if ask not in lost], retired=["judge-1"]
    )
    again = funnel.more_looks(answers)
    assert [ask.deal_id for ask in again] == [ask.deal_id for ask in lost]
    assert {ask.judge for ask in again} == {"judge-2", "judge-3"}
    assert len(funnel.finalists(answers)) == 10


@pytest.mark.parametrize("failing", [0.3, 1])
def test_it_ends_however_many_calls_fail_and_asks_for_none_twice(failing):
    world, random, answers = World(seed=2, deals=40), Random(0), Answers()
    funnel = world.funnel()
    for step in (funnel.more_looks, funnel.pairs):
        while asks := step(answers):
            assert len({*asks} - answers.asked) == len(asks)
            answers = answers.plus(asks, [world.answer(ask) for ask in asks if random.random() >= failing])
    assert len(funnel.finalists(answers)) == (0 if failing == 1 else 10)


@pytest.mark.parametrize("judge_can_tell", [True, False])
def test_with_one_judge_a_wide_tie_is_decided_by_calls_and_not_for_ever(judge_can_tell):
    funnel = small(40, judges="a")
    answers = Answers([assessment(name, "a", 7) for name in funnel.readable])
    assert not funnel.more_looks(answers)
    while asks := funnel.pairs(answers):
        picks = [
            Comparison(
                idea_a=ask.deal_id,
                idea_b=ask.rival,
                investor_provider="a",
                rationale="-",
                winner="B" if judge_can_tell and int(ask.rival[1:]) > int(ask.deal_id[1:]) else "A",
            )
            for ask in asks
        ]
        answers = answers.plus(asks, picks)
    assert {ask.deal_id for ask in answers.asked} == set(funnel.readable)
    assert len(answers.asked) < 250
    assert ("d39" in funnel.finalists(answers)) or not judge_can_tell


def field(*extra):
    return Answers([*(assessment(f"d{n}", judge, 10 - 2 * n) for n in range(4) for judge in "abcd"), *extra])


def test_a_deal_far_from_the_cut_gets_another_look_only_to_confirm_a_rule_or_to_get_a_score():
    def looks(*of_the_last):
        return [ask.deal_id for ask in small(5).more_looks(field(*of_the_last))]

    against = [assessment("d4", judge, 1, defence="yes") for judge in "ab"]
    assert looks(assessment("d4", "a", 1)) == looks(*against) == []
    assert looks(against[0]) == looks(against[0], assessment("d4", "b", 1, defence="no")) == ["d4"]
    assert looks(assessment("d4", "a", None)) == ["d4"]


def test_a_pass_frees_its_place_and_a_meet_takes_nobodys():
    assert small(4).finalists(field()) == ["d0", "d1"]
    assert small(4, marks=marks(d0="pass", d3="meet")).finalists(field()) == ["d1", "d2", "d3"]


def test_without_places_there_are_no_pairs_and_no_diligence():
    funnel = small(4, places=0, marks=marks(d3="meet"))
    assert funnel.pairs(field()) == funnel.diligence(field()) == funnel.decisions(field()) == []


def test_a_panel_covers_the_roles_and_a_retired_judges_seat_passes_on():
    funnel = small(4, places=1, panel_size=3)
    asks = funnel.diligence(field())
    assert [ask.role for ask in asks] == ["x", "y", "z"]
    answers = field().plus(asks, [], retired=[asks[0].judge])
    assert [ask.judge for ask in funnel.diligence(answers)] == [*({*"abcd"} - {ask.judge for ask in asks})]


def test_a_memo_needs_more_than_a_name_and_a_failed_one_goes_to_the_next_writer():
    funnel = replace(small(4), deals=[deal("d0", description="Anvils."), deal("d1", Notes="Private.")])
    (first,) = funnel.memos(field())
    (second,) = funnel.memos(field().plus([first], []))
    assert first.deal_id == second.deal_id == "d0" and first.judge != second.judge
