"""The stopping rule, deliberation, and casts other than the default."""

from collections import Counter

import pytest

from incubator.run.rounds import is_ready
from incubator.schemas.plans import Deliberation, Review
from incubator.schemas.run import Round
from tests.support.loopback import NAMES
from tests.support.process import one, pairs, round_of
from tests.support.studio import SMALL, manifest, records

ALONE = {"founders": ["anthropic"]}


def heard(number, scores, ready, brief):
    reviews = [
        Review.model_construct(readiness_score=score, ready_for_pitch=is_so)
        for score, is_so in zip(scores, ready, strict=True)
    ]
    merged = None if brief is None else Deliberation.model_construct(overall_readiness=brief, avg_score=10)
    return Round.model_construct(number=number, reviews=reviews, deliberation=merged)


@pytest.mark.parametrize(
    ("number", "scores", "ready", "brief", "stops"),
    [
        (1, [10, 10], [True, True], None, False),
        (2, [7, 8], [True, True], None, True),
        (2, [7.1, 7.3, 8.1], [True] * 3, None, True),
        (2, [7, 7.98], [True, True], None, False),
        (2, [10, 10], [True, False], None, False),
        (2, [8, 8], [False, False], True, True),
        (2, [8, 8], [True, True], False, False),
        (2, [7, 7], [True, True], True, False),
        (2, [], [], None, False),
    ],
)
def test_the_stopping_rule(number, scores, ready, brief, stops):
    assert is_ready(heard(number, scores, ready, brief)) is stops


def plans_of(folder, name):
    return len(list(folder.glob(f"stage2_{name}_plan_v*.jsonl")))


def test_each_venture_stops_by_its_own_reviews(studio):
    marks = {"openai": (7.5, True), "anthropic": (7.4, True), "deepseek": (10, False), "gemini": (10, True)}

    def script(call):
        if call.step == "plan":
            return {"problem": call.provider}
        if call.step == "review":
            score, ready = marks[one(call, "plan")["problem"]]
            late = one(call, "plan")["problem"] == "gemini" and round_of(call) == 2
            return {"readiness_score": score, "ready_for_pitch": ready and not late}
        return None

    studio.configure(ideas_per_provider=1, max_iterations=4, panel_size=2)
    studio.server.script = script
    folder = studio.run()
    assert [plans_of(folder, name) for name in NAMES] == [2, 4, 4, 3]
    assert [plan["version"] for plan in records(folder, "stage2_final_plans.jsonl")] == [1, 3, 3, 2]
    assert len(studio.calls("review")) == 2 * (2 + 4 + 4 + 3)


def test_deliberation_replaces_the_reviews_and_decides_readiness(studio):
    scores = {"openai": 7, "deepseek": 8, "gemini": 9}

    def script(call):
        if call.step == "review":
            return {"readiness_score": scores[call.provider], "ready_for_pitch": round_of(call) < 3}
        if call.step == "deliberation":
            return {"overall_readiness": call.provider == "openai", "avg_score": 1}
        return None

    studio.configure(roles=ALONE, ideas_per_provider=1, max_iterations=5)
    studio.server.script = script
    folder = studio.run(deliberation_enabled=True)
    briefs = [records(folder, f"stage2_anthropic_deliberation_round{n}.jsonl")[0] for n in (1, 2, 3)]
    assert pairs(briefs, "lead_advisor", "avg_score") == [("deepseek", 8), ("gemini", 8), ("openai", 8)]
    assert {"idea_id", "consensus_issues", "priority_actions", "overall_readiness"} <= briefs[0].keys()
    assert set(briefs[0]["disagreements"][0]) == {"topic", "positions"}
    assert plans_of(folder, "anthropic") == 3
    assert [len(one(call, "reviews")) for call in studio.calls("deliberation")] == [3, 3, 3]
    for brief, revision in zip(briefs[:2], studio.calls("plan")[1:], strict=True):
        assert one(revision, "brief")["priority_actions"] == brief["priority_actions"]
        assert not [c for c in studio.calls("review") if c.answer["issues"][0] in revision.user]


def test_one_founder_with_one_idea_and_judges_of_its_own(studio):
    studio.configure(advisor_roles=["Regulatory counsel", "Market Strategist"], head_to_head=True)
    roles = ALONE | {"advisors": ["gemini", "anthropic", "openai"], "investors": ["deepseek"]}
    folder = studio.run(roles_config=roles, ideas_per_provider=1, max_iterations=2)
    assert Counter((call.step, call.provider) for call in studio.calls()) == {
        **{(step, "anthropic"): count for step, count in {"ideas": 1, "plan": 2, "pitch": 1}.items()},
        **{(s, name): n for s, n in {"feedback": 1, "review": 2}.items() for name in ("gemini", "openai")},
        ("decision", "deepseek"): 1,
    }
    [idea], [selection] = records(folder, "stage1_ideas.jsonl"), records(folder, "stage1_selections.jsonl")
    assert (selection["selected_idea_id"], selection["refined_idea"]) == (idea["idea_id"], idea)
    assert pairs(records(folder, "stage2_all_reviews.jsonl"), "reviewer_provider", "advisor_role") == [
        ("gemini", "Regulatory counsel"),
        ("openai", "market_strategist"),
        ("gemini", "market_strategist"),
        ("openai", "Regulatory counsel"),
    ]
    assert manifest(folder)["status"] == "complete"


def test_two_providers_judge_each_other_and_have_nobody_to_compare_them(studio):
    studio.configure(["left", "right"], **SMALL, head_to_head=True, deliberation=True)
    folder = studio.run()
    assert manifest(folder)["status"] == "complete"
    assert pairs(records(folder, "stage3_decisions.jsonl"), "investor_provider") == [("right",), ("left",)]
    assert records(folder, "stage3_comparisons.jsonl") == []


@pytest.mark.parametrize(("panel_size", "judges"), [(None, 5), (2, 2)])
def test_six_providers(studio, panel_size, judges):
    names = [f"seat{n}" for n in range(6)]
    studio.configure(names, ideas_per_provider=1, max_iterations=1, panel_size=panel_size)
    folder = studio.run()
    founders = {venture["idea_id"]: venture["founder"] for venture in manifest(folder)["ventures"]}
    assert sorted(founders.values()) == names
    for name, judge in {
        "stage1_feedback.jsonl": "reviewer_provider",
        "stage2_all_reviews.jsonl": "reviewer_provider",
        "stage3_decisions.jsonl": "investor_provider",
    }.items():
        opinions = pairs(records(folder, name), "idea_id", judge)
        assert Counter(idea for idea, _ in opinions) == dict.fromkeys(founders, judges)
        assert Counter(by for _, by in opinions) == dict.fromkeys(names, judges)
        assert all(founders[idea] != by for idea, by in opinions)


def test_a_review_that_failed_does_not_count_as_ready(studio):
    studio.configure(NAMES[:3], roles={"founders": ["openai"]}, ideas_per_provider=1, max_iterations=3)
    ready = {"readiness_score": 9, "ready_for_pitch": True}
    studio.server.script = lambda call: ready if call.step == "review" else None
    studio.server.fault = lambda call: (
        "refusal" if (call.step, call.provider) == ("review", "deepseek") else None
    )

    [plan] = records(studio.run(), "stage2_final_plans.jsonl")

    assert plan["version"] == 2
