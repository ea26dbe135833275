"""One default run through the real SDKs, checked against the documented files and fields."""

import json
import random
import re
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.support import ROOT
from tests.support.loopback import NAMES
from tests.support.process import one, pairs, round_of, shared_studio, table
from tests.support.studio import manifest, records

pytestmark = pytest.mark.xdist_group("default-run")

ROLES = ["market_strategist", "technical_advisor", "financial_advisor"]
IDEA = "idea_id proposer_provider title summary target_customer why_now market_size_estimate unfair_advantage"
PLAN = (
    "idea_id founder_provider problem solution market business_model go_to_market competitive_landscape "
    "risks_and_mitigations twelve_month_roadmap funding_ask changelog"
)
REVIEW = "idea_id reviewer_provider advisor_role readiness_score issues strength ready_for_pitch"
FILES = {
    "stage1_ideas.jsonl": (20, IDEA),
    "stage1_repeat_checks.jsonl": (19, "idea_id same_as rationale checker_provider"),
    "stage1_feedback.jsonl": (60, "idea_id reviewer_provider score top_strength top_weakness suggestion"),
    "stage1_selections.jsonl": (4, "founder_provider selected_idea_id reasoning refined_idea"),
    **{f"stage2_{name}_plan_v{n}.jsonl": (1, PLAN) for name in NAMES for n in (0, 1, 2)},
    **{f"stage2_{name}_reviews_round{n}.jsonl": (3, REVIEW) for name in NAMES for n in (1, 2, 3)},
    "stage2_final_plans.jsonl": (4, PLAN),
    "stage2_all_reviews.jsonl": (36, REVIEW),
    "stage3_pitches.jsonl": (
        4,
        "idea_id founder_provider elevator_pitch problem_solution_fit traction_validation team_requirements "
        "the_ask why_now five_year_vision",
    ),
    "stage3_decisions.jsonl": (
        12,
        "idea_id investor_provider decision conviction_score rationale proposed_terms pass_reasons "
        "would_change_mind",
    ),
    "stage3_comparisons.jsonl": (24, "idea_a idea_b investor_provider winner"),
}


def others(founder):
    return [name for name in NAMES if name != founder]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with shared_studio(tmp_path_factory) as studio:
        studio.configure()
        # Replies overtake each other.
        studio.server.latency = lambda call: random.Random(call.id).uniform(0, 0.05)
        folder = studio.folder / studio.run()
    ideas = {venture["founder"]: venture["idea_id"] for venture in manifest(folder)["ventures"]}
    return SimpleNamespace(studio=studio, folder=folder, ideas=ideas)


def test_a_step_down_to_json_mode_is_no_failed_attempt(run):
    spend = (run.folder / "spend.jsonl").read_text()
    assert '"format_refused":true' in spend
    assert [used["failed_attempts"] for used in manifest(run.folder)["providers"].values()] == [0] * 4


def test_it_makes_175_calls_over_three_protocols(run):
    calls = run.studio.calls()
    expected = {
        "ideas": 4,
        "repeat_check": 19,
        "feedback": 60,
        "selection": 4,
        "plan": 12,
        "review": 36,
        "pitch": 4,
        "decision": 12,
        "comparison": 24,
    }
    assert Counter(call.step for call in calls) == expected
    assert len({call.id for call in calls}) == 175
    assert len({call.protocol for call in calls}) == 3


def test_every_file_holds_its_records_and_fields(run):
    assert {path.name for path in run.folder.glob("stage*")} == set(FILES)
    for name, (count, fields) in FILES.items():
        rows = records(run.folder, name)
        assert len(rows) == count, name
        assert all(set(fields.split()) <= row.keys() and "simulated" not in row for row in rows), name


def test_a_plan_has_its_parts(run):
    for plan in records(run.folder, "stage2_final_plans.jsonl"):
        assert set(plan["market"]) == {"tam", "sam", "som", "growth_rate", "reasoning"}
        assert set(plan["business_model"]) == {"revenue_model", "pricing", "unit_economics"}
        assert set(plan["funding_ask"]) == {"amount", "use_of_funds", "target_metrics", "proposed_valuation"}
        assert set(plan["competitive_landscape"][2]) == {
            "competitor",
            "strength",
            "weakness",
            "our_advantage",
        }
        assert set(plan["risks_and_mitigations"][2]) == {"risk", "severity", "mitigation"}
        assert set(plan["changelog"][0]) == {"section", "action", "explanation"}
        assert [plan] == records(run.folder, f"stage2_{plan['founder_provider']}_plan_v2.jsonl")


def test_records_are_in_seating_order_and_nobody_judges_their_own(run):
    ideas = records(run.folder, "stage1_ideas.jsonl")
    assert [idea["proposer_provider"] for idea in ideas] == [name for name in NAMES for _ in range(5)]
    assert pairs(records(run.folder, "stage1_feedback.jsonl"), "idea_id", "reviewer_provider") == [
        (idea["idea_id"], judge) for idea in ideas for judge in others(idea["proposer_provider"])
    ]
    assert pairs(
        records(run.folder, "stage2_all_reviews.jsonl"), "idea_id", "round", "reviewer_provider"
    ) == [
        (run.ideas[name], number, judge) for name in NAMES for number in (1, 2, 3) for judge in others(name)
    ]
    assert pairs(records(run.folder, "stage3_decisions.jsonl"), "idea_id", "investor_provider") == [
        (run.ideas[name], judge) for name in NAMES for judge in others(name)
    ]
    for name in ("stage1_selections.jsonl", "stage2_final_plans.jsonl", "stage3_pitches.jsonl"):
        assert tuple(row["founder_provider"] for row in records(run.folder, name)) == NAMES


def test_each_score_is_stored_with_the_judge_and_idea_it_came_from(run):
    titles = {idea["idea_id"]: idea["title"] for idea in records(run.folder, "stage1_ideas.jsonl")}
    meant = {(one(c, "idea")["title"], c.provider): c.answer["score"] for c in run.studio.calls("feedback")}
    notes = records(run.folder, "stage1_feedback.jsonl")
    assert {(titles[n["idea_id"]], n["reviewer_provider"]): n["score"] for n in notes} == meant


def test_a_founder_chooses_among_its_own_ideas_with_their_feedback(run):
    ideas = records(run.folder, "stage1_ideas.jsonl")
    assert len({idea["idea_id"] for idea in ideas}) == 20
    for call in run.studio.calls("selection"):
        own = [idea["idea_id"] for idea in ideas if idea["proposer_provider"] == call.provider]
        assert [(idea["idea_id"], len(idea["feedback"])) for idea in one(call, "ideas")] == [
            (i, 3) for i in own
        ]
    for selection in records(run.folder, "stage1_selections.jsonl"):
        refined, founder = selection["refined_idea"], selection["founder_provider"]
        assert refined["idea_id"] == selection["selected_idea_id"] == run.ideas[founder]
        plans = [call for call in run.studio.calls("plan") if call.provider == founder]
        assert [one(call, "idea").get("summary") for call in plans] == [refined["summary"], None, None]


def test_advisor_roles_rotate(run):
    for name in NAMES:
        for number, roles in {1: ROLES, 2: ROLES[1:] + ROLES[:1], 3: ROLES[2:] + ROLES[:2]}.items():
            reviews = records(run.folder, f"stage2_{name}_reviews_round{number}.jsonl")
            assert [review["advisor_role"] for review in reviews] == roles


def test_an_advisor_sees_its_seat_its_own_reviews_and_the_latest_changelog(run):
    reviews = records(run.folder, "stage2_all_reviews.jsonl")
    for call in run.studio.calls("review"):
        [given] = [review for review in reviews if review["strength"] == call.answer["strength"]]
        venture = [review for review in reviews if review["idea_id"] == given["idea_id"]]
        own = [r["strength"] for r in venture if r["reviewer_provider"] == call.provider]
        assert [r["strength"] for r in venture if r["strength"] in call.user] == own[: round_of(call) - 1]
        assert f"Your seat: {given['advisor_role']}\n" in call.user
        [founder] = [name for name in NAMES if run.ideas[name] == given["idea_id"]]
        [plan] = records(run.folder, f"stage2_{founder}_plan_v{given['round'] - 1}.jsonl")
        assert one(call, "plan")["problem"] == plan["problem"]
        assert one(call, "plan").get("changelog", []) == plan["changelog"]


def test_a_revision_answers_the_round_and_investors_read_the_last_one(run):
    for name in NAMES:
        revisions = [call for call in run.studio.calls("plan") if call.provider == name][1:]
        for number, call in enumerate(revisions, 1):
            heard = records(run.folder, f"stage2_{name}_reviews_round{number}.jsonl")
            assert pairs(one(call, "reviews"), "issues") == pairs(heard, "issues")
    plans, pitches = (records(run.folder, n) for n in ("stage2_final_plans.jsonl", "stage3_pitches.jsonl"))
    read = {(one(c, "plan")["problem"], one(c, "pitch")["the_ask"]) for c in run.studio.calls("decision")}
    assert read == {(plan["problem"], pitch["the_ask"]) for plan, pitch in zip(plans, pitches, strict=True)}


def test_no_prompt_or_idea_id_names_a_provider(run):
    for call in run.studio.calls():
        assert not [name for name in (*NAMES, "loopback") if name in (call.system + call.user).lower()]
    assert all(re.fullmatch("idea-[0-9a-f]{12}", idea_id) for idea_id in run.ideas.values())


def test_the_portfolio_ranks_four_ventures(run):
    rows = table(run.folder / "portfolio_report.csv")
    columns = "rank founder idea_id elevator_pitch investors_in investors_total avg_conviction funding_ask"
    assert list(rows[0])[:8] == columns.split()
    assert sorted(row["founder"] for row in rows) == sorted(NAMES)
    ranks = [int(row["rank"]) for row in rows]
    assert ranks == sorted(ranks) and ranks[0] == 1
    for row in rows:
        votes = [d for d in records(run.folder, "stage3_decisions.jsonl") if d["idea_id"] == row["idea_id"]]
        assert int(row["investors_in"]) == sum(vote["decision"] == "invest" for vote in votes)
        assert int(row["investors_total"]) == 3
        mean = sum(vote["conviction_score"] for vote in votes) / 3
        assert float(row["avg_conviction"]) == pytest.approx(mean, abs=0.051)
    assert (run.folder / "report.html").read_text(encoding="utf-8").lower().startswith("<!doctype html>")


def test_run_json_accounts_for_the_run_and_no_file_holds_a_key(run):
    stored, server = manifest(run.folder), run.studio.server
    assert (stored["format_version"], stored["status"], stored["missing"]) == (2, "complete", [])
    assert run.folder == run.studio.out / f"run_{stored['run_id']}"
    assert stored["cost_usd"] == pytest.approx(server.billed_usd, rel=0.001)
    for name in NAMES:
        used = stored["providers"][name]
        assert used["tokens"]["output"] == sum(c.tokens.output for c in server.calls if c.provider == name)
        assert used["cost_usd"] > 0
    assert stored["settings"]["pipeline"]["max_iterations"] == 3
    files = [path for path in run.studio.out.rglob("*") if path.is_file()]
    assert not [path for path in files if b"sk-loopback" in path.read_bytes()]


def test_every_call_can_be_traced(run):
    transcripts = [json.loads(path.read_bytes()) for path in (run.folder / "transcripts").iterdir()]
    assert sorted(pairs(transcripts, "provider", "user")) == sorted(
        (call.provider, call.user) for call in run.studio.calls()
    )


def test_events_tell_the_whole_run(run):
    events = run.studio.events
    kinds = Counter(event.type for event in events)
    assert (kinds["run_started"], kinds["call_finished"]) == (1, 175)
    assert kinds["call_started"] == 175 + kinds["call_retried"]
    assert (events[-1].type, events[-1].data["status"]) == ("run_finished", "complete")
    assert set(dict(events[-1])) == {"type", "stage", "step", "provider", "idea_id", "message", "data"}
    finished = [event for event in events if event.type == "call_finished"]
    assert Counter((e.step, e.provider) for e in finished) == Counter(
        (call.step, call.provider) for call in run.studio.calls()
    )
    assert Counter(event.stage for event in finished) == {"ideate": 87, "build": 48, "pitch": 40}
    for name in NAMES:
        steps = [e.data["fraction"] for e in events if e.type == "venture_progress" and e.provider == name]
        assert steps == sorted(steps) and (steps[0], steps[-1]) == (0, 1)


def test_the_manual_names_every_file_field_and_column(run):
    manual = (ROOT / "docs/output.md").read_text(encoding="utf-8")
    names = {
        re.sub(r"\d+\.", "{N}.", re.sub("|".join(NAMES), "{name}", p.name)) for p in run.folder.iterdir()
    }
    names |= {field for name in FILES for row in records(run.folder, name) for field in row}
    names |= {column for path in run.folder.glob("*.csv") for column in table(path)[0]}
    assert [name for name in names | set(manifest(run.folder)) if name not in manual] == []
