"""Screens with `--vision`, through the real SDKs."""

import base64
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from incubator.config.options import ScreenOptions
from incubator.intake.decks import deck
from incubator.run.estimate import estimate_run
from tests.support.decks import pdf, words
from tests.support.loopback_seats import refuse
from tests.support.night import TRIO
from tests.support.studio import manifest, records

SCAN = "q 720 0 0 405 0 0 cm /I Do Q"


@pytest.fixture
def fund(studio, monkeypatch):
    """Hemlark has ten slides of text, and Bolt two pictures, which nothing here can read by OCR."""
    monkeypatch.setattr(deck, "find_spec", lambda _: None)
    studio.configure(TRIO, finalists=1)
    Path("decks").mkdir()
    slides = [words(f"Hemlark mends coats and earned $70,000 in town {n}") for n in range(1, 11)]
    Path("decks/Hemlark.pdf").write_bytes(pdf(*slides))
    Path("decks/Bolt.pdf").write_bytes(pdf(SCAN, SCAN))

    def script(call):
        read = [{"picture": n + 1, "text": "Seen: it earned $78,000."} for n in range(len(call.pictures))]
        return {"slides": read} if call.pictures else {}

    studio.server.script = script
    return studio


def outcomes(folder):
    return {one["deal"]["name"]: one for one in records(folder, "outcomes.jsonl")}


def test_slides_are_read_once_by_one_seat_and_only_when_asked(fund):
    assert outcomes(fund.screen("decks"))["Bolt"]["verdict"] == "unread"
    assert not any(call.pictures for call in fund.calls())

    options = ScreenOptions(paths="decks", vision=True)
    first = estimate_run(options).seats[0]
    monday = fund.screen("decks", vision=True)
    asked = fund.calls("transcript")
    assert sorted((call.provider, len(call.pictures)) for call in asked) == [("openai", n) for n in (2, 2, 8)]
    assert Image.open(BytesIO(asked[0].pictures[0])).size == (1280, 720)
    assert first.high.tokens.input > sum(
        call.tokens.input for call in fund.calls() if call.provider == "openai"
    )
    assert fund.calls("assessment")
    for call in fund.calls("assessment"):
        assert "as a model read it" in call.user and "Seen:" in call.user and "mends" not in call.user
    assert all(one["score"] for one in outcomes(monday).values())
    (memo,) = (path.read_text(encoding="utf-8") for path in (monday / "memos").glob("*.html"))
    assert "as a model read it" in memo
    report = (monday / "report.html").read_text(encoding="utf-8")
    assert "as a model read it" in report and "the model read 78,000" in report
    assert manifest(monday)["cost_usd"] == pytest.approx(sum(c.cost_usd for c in fund.calls()), abs=1e-3)
    sent = base64.b64encode(asked[0].pictures[0])[:200]
    assert not [path for path in fund.out.rglob("*.json*") if sent in path.read_bytes()]

    assert estimate_run(options).total.high.calls == 0
    tuesday = fund.screen("decks", vision=True)
    assert fund.calls() == []
    assert {one["change"] for one in outcomes(tuesday).values()} == {"same"}


def test_a_seat_that_refuses_pictures_or_sees_none_is_passed_over_and_still_judges(fund):
    reading = fund.server.script
    fund.server.script = lambda call: (
        {"slides": []} if call.pictures and call.provider == TRIO[1] else reading(call)
    )
    refuse(
        fund.server, "Image input is not supported.", lambda call: call.pictures and call.provider == TRIO[0]
    )
    run = manifest(folder := fund.screen("decks", vision=True))

    assert run["status"] == "complete" and outcomes(folder)["Bolt"]["opinions"]
    passed_over = [warning.split()[0] for warning in run["warnings"] if "passed over" in warning]
    assert passed_over == list(TRIO[:2])
    assert set(TRIO) == {call.provider for call in fund.calls() if not call.pictures}
    fund.screen("decks", vision=True)
    assert fund.calls() == []


def test_when_no_seat_takes_pictures_the_text_is_judged(fund):
    refuse(fund.server, "Image input is not supported.", lambda call: call.pictures)
    found = outcomes(fund.screen("decks", vision=True))
    assert found["Hemlark"]["opinions"] and found["Bolt"]["verdict"] == "unread"
    assert all("mends coats" in call.user for call in fund.calls("assessment"))


def test_the_budget_holds_pictures_and_a_resume_buys_only_the_rest(fund):
    Path("Long.pdf").write_bytes(pdf(*(words(f"Hemlark mends coats in town {n}") for n in range(16))))
    # Eight pictures cost about $0.01, and their worst case is $0.075.
    stopped = fund.screen("Long.pdf", vision=True, budget=0.082)
    assert manifest(stopped)["stopped_by"] == "budget"
    assert [len(call.pictures) for call in fund.calls()] == [8]

    assert manifest(fund.screen(resume_dir=stopped, budget=5))["status"] == "complete"
    assert [len(call.pictures) for call in fund.calls("transcript")] == [8]
    assert not any("mends" in call.user for call in fund.calls())
    fund.screen(resume_dir=stopped)
    assert fund.calls() == []


def test_a_simulated_seat_says_that_its_transcript_is_simulated(fund):
    material = outcomes(fund.screen("decks", vision=True, use_mock=True))["Bolt"]["deal"]["material"]
    assert len(material) == 3 and all("Simulated" in part["value"] for part in material[1:])
