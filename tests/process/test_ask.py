"""`incubator ask`."""

import json
from pathlib import Path

import pytest

from incubator import ask
from incubator.report.answers import answers_on
from tests.process.test_screen import SEATS, by_number, export
from tests.support.studio import SMALL, manifest, records

INVENTED = "It has signed the postal service"


def answering(quote):
    citations = [{"quote": words, "claim": "It says so."} for words in (quote, INVENTED)]
    return lambda call: {"answer": "Dealers <b>pay</b>.", "citations": citations}


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_question_on_a_venture_is_one_metered_call_that_changes_nothing(studio):
    studio.configure(["openai", "anthropic"], monthly_budget=5, **SMALL)
    folder = studio.run()
    plan = records(folder, "stage2_final_plans.jsonl")[0]
    views = [("history", "--json"), ("leaderboard", "--json")]
    before = files_of(folder), [studio.command_here(*view).stdout for view in views]
    spent = studio.server.billed_usd
    studio.server.calls.clear()
    studio.server.script = answering(words := " ".join(plan["problem"].split()[:5]))

    priced = studio.command_here("ask", plan["idea_id"], "Who pays?", "--estimate-cost").stdout
    assert "anthropic" in priced and "about 1 call," in priced
    said = studio.command_here("ask", plan["idea_id"], "Who pays?")

    [call] = studio.server.calls
    assert said.returncode == 0 and call.provider != plan["founder_provider"]
    [known] = call.material("evidence")
    assert {"the plan, problem", "the plan, computed", "investor 1", "the pitch"} <= known.keys()
    assert "openai" not in call.user and "anthropic" not in call.user
    assert f"“{words}” (the plan, problem)" in said.stdout and "1 quote that code did not find" in said.stdout
    asked = Path(said.stdout.splitlines()[-1])
    page = (asked / "report.html").read_text(encoding="utf-8")
    assert "Dealers &lt;b&gt;pay" in page and INVENTED not in page + said.stdout
    assert manifest(asked)["cost_usd"] == pytest.approx(call.cost_usd)
    assert (files_of(folder), [studio.command_here(*view).stdout for view in views]) == before
    [kept] = answers_on(studio.out, plan["idea_id"], simulated=False)
    assert (kept.question, kept.answer) == ("Who pays?", "Dealers <b>pay</b>.")
    assert not answers_on(studio.out, "another", simulated=False)

    studio.configure(["openai", "anthropic"], monthly_budget=spent)
    with pytest.raises(ValueError, match="monthly budget"):
        ask(plan["idea_id"], "And how much?")


def test_a_question_on_a_deal_that_fails_has_no_answer_until_it_is_resumed(studio):
    studio.configure(SEATS, finalists=1)
    studio.server.script = by_number
    deal = records(studio.screen(export(2)), "outcomes.jsonl")[0]["deal"]
    studio.server.script, studio.server.fault = answering("Sells part"), lambda call: "refusal"
    folder = ask(deal["name"], "What does it sell?")
    assert manifest(folder)["status"] == "failed"
    assert [one.answer for one in answers_on(studio.out, deal["deal_id"], simulated=False)] == [None]

    studio.server.fault = None
    studio.server.calls.clear()
    for _ in range(2):
        ask(resume_dir=folder)
    assert len(studio.calls()) == 1
    found, invented = json.loads((folder / "answer.json").read_bytes())["citations"]
    assert (found["source"], invented["quote"]) == ("its own material, description", None)


def test_a_simulated_venture_gets_a_simulated_answer_and_bad_questions_are_refused(studio):
    [idea, *_] = records(studio.run(use_mock=True, **SMALL), "stage1_ideas.jsonl")
    [answer] = records(ask(idea["idea_id"], "Why now?"), "answer.json")
    assert answer["simulated"] and "Simulated" in answer["answer"] and answer["citations"][0]["quote"]
    for name, question, why in (
        (idea["idea_id"], " ", "and ask"),
        (idea["idea_id"], "Why? " * 500, "2,000 characters"),
        ("Nobody at all", "Why?", "goes by that"),
    ):
        with pytest.raises(ValueError, match=why):
            ask(name, question)
    assert len(list(studio.out.glob("run_*"))) == 2
