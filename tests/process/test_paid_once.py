"""Night after night on a list that drifts, no answer is bought twice and no mark goes astray."""

import csv
import os
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from incubator import screen_deals
from incubator.ledger import Ledger
from tests.process.test_screen import SEATS, by_number, export, mark
from tests.support.process import Meeting
from tests.support.search import KEY, KEY_VARIABLE, SearchService
from tests.support.studio import manifest


@pytest.fixture
def fund(studio):
    studio.configure(SEATS, finalists=2)
    studio.server.script = by_number
    return studio


def firm(n):
    words = f"Sells part {n} to plumbers in Leeds."
    return {"Company": f"Firm{n}", "Description": words, "Sector": "Trades", "Customers": f"{n} firms"}


def write(rows):
    with Path("crm.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return "crm.csv"


def numbered(rows):
    return [{"#": n} | row for n, row in enumerate(rows, start=1)]


def results(folder):
    with (folder / "deals.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def column(folder, name):
    return {firm: row[name] for firm, row in results(folder).items() if row[name]}


def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_a_week_on_a_drifting_list(fund):
    bought = Counter()

    def night(rows):
        folder = fund.screen(write(rows))
        bought.update(call.id for call in fund.answered())
        return folder

    firms = [firm(n) for n in range(1, 7)]
    night(numbered(firms))
    mark("Firm6", "--pass", "--note", "A fraud.")
    settled = night(numbered(firms))
    assert fund.calls() and all("Firm6" in call.user for call in fund.calls())

    ours = {
        name: {key: value for key, value in row.items() if key not in ("id", "name")} | {"location": "Leeds"}
        for name, row in results(settled).items()
    }
    for drift, rows in {
        "sorted": numbered(firms[::-1]),
        "given ids": [{"Record ID": f"A-{n}"} | row for n, row in enumerate(firms)],
        "ids passed round": [{"Record ID": f"A-{5 - n}"} | row for n, row in enumerate(firms)],
        "columns swapped": [dict(reversed(row.items())) for row in firms],
        "in capitals": [{key.upper(): value for key, value in row.items()} for row in firms],
        "written back": [row | ours[row["Company"]] for row in firms],
    }.items():
        folder = night(rows)
        assert not fund.calls(), drift
        assert set(column(folder, "change").values()) == {"same"}, drift
        assert column(folder, "mark") == {"Firm6": "pass"}, drift
        assert column(folder, "verdict") == column(settled, "verdict"), drift

    # A better company arrives in the first row, and takes a place while one vendor is down.
    tonight = numbered([firm(0), *firms])
    fund.server.fault = lambda call: (
        "bad_key" if call.provider == "openai" and call.step != "preflight" else None
    )
    outage = night(tonight)
    assert manifest(outage)["status"] == "partial" and not [c for c in fund.calls() if "fraud" in c.user]
    assert [column(outage, "verdict")[f"Firm{n}"] for n in range(4)] == ["meet", "meet", "meet", "pass"]
    assert column(outage, "memo").keys() == {"Firm0", "Firm1"}
    fund.server.fault = None
    night(tonight)
    assert {call.provider for call in fund.calls() if call.step != "comparison"} == {"openai"}

    last = night(tonight[:1] + tonight[2:])
    assert "No longer listed: Firm1 (was meet, rank 2)" in page(last)
    assert column(last, "previous_verdict")["Firm2"] == "meet"
    assert set(bought.values()) == {1}
    assert "first screen" not in page(night([firm(9)]))


@pytest.mark.parametrize("shared", ["kept", "deleted"])
def test_answers_outlive_the_folder_that_bought_them_and_a_moved_folder_is_whole(fund, shared):
    monday, tuesday = fund.screen(export(4)), fund.screen("crm.csv")
    shutil.rmtree(monday)
    if shared == "deleted":
        shutil.rmtree(fund.out / "answers")
    Ledger.rebuild(fund.out)
    fund.screen("crm.csv")
    assert not fund.calls()

    before = results(tuesday)
    Path("elsewhere").mkdir()
    moved = Path(shutil.move(tuesday, "elsewhere"))
    shutil.rmtree(fund.out)
    (moved / "deals.csv").unlink()
    assert results(fund.screen(resume_dir=moved)) == before and not fund.calls()


def test_an_old_screen_resumes_with_what_a_later_one_paid_for(fund):
    fund.configure(SEATS, finalists=2, concurrency=1, providers={"max_output_tokens": 1500})
    stopped = fund.screen(export(8), budget=0.025)
    later = fund.screen("crm.csv")
    assert manifest(stopped)["status"] == "partial" and fund.calls()
    fund.screen(resume_dir=stopped, budget=5)
    assert not fund.calls() and column(stopped, "verdict") == column(later, "verdict")


def test_two_screens_at_once_share_each_answer(fund):
    both_begun = Meeting(2 * len(SEATS))
    fund.server.fault = lambda call: both_begun.attend() if call.step == "preflight" else None
    fund.server.latency = 0.1
    with ThreadPoolExecutor(2) as threads:
        one, other = threads.map(screen_deals, [[export(5)]] * 2)
    assert both_begun.met and set(Counter(call.id for call in fund.calls()).values()) == {1}
    assert column(one, "score") == column(other, "score") and len(column(one, "score")) == 5


def test_what_a_fresh_screen_heard_stands_from_then_on(fund):
    before = fund.screen(export(3))
    fund.server.script = lambda call: (
        {"decision": "pass"} if call.step == "deal_decision" else by_number(call)
    )
    fresh = fund.screen("crm.csv", fresh=True, finalists=1)
    assert len(fund.calls("deal_decision")) == 2
    after = fund.screen("crm.csv", finalists=1)
    assert not fund.calls()
    assert "meet" in column(before, "verdict").values()
    assert {*column(fresh, "verdict").values(), *column(after, "verdict").values()} == {"pass"}


def test_no_model_is_asked_again_while_search_is_down_and_new_evidence_is_read_once(fund):
    os.environ[KEY_VARIABLE] = KEY
    with SearchService("tavily", *["bad request"] * 6) as service:
        fund.configure(SEATS, search=service.config, finalists=1)
        nights = []
        for _ in range(4):
            folder = fund.screen(export(2), search=True)
            nights.append(
                (len(fund.calls("diligence")), len(fund.calls("deal_decision")), len(service.requests))
            )
            assert results(fund.screen(resume_dir=folder))["Firm0"]["verdict"] == "meet" and not fund.calls()
    assert nights == [(3, 2, 3), (0, 0, 6), (3, 2, 9), (0, 0, 9)]


def test_an_id_marks_the_company_that_has_it_now_and_namesakes_must_be_told_apart(fund):
    def screen(*rows):
        headings = ("ID", "Company", "Description")
        return fund.screen(write([dict(zip(headings, row, strict=True)) for row in rows]), use_mock=True)

    anvils, payroll = ("Acme", "Forges anvils."), ("Bolt", "Payroll for dentists.")
    screen(("A", *anvils), ("B", *payroll))
    screen(("B", *anvils), ("A", *payroll), ("C", "Acme", "Insures kites."))
    assert mark("A", "--pass").startswith("Bolt: marked pass")
    with pytest.raises(ValueError, match=r"Several go by that name(.|\n)*Acme. Insures kites."):
        mark("Acme", "--pass")


def test_a_mark_from_a_simulated_screen_stays_out_of_a_real_one(fund):
    fund.screen(export(2), use_mock=True, finalists=0)
    mark("D-1", "--pass", "--note", "A fraud.")
    assert column(fund.screen("crm.csv", finalists=0), "mark") == {}
    assert not [call for call in fund.calls() if "fraud" in call.user]
