"""Whole runs through the real SDKs, against a server that misbehaves."""

import csv
import re
from itertools import pairwise

import pytest
from rich.console import Console

from incubator.report.portfolio import summarise
from incubator.store.reading import read_run
from tests.support.loopback import NAMES, Fault, disturb
from tests.support.loopback_wire import REFUSAL
from tests.support.night import PAIR, TINY, TRIO, only_run, repeated, scores
from tests.support.studio import manifest, records


def attempts(studio, provider, step):
    return [call for call in studio.calls(step) if call.provider == provider]


def by_step(provider, **faults):
    """Gives each step's faults to that provider's attempts in turn."""

    def fault(call):
        planned = faults.get(call.step, []) if call.provider == provider else []
        return planned[call.attempt] if call.attempt < len(planned) else None

    return fault


def portfolio(folder):
    with (folder / "portfolio_report.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["founder"]: row for row in csv.DictReader(file)}


def test_one_call_in_five_disturbed_gives_a_whole_run_with_every_score_as_meant(studio):
    studio.configure()
    studio.server.fault = disturb(0.2, seed=1)
    folder = studio.run()

    run, calls = manifest(folder), studio.calls()
    assert run["status"] == "complete"
    assert len({call.id for call in calls}) == sum(used["calls"] for used in run["providers"].values()) == 175
    assert sum(call.fault is not None for call in calls) >= 20
    pairs = scores(studio, folder)
    assert len(pairs) == 108
    assert [stored for stored, _ in pairs] == [meant for _, meant in pairs]
    assert repeated(studio) == 0
    assert run["cost_usd"] == pytest.approx(studio.server.billed_usd, rel=0.02)


def test_a_call_that_stays_unusable_or_is_refused_is_missing_and_never_a_score(studio):
    studio.configure(PAIR, **TINY, retry_max=2)
    studio.server.fault = by_step(
        "anthropic",
        feedback=["overloaded", "out_of_range", "rate_limit", "out_of_range"],
        review=["context_too_long"],
        decision=["refusal"],
    )
    folder = studio.run()

    run = manifest(folder)
    why = {gap["step"]: gap["why"] for gap in run["missing"]}
    assert run["status"] == "partial"
    assert [len(attempts(studio, "anthropic", step)) for step in ("feedback", "review", "decision")] == [
        4,
        1,
        1,
    ]
    assert "retry_max" in why["feedback"]
    assert "prompt is too long" in why["review"]
    assert "refused" in why["decision"]
    assert REFUSAL in why["decision"]
    assert [note["reviewer_provider"] for note in records(folder, "stage1_feedback.jsonl")] == ["openai"]
    assert {name: row["rank"] for name, row in portfolio(folder).items()} == {"anthropic": "1", "openai": ""}


def test_a_rate_limit_is_waited_out_and_slows_no_other_provider(studio):
    studio.configure(TRIO, **TINY, concurrency=1)
    limited = []

    def fault(call):
        # The limit lasts until the others have done all that they can without this provider.
        others_waiting = sum(len(attempts(studio, name, "feedback")) for name in PAIR) == 4
        if call.provider == "gemini" and call.step == "feedback" and (len(limited) < 2 or not others_waiting):
            limited.append(call)
            return Fault("rate_limit", retry_after=0.7)
        return None

    studio.server.fault = fault
    assert manifest(studio.run())["status"] == "complete"

    own = [call for call in studio.calls() if call.provider == "gemini"]
    waits = [after.started - call.finished for call, after in pairwise(own) if call in limited]
    assert len(waits) >= 2
    assert min(waits) >= 0.7


def test_a_wait_past_patience_retires_the_provider_at_once(studio):
    studio.configure(TRIO, **TINY, patience=60)
    studio.server.fault = by_step("gemini", ideas=[Fault("rate_limit", retry_after=3600)])
    run = manifest(studio.run(concurrency=1))

    assert run["status"] == "partial"
    assert attempts(studio, "gemini", "plan") == attempts(studio, "gemini", "review") == []
    assert "3600 s" in run["missing"][0]["why"]


def test_a_server_that_hangs_is_given_up_and_its_attempts_keep_their_worst_case(studio):
    studio.configure(TRIO, **TINY, patience=0, call_timeout=4)
    stalls = {"openai": "hang", "anthropic": "trickle"}
    studio.server.fault = lambda call: (
        Fault(stalls[call.provider], billed=True)
        if call.step == "decision" and call.provider in PAIR
        else None
    )
    run = manifest(folder := studio.run())

    lost = [gap["why"] for gap in run["missing"] if gap["step"] == "decision"]
    assert len(lost) == 4
    assert re.search(r"\b[24] of 6 decisions", (folder / "report.html").read_text(encoding="utf-8"))
    assert all("patience" in why and "call_timeout" in why for why in lost)
    unreported = sum(call.cost_usd for call in studio.calls() if call.fault)
    assert run["cost_usd"] == pytest.approx(studio.server.billed_usd - unreported)
    assert run["unconfirmed_usd"] > unreported > 0


def test_a_provider_whose_connections_keep_breaking_leaves_the_budget_to_the_others(studio):
    studio.configure(TRIO, ideas_per_provider=8, max_iterations=1, patience=4, budget=2.5)
    studio.server.fault = lambda c: "drop" if c.provider == "gemini" and c.step == "feedback" else None
    folder = studio.run()

    run = manifest(folder)
    assert run["stop_reason"] is None
    assert any("gemini was retired. No answer within patience (4 s)" in gap["why"] for gap in run["missing"])
    assert all(portfolio(folder)[name]["rank"] for name in PAIR)
    # Sixteen calls on their own schedules would make five attempts each.
    assert len(attempts(studio, "gemini", "feedback")) < 48


def test_a_provider_out_of_credit_leaves_three_ventures_ranked_and_a_resume_finishes(studio):
    lost, said = "openai", "exceeded your current quota"
    studio.configure(ideas_per_provider=1, max_iterations=2, providers={lost: {"concurrency": 1}})
    studio.server.fault = lambda call: (
        "no_credit" if call.provider == lost and len(attempts(studio, lost, "review")) > 1 else None
    )
    folder = studio.run()
    summarise(read_run(folder)).print_to(terminal := Console(record=True, force_terminal=False))
    title, cause, *_ = terminal.export_text().splitlines()

    assert sum(call.fault is not None for call in studio.calls()) == 1
    assert {name for name, row in portfolio(folder).items() if row["rank"]} == set(NAMES) - {lost}
    assert title.startswith("Partial run.")
    assert said in cause
    assert said in manifest(folder)["missing"][0]["why"]
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.index(said) < page.index("<table")

    studio.server.fault = None
    studio.run(resume_dir=folder)
    assert (manifest(folder)["status"], manifest(folder)["missing"]) == ("complete", [])
    assert all(row["rank"] and row["investors_total"] == "3" for row in portfolio(folder).values())
    assert repeated(studio) == 0
    assert manifest(folder)["cost_usd"] == pytest.approx(studio.server.billed_usd)


def test_no_decision_at_all_exits_with_1_and_an_echoed_key_is_shown_nowhere(studio):
    studio.configure(PAIR, **TINY)

    def fault(call):
        if call.step == "feedback" and not call.attempt:
            return Fault("raw", status=500, body={"error": {"message": f"Header was {call.key}"}})
        return "bad_key" if call.step == "decision" else None

    studio.server.fault = fault
    studio.server.script = lambda call: {"solution": f"Use {call.key}."} if call.step == "plan" else {}
    result = studio.command("run", "--verbose")

    assert (result.returncode, manifest(only_run(studio))["status"]) == (1, "failed")
    assert "Incorrect API key provided" in result.stdout
    assert "Header was" in result.stderr
    written = b"".join(path.read_bytes() for path in studio.out.rglob("*") if path.is_file())
    for key in studio.server.env(PAIR).values():
        assert key not in result.stdout + result.stderr
        assert key.encode() not in written
