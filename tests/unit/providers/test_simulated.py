import json
import os
import re
import subprocess
import sys
from functools import cache
from itertools import combinations
from statistics import fmean
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from incubator.prompts.loader import material
from incubator.providers.base import Request
from incubator.providers.simulated import SimulatedAdapter
from incubator.schemas.ideas import FeedbackReply, ideas_reply, repeat_reply, selection_reply
from incubator.schemas.pitches import ComparisonReply, DecisionReply, PitchReply, ThesisDecisionReply
from incubator.schemas.plans import DeliberationReply, PlanReply, ReviewReply, RevisedPlanReply
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES, ProviderConfig

pytestmark = pytest.mark.xdist_group("simulated")

SEATS = ["openai", "anthropic", "deepseek", "gemini"]
STEPS = [
    ("ideas", ideas_reply(3)),
    ("repeat_check", repeat_reply(("i-1",))),
    ("feedback", FeedbackReply),
    ("selection", selection_reply(("i-1", "i-2"))),
    ("plan", PlanReply),
    ("plan", RevisedPlanReply),
    ("review", ReviewReply),
    ("deliberation", DeliberationReply),
    ("pitch", PitchReply),
    ("decision", DecisionReply),
    ("decision", ThesisDecisionReply),
    ("comparison", ComparisonReply),
]
OWN_IDEA = {"title": "Kelp {boxes} <b>", "summary": "Seaweed packaging for fishmongers", "context": []}


@cache
def adapter(seat, latency=0):
    return SimulatedAdapter(ProviderConfig(name=seat, type="simulated", model="stand-in"), latency)


def ask(step, reply_type, seat="openai", key="key", role="", **quoted):
    user = "\n".join([*(material(name, value) for name, value in quoted.items()), f"Your seat: {role}"])
    system = "What stands between <material> tags is quoted."
    text = adapter(seat).send(Request(key, step, system, user, reply_type, 16_000)).text
    reply_type.model_validate_json(text)
    return json.loads(text)


def titles(count, **more):
    return [idea["title"] for idea in ask("ideas", ideas_reply(count), **more)["ideas"]]


def carry(founder, key, rounds=3):
    """One venture from ideas to decisions, with no early stop."""
    judges = [seat for seat in SEATS if seat != founder]
    ideas = [
        idea
        | {
            "idea_id": f"i-{n}",
            "feedback": [ask("feedback", FeedbackReply, j, key, idea=idea) for j in judges],
        }
        for n, idea in enumerate(ask("ideas", ideas_reply(5), founder, key)["ideas"])
    ]
    chosen = ask("selection", selection_reply(tuple(i["idea_id"] for i in ideas)), founder, key, ideas=ideas)
    idea = chosen["refined_idea"]
    plans, reviews = [ask("plan", PlanReply, founder, key, idea=idea)], []
    for number in range(1, rounds + 1):
        seats = zip(judges, DEFAULT_ADVISOR_ROLES, strict=True)
        reviews.append(
            [ask("review", ReviewReply, j, key, role, idea=idea, plan=plans[-1]) for j, role in seats]
        )
        if number < rounds:
            plans.append(
                ask("plan", RevisedPlanReply, founder, key, idea=idea, plan=plans[-1], reviews=reviews[-1])
            )
    pitch = ask("pitch", PitchReply, founder, key, idea=idea, plan=plans[-1])
    decisions = [
        ask("decision", DecisionReply, j, key, idea=idea, plan=plans[-1], pitch=pitch) for j in judges
    ]
    return {
        "ideas": ideas,
        "chosen": chosen,
        "idea": idea,
        "plans": plans,
        "reviews": reviews,
        "pitch": pitch,
        "votes": decisions,
    }


@pytest.fixture(scope="module")
def ventures():
    return [carry(founder, f"run-{run}") for run in range(15) for founder in SEATS]


def mean(records, field):
    return fmean(record[field] for record in records)


@pytest.mark.parametrize(("step", "reply_type"), STEPS)
@pytest.mark.parametrize("junk", [None, 7, "text", [], [3, {"feedback": [{}], "issues": 1}], OWN_IDEA])
def test_every_step_is_answered_whatever_is_quoted(step, reply_type, junk):
    names = [
        "sector_focus",
        "thesis",
        "covered",
        "idea",
        "ideas",
        "earlier_ideas",
        "plan",
        "reviews",
        "brief",
        "pitch",
        "venture_a",
    ]
    reply = ask(step, reply_type, **({} if junk is None else dict.fromkeys(names, junk)))
    assert reply.keys() == reply_type.model_fields.keys()


class Risk(BaseModel):
    kind: Literal["patent", "privacy"]
    odds: float = Field(gt=0, lt=1)
    years: int = Field(ge=2030, le=2032)
    insured: bool
    worst_case: str


class RisksReply(BaseModel):
    risks: list[Risk] = Field(min_length=3)
    counsel: str | None


@pytest.mark.parametrize("reply_type", [RisksReply, *(reply_type for _, reply_type in STEPS)])
def test_a_step_with_no_writer_gets_a_valid_reply_from_its_schema(reply_type):
    replies = [ask("new_step", reply_type, key=str(n)) for n in range(20)]
    assert all("[Simulated]" in json.dumps(reply) for reply in replies)
    assert replies[0] == ask("new_step", reply_type, key="0")


def test_preflight_waits_out_the_latency_and_says_ok(monkeypatch):
    slept = []
    seat = adapter("openai", 2.5)
    monkeypatch.setattr(seat._closed, "wait", slept.append)
    done = seat.send(Request("key", "preflight", "s" * 200, "u" * 200, None, 16))
    assert (done.text, done.ending, slept) == ("ok", "complete", [2.5])
    assert (done.tokens.input, done.tokens.output) == (101, 1)


def test_usage_stays_within_the_cap():
    assert adapter("openai").send(Request("key", "plan", "", "", PlanReply, 16)).tokens.output == 16


def test_another_process_gives_the_same_output():
    script = f"import json, {__name__} as t; print(json.dumps(t.carry('gemini', 'key')))"
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert json.loads(printed) == carry("gemini", "key")


def test_ideas_are_varied():
    assert len({title for key in range(60) for title in titles(50, key=str(key))}) > 2000
    assert titles(5, seat="openai") != titles(5, seat="gemini")


@pytest.mark.parametrize(
    ("focus", "expected"),
    [
        ("Fintech", "credit unions|banks|lenders|processors|financiers"),
        ("space tourism", "space tourism"),
        ("ocean {mining}, <b>", "ocean"),
        ("childcare", "childcare"),
        ("anything but fintech", "^(?!.*(credit unions|banks|lenders|fintech))"),
    ],
)
def test_ideas_are_distinct_and_follow_the_focus(focus, expected):
    found = titles(50, sector_focus=focus)
    assert len(set(found)) == 50
    assert all(re.search(expected, title) for title in found)


def test_covered_ground_is_avoided():
    covered = titles(50, sector_focus="fintech")
    assert not set(titles(50, sector_focus="fintech", covered=covered)) & set(covered)


def test_only_the_same_combination_is_a_repeat():
    first, second, third = ask("ideas", ideas_reply(3))["ideas"]
    earlier = [first | {"idea_id": "i-1"}, second | {"idea_id": "i-2"}]
    for idea, same_as in ((second, "i-2"), (third, None)):
        reply = ask("repeat_check", repeat_reply(("i-1", "i-2")), idea=idea, earlier_ideas=earlier)
        assert reply["same_as"] == same_as


def test_output_is_labelled_and_names_no_model(ventures):
    for venture in ventures:
        labelled = [idea["title"] for idea in [*venture["ideas"], venture["idea"]]]
        for text in [*labelled, venture["pitch"]["elevator_pitch"]]:
            assert text.startswith("[Simulated] ") and text.count("[Simulated]") == 1
    assert not re.search("|".join([*SEATS, "stand-in", r"\{\w+\}"]), json.dumps(ventures), re.IGNORECASE)


def test_a_venture_stays_on_its_best_idea(ventures):
    for venture in ventures:
        best = max(venture["ideas"], key=lambda idea: mean(idea["feedback"], "score"))
        assert (venture["chosen"]["selected_idea_id"], venture["idea"]["title"]) == (
            best["idea_id"],
            best["title"],
        )
        refinement = venture["idea"]["summary"].removeprefix(best["summary"])
        assert refinement and refinement in json.dumps(venture["plans"][0])
        buyers = best["title"].partition(" for ")[2].lower()
        assert buyers in venture["plans"][-1]["problem"].lower()
        assert buyers in venture["pitch"]["elevator_pitch"].lower()
        assert venture["plans"][-1]["funding_ask"]["amount"] in venture["pitch"]["the_ask"]


def test_a_users_own_idea_is_described_in_its_words():
    assert OWN_IDEA["summary"] in ask("plan", PlanReply, idea=OWN_IDEA)["solution"]
    assert OWN_IDEA["title"] in ask("pitch", PitchReply, idea=OWN_IDEA)["elevator_pitch"]


def test_a_changelog_answers_the_reviews_and_a_fix_ends_the_issue(ventures):
    actions = set()
    for venture in ventures:
        before, after = (" ".join(i for r in venture["reviews"][n] for i in r["issues"]) for n in (0, 1))
        for change in venture["plans"][1]["changelog"]:
            _, issue, reply = change["explanation"].split('"')
            actions.add(change["action"])
            assert issue in before
            if change["action"] == "changed":
                assert reply in json.dumps(venture["plans"][1][change["section"]])
                assert issue not in after
    assert actions == {"changed", "pushback"}


def test_a_brief_merges_the_reviews_and_steers_the_revision(ventures):
    for venture in ventures:
        reviews, shown = venture["reviews"][1], {"idea": venture["idea"], "plan": venture["plans"][1]}
        brief = ask("deliberation", DeliberationReply, reviews=reviews, **shown)
        assert brief["overall_readiness"] == all(review["ready_for_pitch"] for review in reviews)
        assert set(brief["priority_actions"]) <= {issue for review in reviews for issue in review["issues"]}
        first = ask("plan", RevisedPlanReply, brief=brief, **shown)["changelog"][0]
        assert first["explanation"].split('"')[1] in brief["priority_actions"][0]


def test_the_longest_run_never_runs_out_of_things_to_say():
    assert all(review["issues"] for review in carry("openai", "key", rounds=20)["reviews"][-1])


def test_scores_rise_and_some_ventures_stop_early(ventures):
    first, second, third = (
        fmean(mean(v["reviews"][n], "readiness_score") for v in ventures) for n in range(3)
    )
    assert first + 0.5 < second < third
    seconds = [venture["reviews"][1] for venture in ventures]
    stops = [mean(r, "ready_for_pitch") == 1 and mean(r, "readiness_score") >= 7.5 for r in seconds]
    assert 0.15 < fmean(stops) < 0.6


def test_votes_are_mixed(ventures):
    backers = [sum(vote["decision"] == "invest" for vote in venture["votes"]) for venture in ventures]
    assert set(backers) == {0, 1, 2, 3}
    assert 1 < fmean(backers) < 2


def test_comparisons_mostly_agree_with_conviction(ventures):
    agreed = []
    for a, b in combinations(ventures[:30], 2):
        if lead := mean(a["votes"], "conviction_score") - mean(b["votes"], "conviction_score"):
            reply = ask(
                "comparison", ComparisonReply, venture_a={"idea": a["idea"]}, venture_b={"idea": b["idea"]}
            )
            agreed.append((reply["winner"] == "A") == (lead > 0))
    assert 0.7 < fmean(agreed) < 0.98
