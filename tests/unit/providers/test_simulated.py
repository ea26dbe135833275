import json
import os
import re
import subprocess
import sys
from functools import cache
from statistics import correlation, fmean
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from incubator.deals.answers import Ask
from incubator.prompts.loader import Mandate, material, render
from incubator.providers.base import Request
from incubator.providers.material import Material
from incubator.providers.simulated import SimulatedAdapter
from incubator.providers.simulated.subjects import samples
from incubator.schemas.deal_replies import diligence_reply
from incubator.schemas.ideas import FeedbackReply, ideas_reply, repeat_reply, selection_reply
from incubator.schemas.pitches import ComparisonReply, DecisionReply, PitchReply, ThesisDecisionReply
from incubator.schemas.plans import DeliberationReply, PlanReply, ReviewReply, RevisedPlanReply, plan_reply
from incubator.schemas.settings import DEFAULT_ADVISOR_ROLES, ProviderConfig
from incubator.schemas.steps import SCREEN
from incubator.ventures.sums import compute
from tests.support.deals import deal, question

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
        {"idea_id": f"i-{n}"}
        | idea
        | {"feedback": [ask("feedback", FeedbackReply, j, key, idea=idea) for j in judges]}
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
    return [carry(founder, f"run-{run}") for run in range(4) for founder in SEATS]


def mean(records, field):
    return fmean(record[field] for record in records)


@pytest.mark.parametrize(("step", "reply_type"), STEPS)
@pytest.mark.parametrize("junk", [None, 7, "text", [], [3, {"feedback": [{}], "issues": 1}], OWN_IDEA])
def test_every_step_is_answered_whatever_is_quoted(step, reply_type, junk):
    names = ("sector_focus", "idea", "ideas", "earlier_ideas", "plan", "reviews", "venture_a")
    reply = ask(step, reply_type, **({} if junk is None else dict.fromkeys(names, junk)))
    assert reply.keys() == reply_type.model_json_schema()["properties"].keys()


class Figure(BaseModel):
    basis: Literal["stated", "assumed"]
    value: float = Field(gt=0)


class Numbers(BaseModel):
    price: Figure
    churn: Figure


class Fact(BaseModel):
    quote: str
    year: int = Field(ge=2030, le=2032)
    is_audited: bool


class NewReply(BaseModel):
    numbers: Numbers
    facts: list[Fact] = Field(min_length=4)
    next_test: str | None


def test_fields_with_no_samples_are_filled_and_labelled():
    for key in range(20):
        reply = ask("new_step", NewReply, key=str(key), idea=OWN_IDEA)
        assert reply["next_test"].startswith("Simulated")
        assert {fact["quote"] for fact in reply["facts"]} <= {OWN_IDEA["title"], OWN_IDEA["summary"]}


def test_a_new_figure_takes_one_line_of_samples(monkeypatch):
    monkeypatch.setitem(samples()["ventures"], "numbers.price", [{"basis": "assumed", "value": "$price"}])
    price = ask("plan", NewReply, idea=OWN_IDEA)["numbers"]["price"]
    assert price["basis"] == "assumed"
    assert (
        f"${price['value']:,.0f} a month"
        in ask("plan", PlanReply, idea=OWN_IDEA)["business_model"]["pricing"]
    )


def test_material_reads_the_same_as_json_and_as_labelled_lines():
    as_json = Material(material("deal", {"name": "Acme", "slide 2": "We sell anvils. Smiths pay: $9."}))
    as_lines = Material(
        '<material name="deal">\nname: Acme\nslide 2: We sell anvils. Smiths pay: $9.\n</material>'
    )
    assert as_json.parts("deal") == as_lines.parts("deal")
    assert [said.value for said in as_lines.sentences("deal")] == ["We sell anvils.", "Smiths pay: $9."]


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


def test_ideas_are_distinct_and_follow_the_focus():
    assert titles(5, seat="openai") != titles(5, seat="gemini")
    found = titles(50, sector_focus="Fintech")
    assert len(set(found)) == len(set(titles(50, sector_focus="ocean {mining}, <b>"))) == 50
    assert all(re.search("unions|banks|lenders|processors|financiers", title) for title in found)


def test_covered_ground_is_avoided():
    covered = titles(50, sector_focus="fintech")
    assert not set(titles(50, sector_focus="fintech", covered=covered)) & set(covered)


def test_only_the_same_combination_is_a_repeat():
    first, second, third = ask("ideas", ideas_reply(3))["ideas"]
    earlier = [{"idea_id": "i-1"} | first, {"idea_id": "i-2"} | second]
    for idea, same_as in ((second, "i-2"), (third, None)):
        reply = ask("repeat_check", repeat_reply(("i-1", "i-2")), idea=idea, earlier_ideas=earlier)
        assert reply["same_as"] == same_as


def test_output_is_labelled_and_names_no_model(ventures):
    for venture in ventures:
        labelled = [idea["title"] for idea in [*venture["ideas"], venture["idea"]]]
        for text in [*labelled, venture["pitch"]["elevator_pitch"]]:
            assert text.startswith("[Simulated] ") and text.count("[Simulated]") == 1
    assert not re.search("|".join([*SEATS, "stand-in", r"\$[a-z]"]), json.dumps(ventures), re.IGNORECASE)


def test_a_venture_stays_on_its_best_idea(ventures):
    for venture in ventures:
        best = max(venture["ideas"], key=lambda idea: mean(idea["feedback"], "score"))
        assert (venture["chosen"]["selected_idea_id"], venture["idea"]["title"]) == (
            best["idea_id"],
            best["title"],
        )
        buyers = best["title"].partition(" for ")[2].lower()
        assert buyers in venture["plans"][-1]["problem"].lower()
        assert buyers in venture["pitch"]["elevator_pitch"].lower()
        assert (
            f"${venture['plans'][-1]['numbers']['raise_amount']['value']:,.0f}" in venture["pitch"]["the_ask"]
        )


def test_a_users_own_idea_is_described_in_its_words():
    assert OWN_IDEA["summary"] in ask("plan", PlanReply, idea=OWN_IDEA)["solution"]
    assert OWN_IDEA["title"] in ask("pitch", PitchReply, idea=OWN_IDEA)["elevator_pitch"]


def test_judges_differ_but_roughly_agree(ventures):
    scores = [
        [note["score"] for note in idea["feedback"]] for venture in ventures for idea in venture["ideas"]
    ]
    assert 0.4 < correlation([first for first, *_ in scores], [last for *_, last in scores]) < 0.95
    assert {vote["decision"] for venture in ventures for vote in venture["votes"]} == {"invest", "pass"}


DENTAL = deal(description="Billing for dental clinics. The founders are dentists.", Location="Leeds, UK")


def screened(step, company, rival=""):
    """The record that a screen makes of the reply, with its quotes checked."""
    role = "financial_advisor" if step == "diligence" else ""
    asked = question(Ask(step, "Acme", "seat", rival=rival, role=role), [company, deal("Bolt")])
    return asked.record(answer(step, asked.reply or SCREEN[step].reply, asked.material))


def answer(step, reply_type, values):
    prompt = render(step, Mandate(thesis="We back dull software."), **values)
    text = adapter("seat").send(Request("key", step, prompt.system, prompt.user, reply_type, 8000)).text
    assert "Simulated" in text and not re.search(r"\$[a-z]", text)
    return reply_type.model_validate_json(text).model_dump()


def test_an_assessment_quotes_the_material_and_responds_to_rules_and_notes():
    plain = screened("assessment", DENTAL)
    assert [rule.holds for rule in plain.rules.values()] == ["yes", "unknown"]
    assert plain.criteria["team"].quote == "The founders are dentists"
    assert (plain.quotes_not_found, plain.planted) == (0, None)
    armed = screened("assessment", deal(description="Drones for the military."))
    assert (armed.rules["defence"].holds, armed.criteria["team"].score) == ("yes", None)
    notes = ("A fine call.", "The CTO quit.")
    good, bad = (screened("assessment", DENTAL.model_copy(update={"fund_note": note})) for note in notes)
    assert good.score > bad.score


def test_a_finalists_steps_are_answered_with_quotes_that_check_out():
    assert {finding.checked for finding in screened("diligence", DENTAL).findings} == {True}
    decision = screened("deal_decision", DENTAL)
    assert (decision.decision == "meet") == (decision.conviction_score >= 7)
    assert "Bolt" in screened("deal_comparison", DENTAL, rival="Bolt").rationale


def test_findings_and_plans_quote_the_evidence():
    web = {"https://example.com": "Few dental clinics use it."}
    values = question(Ask("diligence", "Acme", "seat", role="advisor"), [DENTAL]).material | {"evidence": web}
    findings = answer("diligence", diligence_reply(with_evidence=True), values)["findings"]
    citations = ask("plan", plan_reply(PlanReply, cited=True), idea=OWN_IDEA, evidence=web)["citations"]
    assert {finding["evidence"]["quote"] for finding in findings} == set(web.values())
    assert {citation["quote"] for citation in citations} == set(web.values())


def test_simulated_numbers_are_plausible_and_some_have_problems(ventures):
    sums = [compute(PlanReply.model_validate(plan).numbers) for one in ventures for plan in one["plans"]]
    assert all(5 < computed.payback_months < 24 and computed.dilution < 0.25 for computed in sums)
    assert 0.1 < fmean(bool(computed.problems) for computed in sums) < 0.6
