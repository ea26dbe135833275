"""A paid action is priced first, and started once."""

import socket
from functools import partial
from multiprocessing import AuthenticationError
from pathlib import Path

import pytest

from incubator.config.options import Options
from incubator.web.pricing import answering, ask_for_estimate


def test_the_cost_comes_first_and_a_double_click_starts_one_run(web):
    priced = web.post("/workspace/start", data={"sector": "water", "budget": "3", "brief": "", "notes": ""})

    assert "Likely cost" in priced.text
    assert "simulated-anthropic" in priced.text
    assert not web.prefect.runs

    clicks = [web.post(priced.url, data={"budget": ""}, follow_redirects=False) for _ in range(2)]

    [run] = web.prefect.runs
    assert {click.headers["location"] for click in clicks} == {f"/workspace/runs/{run['id']}"}
    assert (run["flow"], run["parameters"]["sector_focus"], run["parameters"]["budget"]) == (
        "incubator",
        "water",
        3,
    )


def test_a_typed_path_is_text(web, tmp_path):
    (private := tmp_path / "private.md").write_text("Not for a prompt.")

    priced = web.post("/workspace/start", data={"brief": str(private), "notes": str(private)})
    web.post(priced.url, follow_redirects=False)

    given = web.prefect.runs[0]["parameters"]
    assert [Path(path).read_text() for path in (given["brief"], *given["notes"])] == [str(private)] * 2
    assert str(tmp_path) not in priced.text


@pytest.mark.parametrize("budget", ["0", "-1", "nan", "inf", "lots"])
def test_a_budget_that_is_none_is_refused(web, budget):
    refused = web.post("/workspace/start", data={"budget": budget})

    assert (refused.status_code, "budget: " in refused.text) == (400, True)


def test_an_unknown_token_starts_nothing(web):
    assert web.post("/workspace/start/made-up").status_code == 404
    assert not web.prefect.runs


def test_the_command_prices_the_seats_that_have_keys_and_sends_no_key(web, monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=sk-ant-not-for-a-page\n")
    web.here.flags["use_mock"] = False
    with answering() as pricing:
        web.here.estimate = partial(ask_for_estimate, *pricing)
        priced = web.post("/workspace/start")
        web.here.flags["config"] = "missing.yaml"
        refused = web.post("/workspace/start")

    assert "anthropic-4" in priced.text
    assert "sk-ant" not in priced.text + repr(web.here.offers)
    assert (refused.status_code, "missing.yaml" in refused.text) == (400, True)


def test_only_the_secret_gets_an_estimate_and_a_stranger_holds_nobody_up(web):
    options = Options(use_mock=True)
    with answering() as (port, secret), socket.create_connection(("127.0.0.1", port)):
        with pytest.raises(AuthenticationError):
            ask_for_estimate(port, "another", options)

        assert len(ask_for_estimate(port, secret, options).seats) == 4
