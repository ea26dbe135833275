"""A venture through a run and two developments: what each role is shown, and what lasts."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from incubator import develop
from incubator.schemas.numbers import Numbers
from incubator.ventures.sums import compute
from tests.process.test_screen import mark
from tests.support.numbers import stated
from tests.support.process import one, shared_studio
from tests.support.studio import manifest, records

pytestmark = pytest.mark.xdist_group("second week")

SEATS = ["openai", "anthropic", "deepseek"]
PAID = "Two shops have paid EUR 500 each for a pilot"
HEARD = "The owner said that she retypes forty orders a day."
OFFERED = "We can introduce forty bakers."
EVERY_ROLE = {"plan", "review", "deliberation", "pitch", "decision"}


def script(call):
    if call.step == "decision":
        return {"decision": "pass"}
    if call.step != "plan":
        return None
    written = {"numbers": stated(raise_amount=100_000, currency="JPY" if call.material("fixed") else "EUR")}
    if "results" in call.answer:
        reading = {"explanation": "Two, against three.", "outcome": "failed"}
        written["results"] = {"experiment_1": reading | {"quote": PAID.lower()}}
    return written


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    with shared_studio(tmp_path_factory) as studio:
        roles = {"founders": ["openai"]}
        studio.configure(SEATS, roles=roles, ideas_per_provider=2, max_iterations=2, deliberation=True)
        studio.server.script = script
        Path("calls.md").write_text(HEARD)

        def week(start, *arguments, **options):
            studio.server.calls.clear()
            folder = start(*arguments, **options).absolute()
            [plan] = records(folder, "stage2_final_plans.jsonl")
            return SimpleNamespace(folder=folder, plan=plan, calls=studio.calls(), run=manifest(folder))

        def command(*arguments):
            return Path(studio.command_here("develop", *arguments).stdout.splitlines()[-1])

        Path("brief.md").write_text(OFFERED)
        first = week(studio.run, brief="brief.md")
        mark(first.plan["idea_id"], "--meet", "--note", "Bakers only.")
        told = ("--feedback", PAID, "--notes", "calls.md", "--set", "price=5400", "--max-iterations", "1")
        second = week(command, first.folder, "openai", *told)
        third = week(develop, second.folder, "openai", feedback="Hire later.", set={"gross_margin": 0.5})
        ideas = records(first.folder, "stage1_ideas.jsonl")
        [other] = (idea for idea in ideas if idea["idea_id"] != first.plan["idea_id"])
        aside = week(develop, first.folder, other["title"], set=["price=90"], max_iterations=1)
        yield SimpleNamespace(first=first, second=second, third=third, aside=aside, other=other)


def calls(week, step, provider=None):
    return [call for call in week.calls if call.step == step and provider in (None, call.provider)]


def test_code_writes_the_figures_and_every_later_role_sees_its_problems(weeks):
    plan = weeks.first.plan
    assert plan["computed"] == compute(Numbers.model_validate(plan["numbers"])).model_dump()
    assert plan["market"]["tam"] == "EUR 96,000,000 a year"
    assert plan["funding_ask"]["amount"] == "EUR 100,000"
    [problem] = plan["computed"]["problems"]
    assert {call.step for call in weeks.first.calls if problem in call.user} == EVERY_ROLE
    shown = one(calls(weeks.first, "review")[0], "plan")["computed"]
    assert shown["cost_of_winning_customers_by_year"][0] == 48 * 4200


def test_the_plan_speaks_for_the_venture_and_its_last_reviews_reach_the_pitch(weeks):
    summary = records(weeks.first.folder, "stage1_selections.jsonl")[0]["refined_idea"]["summary"]
    told = [call for week in (weeks.first, weeks.second) for call in week.calls if summary in call.user]
    assert told == calls(weeks.first, "plan")[:1]
    last = records(weeks.first.folder, "stage2_openai_reviews_round2.jsonl")
    [pitch] = calls(weeks.first, "pitch")
    assert [review["issues"] for review in one(pitch, "reviews")] == [review["issues"] for review in last]


def test_what_the_studio_reports_is_evidence_for_every_role_and_lasts(weeks):
    for week in (weeks.second, weeks.third):
        assert week.run["status"] == "complete" and {call.step for call in week.calls} == EVERY_ROLE
        for call in week.calls:
            report = one(call, "studio_report")
            assert (report["feedback 1, point 1"], report["calls.md, paragraph 1"]) == (PAID, HEARD)
            assert "does not exist yet" not in call.user
    assert one(weeks.third.calls[-1], "studio_report")["feedback 2, point 1"] == "Hire later."


def test_the_founder_keeps_what_the_brief_offered_and_no_judge_reads_it(weeks):
    for week in (weeks.second, weeks.third, weeks.aside):
        assert {call.step for call in week.calls if OFFERED in call.system + call.user} == {"plan", "pitch"}


def test_the_founder_sees_the_last_reviews_the_passes_and_the_mark(weeks):
    asked = calls(weeks.second, "plan")[0].user
    reviews = records(weeks.first.folder, "stage2_openai_reviews_round2.jsonl")
    decisions = records(weeks.first.folder, "stage3_decisions.jsonl")
    assert all(review["issues"][0] in asked for review in reviews)
    assert all(decision["pass_reasons"][0] in asked for decision in decisions)
    assert [call.step for call in weeks.second.calls if "Bakers only." in call.user] == ["plan"]


def test_an_advisor_remembers_its_own_reviews_and_the_roles_go_on_rotating(weeks):
    own = [
        call
        for week in (weeks.first, weeks.second, weeks.third)
        for call in calls(week, "review", "deepseek")
    ]
    earlier = one(own[-1], "your_earlier_reviews")
    assert [review["issues"] for review in earlier] == [call.answer["issues"] for call in own[:-1]]
    seats = [review["seat"] for review in earlier]
    assert seats == ["technical_advisor", "financial_advisor", "market_strategist", "technical_advisor"]


def test_an_investor_sees_its_last_decision_and_says_whether_its_conditions_are_met(weeks):
    for decision in records(weeks.second.folder, "stage3_decisions.jsonl"):
        [then], [now] = (
            calls(w, "decision", decision["investor_provider"]) for w in (weeks.first, weeks.second)
        )
        assert one(now, "your_last_decision")["would_change_mind"] == then.answer["would_change_mind"]
        assert decision["conditions_met"] == now.answer["conditions_met"]
        assert "conditions_met" not in then.answer


def test_no_prompt_names_a_provider(weeks):
    assert not [name for call in weeks.third.calls for name in SEATS if name in call.system + call.user]


def test_no_founder_can_change_a_number_that_was_set(weeks):
    for version in (3, 4):
        [plan] = records(weeks.third.folder, f"stage2_openai_plan_v{version}.jsonl")
        numbers = Numbers.model_validate(plan["numbers"])
        assert (numbers.currency, numbers.price.value, numbers.gross_margin.value) == ("EUR", 5400, 0.5)
        assert plan["fixed"] == ["currency", "price", "gross_margin"]
        assert plan["computed"]["tam"] == 20_000 * 5400
    memo = (weeks.third.folder / "memos" / "memo_openai.md").read_text(encoding="utf-8")
    assert "| Price a year | EUR 5,400 | Set by the studio. |" in memo


def test_a_result_is_set_against_the_earlier_pass_mark_only_if_the_studio_has_just_reported_it(weeks):
    [result] = weeks.second.plan["results"]
    assert result["experiment"] == weeks.first.plan["experiments"][0]
    assert (result["outcome"], result["quote"], result["source"]) == ("failed", PAID, "feedback 1, point 1")
    assert weeks.third.plan["results"] == [result]
    assert "No result is kept for experiment 1" in json.dumps(weeks.third.run["warnings"])


def test_an_idea_that_was_not_chosen_gets_its_first_plan(weeks):
    plan, [asked] = weeks.aside.plan, calls(weeks.aside, "plan")
    assert (plan["idea_id"], plan["version"]) == (weeks.other["idea_id"], 0)
    assert plan["numbers"]["price"]["value"] == 90 and weeks.aside.run["status"] == "complete"
    assert one(asked, "idea")["summary"] == weeks.other["summary"] and len(one(asked, "last_reviews")) == 2
    assert "goes on from an idea" in (weeks.aside.folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("other", [{"feedback": "Hire now."}, {"set": ["price=1"]}])
def test_a_resume_is_not_told_something_new(weeks, other):
    with pytest.raises(ValueError, match="Cannot resume with another feedback or --set"):
        develop(resume_dir=weeks.third.folder, **other)
