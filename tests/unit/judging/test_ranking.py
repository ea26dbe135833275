from datetime import UTC, datetime
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.judging.rank import Opinion, best, rank, rank_run
from incubator.schemas.ideas import Feedback, Idea
from incubator.schemas.pitches import Comparison, Decision
from incubator.schemas.ranking import Ranking
from incubator.schemas.run import Manifest, RunRecord, VentureRecord
from incubator.schemas.settings import Roles, Settings

seeded = settings(derandomize=True, deadline=None, max_examples=100)
IDEAS, JUDGES = list("uvwxyz"), list("abcd")


def table(**rows):
    """Scores per idea from judges a, b, c and d in turn, with None for no opinion."""
    return [
        Opinion(idea, judge, score)
        for idea, scores in rows.items()
        for judge, score in zip(JUDGES, scores, strict=False)
        if score is not None
    ]


def ranked(opinions, comparisons=()):
    return rank([opinion.idea_id for opinion in opinions], opinions, comparisons)


def by_id(ranking):
    return {standing.idea_id: standing for standing in ranking.standings}


def answer(a, b, judge, winner):
    return Comparison(idea_a=a, idea_b=b, investor_provider=judge, winner=winner, rationale="Why.")


def beats(winner, loser, judge):
    return [answer(winner, loser, judge, "A"), answer(loser, winner, judge, "B")]


def width(standing):
    return standing.high - standing.low


ideas, judges = st.sampled_from(IDEAS), st.sampled_from(JUDGES)
any_opinions = st.lists(st.builds(Opinion, ideas, judges, st.integers(1, 10)), max_size=20)
any_comparisons = st.lists(st.builds(answer, ideas, ideas, judges, st.sampled_from("AB")), max_size=30)
LEVEL_PAIR = table(w=(8, 7, 8), x=(6, 6, 5), y=(6, 5, 6), z=(3, 4, 3))


def test_being_spared_the_harshest_judge_wins_nothing():
    # Judge a scores four points low and founded w, whose true quality is second to x's.
    opinions = table(w=(None, 7, 7, 7), x=(4, None, 8, 8), y=(2, 6, None, 6), z=(1, 5, 5, None))
    ranking = ranked(opinions)
    assert best(ranking, 4) == list("xwyz")
    assert by_id(ranking)["w"].mean == 7 > by_id(ranking)["x"].mean
    assert ranking.adjusted
    assert ranking.notes == []
    assert (ranking.leniency[-1].judge, ranking.leniency[-1].opinions) == ("a", 3)
    assert ranking.leniency[-1].points == pytest.approx(-3, abs=0.1)


@seeded
@given(st.lists(st.integers(4, 6), min_size=12, max_size=12), judges, st.sampled_from([-2, 2]))
def test_a_judge_cannot_move_the_order_by_scoring_everything_higher_or_lower(scores, moody, shift):
    cells = zip(permutations(JUDGES, 2), scores, strict=True)
    opinions = [Opinion(founder, judge, score) for (founder, judge), score in cells]
    shifted = [o._replace(score=o.score + shift * (o.judge == moody)) for o in opinions]
    for before, after in zip(ranked(opinions).standings, ranked(shifted).standings, strict=True):
        assert (after.idea_id, after.rank) == (before.idea_id, before.rank)
        assert after.score == pytest.approx(before.score + shift / 4, abs=1e-3)


@seeded
@given(any_opinions, any_comparisons, st.randoms(use_true_random=False))
def test_any_input_gives_a_coherent_ranking_whatever_its_order(opinions, comparisons, random):
    ranking = rank(IDEAS, opinions, comparisons)
    assert ranking == rank(*(random.sample(part, len(part)) for part in (IDEAS, opinions, comparisons)))
    assert Ranking.model_validate_json(ranking.model_dump_json()) == ranking
    assert sorted(by_id(ranking)) == IDEAS
    scored = ranking.standings[: len({opinion.idea_id for opinion in opinions})]
    assert all(standing.rank is None for standing in ranking.standings[len(scored) :])
    assert [s.score for s in scored] == sorted((s.score for s in scored), reverse=True)
    for standing in scored:
        assert 1 <= standing.low <= standing.score <= standing.high <= 10
        assert width(standing) > 0.1
        assert standing.rank == 1 + sum(other.rank < standing.rank for other in scored)
    if scored:
        assert sum(standing.chance_best for standing in scored) == pytest.approx(1)
        assert ranking.adjusted != any("too thin" in note for note in ranking.notes)


@seeded
@given(any_opinions, any_comparisons)
def test_names_do_not_affect_scores(opinions, comparisons):
    new = dict(zip(IDEAS + JUDGES, IDEAS[::-1] + JUDGES[::-1], strict=True))
    renamed = rank(
        IDEAS,
        [Opinion(new[idea], new[judge], score) for idea, judge, score in opinions],
        [answer(new[c.idea_a], new[c.idea_b], new[c.investor_provider], c.winner) for c in comparisons],
    )
    for standing in rank(IDEAS, opinions, comparisons).standings:
        twin = by_id(renamed)[new[standing.idea_id]]
        assert (twin.rank, twin.score) == pytest.approx((standing.rank, standing.score), abs=1e-3)


@pytest.mark.parametrize("score", [1, 7, 10])
def test_identical_scores_tie_and_keep_an_interval(score):
    standings = ranked(table(**dict.fromkeys("wxyz", (score,) * 3))).standings
    assert {(s.rank, s.score, s.chance_best) for s in standings} == {(1, score, 0.25)}
    assert [s.too_close_to_next for s in standings] == [True, True, True, False]
    assert all(width(standing) > 0.2 for standing in standings)


def test_ties_are_listed_by_lot():
    firsts = []
    for run in range(200):
        ids = [f"{run}-{number}" for number in range(4)]
        firsts.append(ids.index(best(rank(ids, [Opinion(idea, "a", 5) for idea in ids]), 1)[0]))
    assert all(30 < firsts.count(position) < 70 for position in range(4))


def test_a_tie_shares_a_rank_and_only_clear_leads_are_called():
    standings = ranked(LEVEL_PAIR).standings
    assert [standing.rank for standing in standings] == [1, 2, 2, 4]
    assert [standing.too_close_to_next for standing in standings] == [False, True, False, False]


def test_an_unscored_idea_is_unranked_and_never_a_finalist():
    ranking = rank(["new", "x", "y"], table(x=(2, 1), y=(8, 9), other=(5, 5, 5)), beats("new", "x", "a"))
    assert best(ranking, 3) == ["y", "x"]
    unscored = ranking.standings[-1]
    assert (unscored.idea_id, unscored.rank, unscored.score, unscored.wins) == ("new", None, None, 2)
    assert {judge.judge for judge in ranking.leniency} == {"a", "b"}
    assert "1 entry was not scored" in ranking.notes[-1]
    assert rank([], []) == Ranking()


@pytest.mark.parametrize(
    ("opinions", "reason"),
    [
        (table(x=(6, 9)), "only one entry"),
        (table(x=(8,), y=(5,)), "one judge gave every score"),
        (table(x=(None, 8), y=(5, None)), "each entry was scored by one judge"),
        (table(x=(8, 7), y=(None, None, 5, 6)), "2 groups with no entry in common"),
    ],
)
def test_a_thin_panel_is_named_and_its_order_follows_the_scores(opinions, reason):
    ranking = ranked(opinions)
    assert (ranking.adjusted, ranking.leniency, best(ranking, 1)) == (False, [], ["x"])
    assert reason in ranking.notes[0]


def test_a_lone_venture_scores_its_mean():
    (standing,) = ranked(table(x=(6, 9))).standings
    assert (standing.rank, standing.score, standing.chance_best) == (1, 7.5, 1)


def test_a_lead_that_could_be_leniency_is_not_called():
    shared = ranked(table(x=(8, 8), y=(6, 6))).standings[0]
    apart = ranked(table(x=(8, 8), y=(None, None, 6, 6))).standings[0]
    assert (shared.too_close_to_next, apart.too_close_to_next) == (False, True)
    assert width(apart) > width(shared)


def test_a_missing_opinion_widens_the_interval():
    ranking = ranked([*LEVEL_PAIR, Opinion("v", "a", 6)])
    assert width(by_id(ranking)["v"]) > 1.3 * width(by_id(ranking)["x"])
    assert ranking.notes == ["1 entry was scored by one judge only."]


def test_repeating_itself_gives_a_judge_no_more_weight():
    assert ranked(LEVEL_PAIR + LEVEL_PAIR[:1] * 5) == ranked(LEVEL_PAIR)


@pytest.mark.parametrize("score", [0, 11, float("nan"), float("inf")])
def test_a_score_off_the_scale_is_refused(score):
    with pytest.raises(ValueError, match="from 1 to 10"):
        ranked(table(x=(5, score)))


@pytest.mark.parametrize(("winner", "loser"), ["xy", "yx"])
def test_comparisons_settle_a_tie(winner, loser):
    standings = by_id(ranked(LEVEL_PAIR, beats(winner, loser, "d")))
    assert (standings[winner].rank, standings[winner].wins) == (2, 2)
    assert (standings[loser].rank, standings[loser].losses) == (3, 2)


def test_comparisons_overturn_a_narrow_lead_but_one_does_not_overturn_a_wide_one():
    opinions = table(w=(9, 8, 9), x=(6, 7, 5), y=(6, 5, 6), z=(3, 4, 3))
    assert best(ranked(opinions), 4) == list("wxyz")
    assert best(ranked(opinions, beats("y", "x", "a") + beats("y", "x", "b")), 4) == list("wyxz")
    assert best(ranked(opinions, beats("z", "w", "c")), 4) == list("wxyz")


def test_a_judge_who_always_picks_the_first_favours_nobody():
    ranking = ranked(LEVEL_PAIR, [answer(a, b, "a", "A") for a, b in permutations("wxyz", 2)])
    assert [standing.rank for standing in ranking.standings] == [1, 2, 2, 4]
    assert "6 of 6" in ranking.notes[0]


def test_a_lone_answer_counts_for_less_when_it_follows_the_judges_habit():
    habit = [answer(a, b, "d", "A") for a, b in ("wz", "zw", "wx", "xw", "wy", "yw")]

    def lead(lone):
        standings = by_id(ranked(LEVEL_PAIR, [*habit, lone]))
        return standings["x"].score - standings["y"].score

    assert 0 < lead(answer("x", "y", "d", "A")) < lead(answer("y", "x", "d", "B")) / 2


def test_comparisons_that_all_contradict_the_scores_are_discounted():
    order = "wxyz"
    opinions = table(w=(10,) * 4, x=(7,) * 4, y=(4,) * 4, z=(1,) * 4)
    upsets = [c for a, b in combinations(order, 2) for judge in JUDGES for c in beats(b, a, judge)]
    assert best(ranked(opinions, upsets), 4) == list(order)


def test_a_large_screen_recovers_quality_and_leniency():
    opinions = [
        Opinion(f"idea{n}", f"judge{judge}", 2 + n % 6 + judge % 3)
        for n in range(3000)
        for judge in (n // 6 % 30, (n // 6 + 1 + n // 180) % 30)
    ]
    ranking = ranked(opinions)
    assert {int(idea.removeprefix("idea")) % 6 for idea in best(ranking, 500)} == {5}
    for judge in ranking.leniency:
        assert judge.points == pytest.approx(int(judge.judge.removeprefix("judge")) % 3 - 1, abs=0.05)


def test_a_run_is_ranked_from_its_decisions_comparisons_and_feedback(tmp_path):
    idea = {name: Idea(idea_id=name, proposer_provider="d", title="T", summary="S") for name in "vwxyz"}
    reasons = {"decision": "pass", "rationale": "R", "would_change_mind": "W"}
    remarks = {"top_strength": "S", "top_weakness": "W", "suggestion": "S"}
    decisions = [
        Decision(idea_id=name, investor_provider=judge, conviction_score=score, **reasons)
        for name, judge, score in LEVEL_PAIR
    ]
    ventures = [
        VentureRecord(
            name=name, founder="d", idea=idea[name], decisions=[d for d in decisions if d.idea_id == name]
        )
        for name in idea
    ]
    record = RunRecord(
        folder=tmp_path,
        manifest=Manifest(
            run_id="1",
            simulated=True,
            started_at=datetime.now(UTC),
            settings=Settings(providers=[], roles=Roles(founders=[], advisors=[], investors=[])),
        ),
        ideas=list(idea.values()),
        feedback=[
            Feedback(idea_id=name, reviewer_provider=judge, score=score, **remarks)
            for name, judge, score in table(v=(9, 8), w=(3, 4))
        ],
        ventures=[*ventures, VentureRecord(name="no-idea", founder="c")],
        comparisons=beats("y", "x", "a"),
    )
    rankings = rank_run(record)
    assert [standing.idea_id for standing in rankings.portfolio.standings] == list("wyxzv")
    assert (best(rankings.screen, 5), len(rankings.screen.standings)) == (["v", "w"], 5)
