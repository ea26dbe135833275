"""The list of ventures, and what a partner does on one's page."""

from html import unescape
from pathlib import Path
from urllib.parse import urljoin

import pytest
from lxml.html import fromstring

from incubator.report.portfolio.write import write_reports
from incubator.schemas.ranking import Rankings
from incubator.store.marks import read_marks
from incubator.web import ventures
from tests.support.ledgers import night, retitled
from tests.support.records import changed, with_numbers, write_run
from tests.support.workspace import with_own_ids

HOSTILE = '"><script>alert(1)</script>'


def titles(web, **query):
    return fromstring(web.get("/workspace/ventures", params=query).text).xpath("//td/a/strong/text()")


@pytest.fixture
def run(web):
    run = with_numbers(night(web.here.out, 0, simulated=True))
    write_run(run)
    return run


@pytest.fixture
def address(run):
    return f"/workspace/ventures/{run.folder.name}/{run.ventures[0].idea.idea_id}"


def test_the_front_page_of_a_new_folder_leads_to_a_start(web):
    assert "None yet" in web.get("/").text


def test_all_nights_are_one_list_to_search_sort_and_page(web, monkeypatch):
    for number, first in enumerate(["Zebra crossings", "Äpfel im Abo"]):
        with_own_ids(retitled(night(web.here.out, number, ideas=4), first))
    newest = titles(web)
    page = fromstring(web.get("/workspace/ventures?order=score").text)
    scores = [float(score) for score in page.xpath("//td[@data-label='Score']/text()")]

    assert len(newest) == 8
    assert newest.index("Äpfel im Abo") < 4 <= newest.index("Zebra crossings")
    assert titles(web, q="ABO äpfel") == ["Äpfel im Abo"]
    assert titles(web, q="abo zebra") == []
    assert scores == sorted(scores, reverse=True)
    monkeypatch.setattr(ventures, "PAGE_ROWS", 5)
    assert titles(web) + titles(web, skip=5) == newest


def test_words_of_models_and_partners_stay_text(web):
    run = retitled(night(web.here.out, 0, ideas=4), HOSTILE)
    address = f"/workspace/ventures/{run.folder.name}/{run.ideas[0].idea_id}"
    web.post(f"{address}/mark", data={"note": f"</textarea>{HOSTILE}"})

    for page in (address, f"/workspace/ventures?q={HOSTILE}", "/workspace/runs/run_000"):
        text = web.get(page).text
        assert HOSTILE in unescape(text)
        assert "<script>" not in text


def test_every_link_of_a_venture_leads_somewhere(web, run, address):
    write_reports(run)
    page = fromstring(web.get(address).text)
    links = {link.text_content(): urljoin(address, link.get("href")) for link in page.xpath("//main//a")}

    assert {"Workbook", "Deck"} <= links.keys()
    assert {web.get(link).status_code for link in links.values()} == {200}
    assert "Simulated" in page.xpath("string(//p[@class='eyebrow'])")


def test_a_mark_and_its_note_are_kept_apart_and_cleared(web, run, address):
    def after(**fields):
        web.post(f"{address}/mark", data=fields)
        [mark] = read_marks(web.here.out, simulated=True)
        return mark.subject_id, mark.verdict, mark.note

    idea = run.ventures[0].idea
    assert after(verdict="", note="Hm") == (idea.idea_id, None, "Hm")
    assert after(verdict="meet", note="Call Ana") == (idea.idea_id, "meet", "Call Ana")
    assert titles(web, q="meet ana") == [idea.title]
    [saving] = fromstring(web.get(address).text).xpath("//button[.='Save the note']/@value")
    assert after(verdict=saving, note="") == (idea.idea_id, "meet", "")
    assert after(verdict="clear", note="Left in the box") == (idea.idea_id, None, "")


def test_a_users_own_idea_is_not_marked_since_founders_would_read_it(web):
    run = night(web.here.out, 0, own_ideas=True)
    address = f"/workspace/ventures/run_000/{run.ventures[0].idea.idea_id}"

    assert not fromstring(web.get(address).raise_for_status().text).xpath("//*[@id='mark']")
    assert web.post(f"{address}/mark", data={"verdict": "meet"}).status_code == 404
    assert not read_marks(web.here.out, simulated=False)


def test_an_assumption_moves_the_sums_and_can_be_fixed(web, address):
    tried = {"price": "1,200", "gross_margin": "50%", "acquisition_cost": "600", "buyers": "20,000"}
    plain, moved = (fromstring(web.get(address, params=query).text) for query in ({}, tried))

    assert moved.xpath("//*[@id='outlook']//dt[.='Payback']/../dd/text()") == ["12.0 months"]
    assert moved.xpath("//polyline/@points") != plain.xpath("//polyline/@points")
    assert not plain.xpath("//*[@id='outlook']//button")

    priced = web.post(moved.xpath("//*[@id='outlook']//button/@formaction")[0])
    web.post(priced.url)

    assert web.prefect.runs[0]["parameters"]["set"] == [
        "price=1,200",
        "gross_margin=50%",
        "acquisition_cost=600",
    ]


@pytest.mark.parametrize("typed", [{"price": "-1"}, {"price": "nan"}, {"gross_margin": "140%"}])
def test_a_number_that_is_none_says_what_to_write(web, address, typed):
    page = fromstring(web.get(address, params=typed).text)

    assert "must be" in page.xpath("string(//*[@id='outlook'])")
    assert not page.xpath("//*[@id='outlook']//button")


def test_feedback_and_files_of_notes_go_to_develop(web, run, address):
    files = {"files": ("../../calls.md", b"Five of six owners would pay.")}
    priced = web.post(f"{address}/develop", data={"feedback": "pipeline.yaml"}, files=files)
    web.post(priced.url)

    [started] = web.prefect.runs
    given = started["parameters"]
    [notes] = map(Path, given["notes"])
    assert (started["flow"], given["run_dir"]) == ("incubator-develop", str(run.folder))
    assert Path(given["feedback"]).read_text() == "pipeline.yaml"
    assert (notes.parents[2], notes.name) == (web.here.out, "calls.md")
    assert "Type feedback" in web.post(f"{address}/develop", data={"feedback": " "}).text


def test_a_question_is_priced_like_any_paid_action(web, run):
    priced = web.post(
        "/workspace/ask", data={"subject": run.ventures[0].idea.idea_id, "question": "Who pays?"}
    )
    web.post(priced.url)

    assert "Likely cost" in priced.text
    assert [(one["flow"], one["parameters"]["question"]) for one in web.prefect.runs] == [
        ("incubator-ask", "Who pays?")
    ]


def test_an_address_names_no_path(web, run):
    for address in ("ventures/%2E%2E/x", "ventures/run_000/x", "runs/%2E%2E", "runs/run_*", "runs/run_001"):
        assert web.get(f"/workspace/{address}").status_code == 404


@pytest.mark.parametrize("name", ["CON.md", "..", "a:b.md", "x" * 400 + ".md"])
def test_a_file_of_notes_stays_in_its_folder_whatever_its_name(web, address, name):
    web.post(f"{address}/develop", files={"files": (name, b"Owners would pay.")})

    [kept] = (web.here.out / "given").glob("*/*")
    assert kept.read_bytes() == b"Owners would pay."
    assert ":" not in kept.name
    assert kept.stem != "CON"


def test_notes_past_the_limit_are_not_kept(web, address):
    refused = web.post(f"{address}/develop", files={"files": ("calls.md", b"x" * 20_000_001)})

    assert "calls.md is over 20 MB" in refused.text
    assert not (web.here.out / "given").exists()


def test_develop_goes_on_from_a_later_run_that_was_cut_short(web, run, address):
    later = night(web.here.out, 1, simulated=True, status="partial")
    write_run(
        changed(later, rankings=Rankings(), ventures=[changed(v, decisions=[]) for v in later.ventures])
    )

    page = fromstring(web.get(address).text)
    web.post(web.post(f"{address}/develop", data={"feedback": "Go on."}).url)

    assert page.xpath("//*[@id='numbers']")
    assert len(page.xpath("//*[@id='history']/following::tbody[1]/tr")) == 2
    assert web.prefect.runs[0]["parameters"]["run_dir"] == str(later.folder)
