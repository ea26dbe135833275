"""A run's page, from its start to its end, however it ends."""

from datetime import UTC, datetime

from incubator.money.journal import Charge, Journal
from tests.support.ledgers import amended, night
from tests.support.workspace import state


def test_a_refusal_shows_its_cause(web):
    run = web.prefect.add("incubator", state=state("FAILED", "Refused", "The key of <openai> is wrong."))

    for page in ("/workspace/runs", f"/workspace/runs/{run['id']}"):
        text = web.get(page).text
        assert "The key of &lt;openai&gt; is wrong." in text
        assert "data-working" not in text


def test_a_run_at_work_shows_its_steps_and_spend_and_can_be_stopped(web):
    flow_run = web.prefect.add("incubator", state=state("RUNNING"))
    run = night(web.here.out, 0, status="running", simulated=True, flow_run_id=flow_run["id"])
    web.prefect.artifacts = [{"key": "progress-openai", "description": r"round \#2", "data": 40}]
    journal = Journal(run.folder / "spend.jsonl")
    call = {"call": "plan", "step": "plan", "provider": "openai", "at": datetime.now(UTC)}
    journal.append(Charge(attempt="a", unconfirmed_usd=9, **call))
    journal.append(Charge(attempt="a", settled=True, usable=True, cost_usd=1.25, **call))
    journal.append(Charge(attempt="b", unconfirmed_usd=0.5, **call))

    text = web.get("/workspace/runs/run_000").text

    for words in ("round #2", "$1.25<", "$0.50 held", "Simulated spend", "data-working", flow_run["id"]):
        assert words in text
    assert "<h1>Stopping" in web.post("/workspace/runs/run_000/stop").text


def test_a_late_stop_leaves_an_ended_run_as_it_is(web):
    run = web.prefect.add("incubator", state=state("COMPLETED"))

    web.post(f"/workspace/runs/{run['id']}/stop")

    assert run["state"]["type"] == "COMPLETED"


def test_a_killed_run_has_stopped_and_can_be_finished(web):
    run = night(web.here.out, 0, status="running", simulated=True)
    web.here.flags["search"] = True

    assert "<h1>Stopped" in web.get("/workspace/runs/run_000").text
    watched = web.post(web.post("/workspace/runs/run_000/finish").url)

    given = web.prefect.runs[0]["parameters"]
    assert (given["resume_dir"], given["search"], "budget" in given) == (str(run.folder), False, False)
    assert "<h1>Running" in watched.text


def test_a_run_that_met_its_budget_shows_the_higher_one_before_it_goes_on(web):
    run = night(web.here.out, 0, simulated=True)
    amended(run, status="partial", stopped_by="budget", stop_reason="The budget is used up.")

    assert "The budget is used up." in web.get("/workspace/runs/run_000").text
    priced = web.post("/workspace/runs/run_000/finish")
    web.post(priced.url, data={"budget": "30"})

    assert "The budget of $50.00" in priced.text
    assert web.prefect.runs[0]["parameters"]["budget"] == 30
