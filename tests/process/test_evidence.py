"""`--search`, in a run and in a screen."""

import os
from pathlib import Path

import pytest

from tests.process.test_screen import SEATS, by_number, export
from tests.support.night import only_run
from tests.support.search import KEY, KEY_VARIABLE, PAGE, SearchService
from tests.support.studio import SMALL, manifest, records

FOUND, INVENTED = "Hemlark raised $2M", "Hemlark raised $9M"


@pytest.fixture
def service():
    os.environ[KEY_VARIABLE] = KEY
    with SearchService("tavily") as service:
        yield service


def citing(call):
    if call.step == "plan" and "citations" in call.answer:
        return {"citations": [{"quote": quote, "claim": "A rival is funded."} for quote in (FOUND, INVENTED)]}
    return None


def test_all_who_judge_a_plan_see_its_evidence_and_only_a_found_quote_is_a_source(studio, service):
    studio.configure(SEATS, search=service.config, **SMALL)
    studio.server.script = citing
    studio.server.fault = lambda call: "refusal" if call.step == "decision" else None
    folder = studio.run(search=True)
    studio.server.fault = None
    studio.run(resume_dir=folder)

    assert len(service.requests) == len(records(folder, "evidence.jsonl")) == 6
    assert sum("competitors" in request["query"] for request in service.requests) == 4
    for step in ("feedback", "plan", "review", "decision"):
        assert all(call.material("evidence") == [{PAGE["url"]: PAGE["text"]}] for call in studio.calls(step))
    for plan in records(folder, "stage2_final_plans.jsonl"):
        assert [(one["quote"], one["source"]) for one in plan["citations"]] == [
            (FOUND, PAGE["url"]),
            (None, None),
        ]
    stored = manifest(folder)
    assert stored["status"] == "complete"
    assert stored["cost_usd"] == pytest.approx(studio.server.billed_usd + 6 * 0.008)
    assert not [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_search_is_retried_and_one_that_fails_is_said_to_have_failed(studio, service):
    service.script = ["crash", "bad request"]
    studio.configure(SEATS, search=service.config, concurrency=1, roles={"founders": ["openai"]}, **SMALL)

    def choose(call):
        """The idea whose search went well. The other's would be tried again if it were chosen."""
        if call.step == "selection":
            [found] = (one for one in records(only_run(studio), "evidence.jsonl") if one["found"])
            return {"selected_idea_id": found["subject_id"]}
        return None

    studio.server.script = choose
    folder = studio.run(search=True)

    lookups = records(folder, "evidence.jsonl")
    assert sorted((bool(one["found"]), bool(one["failure"])) for one in lookups) == [
        (False, True),
        (True, False),
        (True, False),
    ]
    assert len(service.requests) == 4
    assert manifest(folder)["status"] == "complete" and "A search of the web failed" in studio.said()


def test_a_screen_looks_up_its_finalists_once_and_sends_no_sentence(studio, service):
    def testing(call):
        if call.step not in ("diligence", "memo"):
            return by_number(call)
        finding = call.answer["findings"][0]
        quotes = ({"quote": quote, "bearing": "contradicts"} for quote in (FOUND, INVENTED))
        return {"findings": [finding | {"evidence": evidence} for evidence in quotes]}

    Path("thesis.md").write_text("A secret thesis.")
    studio.configure(SEATS, search=service.config, finalists=1, thesis="thesis.md")
    studio.server.script = testing
    folder = studio.screen(export(3), search=True)

    queries = [request["query"] for request in service.requests]
    assert len(queries) == 3 and not [
        query for query in queries if "secret" in query or "Sells part" in query
    ]
    found, invented = (finding["evidence"] for finding in records(folder, "diligence.jsonl")[0]["findings"])
    assert found == {"quote": FOUND, "source": PAGE["url"], "bearing": "contradicts"}
    assert invented == {"quote": None, "source": None, "bearing": "open"}

    again = studio.screen("crm.csv", search=True)
    assert len(service.requests) == 3 and not studio.calls()
    [memo] = (path.read_text(encoding="utf-8") for path in (again / "memos").iterdir())
    assert f'href="{PAGE["url"]}"' in memo and INVENTED not in memo


def test_nothing_is_searched_unasked_and_searches_are_held_to_the_budget(studio, service):
    studio.configure(SEATS, search=service.config | {"price": 3}, finalists=1)
    studio.server.script = by_number
    studio.screen(export(2))
    assert not service.requests

    folder = studio.screen("crm.csv", search=True, budget=7)
    assert len(service.requests) == 2 and manifest(folder)["status"] == "partial"
    assert "cannot cover" in studio.said() or "may not cover" in studio.said()
    assert not [one for one in records(folder, "evidence.jsonl") if one["failure"]]


def test_a_missing_service_or_key_is_refused(studio):
    studio.configure(SEATS)
    with pytest.raises(ValueError, match="--search needs a service"):
        studio.run(search=True)
    studio.configure(SEATS, search={"type": "exa", "base_url": studio.server.url})
    with pytest.raises(ValueError, match="EXA_API_KEY"):
        studio.run(search=True)
    assert not studio.calls()
