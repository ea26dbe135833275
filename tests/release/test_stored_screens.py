"""Screens, marks, back-tests and checks of release 92f7408 open whole, and nothing is paid for twice."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from incubator import backtest, screen_deals
from tests.release.program_7c87fc1 import output_of
from tests.release.program_92f7408 import DEALS, by_merit, deals, stored
from tests.release.recorded import RECORDED, lost
from tests.release.test_stored_runs import files, paid_work, read

# On deals with an id column, with a `#` counter, with neither, and with a deck alone. Mossbank's was cleared.
MARKS = {"Kühlwacht": "meet", "Permitwren": "pass", "Brinewell": "meet", "Gullwire": "pass"}
MARKS |= {"Oxbowen": "meet", "Quillon": "pass"}
NOTES = {"Kühlwacht": "Met the founder in Münster.", "Oxbowen": "A customer called us."}
RECORDS = ("assessments.jsonl", "comparisons.jsonl", "diligence.jsonl", "decisions.jsonl", "evidence.jsonl")


@pytest.fixture
def release():
    return "92f7408"


@pytest.fixture
def server(server):
    server.script = by_merit
    return server


def bought(server):
    return Counter(f"{call.step} by {call.provider}" for call in server.calls if call.step != "preflight")


def marks(folder):
    return {name: row["mark"] for name, row in deals(folder).items() if row["mark"]}


def standing(folder):
    columns = ("verdict", "rank", "score", "score_low", "score_high", "opinions", "mark", "score_team")
    return {name: [row[column] for column in columns] for name, row in deals(folder).items()}


@pytest.mark.parametrize("name", ["first screen", "marked screen", "simulated screen"])
def test_a_complete_screen_is_reported_again_with_no_call_and_the_same_verdicts(server, name):
    folder = stored(name).absolute()
    released, records, memos = standing(folder), files(folder, *RECORDS), set(folder.glob("memos/*"))
    for report in (*memos, folder / "deals.csv", folder / "report.html"):
        report.unlink()

    assert screen_deals(resume_dir=folder) == folder

    assert server.calls == []
    assert standing(folder) == released
    assert lost(records, files(folder, *RECORDS)) == []
    assert memos and memos <= set(folder.glob("memos/*"))
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(company in page for company in released)


def test_a_killed_screen_buys_only_what_is_left(server):
    folder = stored("killed screen")
    released, journal = paid_work(folder), (folder / "spend.jsonl").read_bytes()
    Path("inbound.csv").unlink()

    screen_deals(resume_dir=folder)

    assert read(folder / "run.json")["status"] == "complete"
    assert Counter(row["verdict"] for row in deals(folder).values()) == {"meet": 2, "pass": 1}
    assert (
        bought(server) and bought(server) - Counter(RECORDED["92f7408"]["left to buy"]["killed screen"]) == {}
    )
    assert released and lost(released, paid_work(folder)) == []
    assert (folder / "spend.jsonl").read_bytes().startswith(journal)


@pytest.mark.parametrize("kept", ["both", "folders", "ledger"])
def test_the_next_screen_knows_every_deal_and_applies_the_marks(server, kept):
    released = standing(stored("marked screen"))
    if kept == "folders":
        Path("out/ledger.db").unlink()
    if kept == "ledger":
        for folder in Path("out").glob("run_*"):
            shutil.rmtree(folder)

    folder = screen_deals(DEALS, companies="companies.csv")

    assert marks(folder) == MARKS
    assert {row["change"] for row in deals(folder).values()} == {"same"}
    assert {name: row["previous_verdict"] for name, row in deals(folder).items()} == {
        name: row[0] for name, row in released.items()
    }
    # The prompts have changed since the release, so its opinions are bought again, once.
    server.calls.clear()
    assert standing(screen_deals(DEALS, companies="companies.csv")) == standing(folder)
    assert bought(server) == {}


@pytest.mark.parametrize("kept", ["everything", "the marks alone"])
def test_released_marks_follow_their_companies_to_new_rows_and_ids(server, kept):
    if kept == "the marks alone":
        Path("out/ledger.db").unlink()
        for folder in Path("out").glob("run_*"):
            shutil.rmtree(folder)
    rows = [line.partition(",")[2] for line in Path("numbered.csv").read_text().splitlines()[1:]]
    rows = ["Newcomer,Insures kites.", *rows]
    Path("numbered.csv").write_text("#,Company,Description\n" + "".join(map("{},{}\n".format, "1234", rows)))
    Path("crm.csv").write_bytes(Path("crm.csv").read_bytes().replace(b"D-", b"X-"))

    assert marks(screen_deals(DEALS, finalists=0)) == MARKS

    assert {call.material("deal")[0]["name"] for call in server.calls if "few barges" in call.user} == {
        "Gullwire"
    }
    output_of("mark Brinewell --note Salty.")
    assert marks(screen_deals(DEALS, finalists=0)) == MARKS


def test_a_released_mark_does_not_land_on_a_namesake(server):
    Path("plain.csv").write_text("Company,Description\nOxbowen,Payroll software for dentists.\n")
    folder = screen_deals(["plain.csv"], finalists=0)
    assert marks(folder) == {}
    assert "Your mark on Oxbowen was not applied" in (folder / "report.html").read_text(encoding="utf-8")


def test_judges_of_a_fresh_screen_hear_the_stored_notes(server):
    assert marks(screen_deals(DEALS, fresh=True)) == MARKS
    asked = [call for call in server.calls if call.step == "assessment"]
    for name, note in NOTES.items():
        assert {call.material("deal")[0]["name"] for call in asked if note in call.user} == {name}


def test_a_stored_back_test_gives_the_same_figures_with_no_call(server):
    folder = stored("back-test")
    released = files(folder, "backtest.json", "backtest.csv")
    for name in (*released, "report.html"):
        (folder / name).unlink()
    # This baseline needs the embedding model, which is not here.
    del released["backtest.json"]["baselines"]["neighbours"]
    for row in released["backtest.csv"]:
        row.pop("neighbours", None)

    backtest(resume_dir=folder)

    assert server.calls == []
    assert lost(released, files(folder, "backtest.json", "backtest.csv")) == []
    assert (folder / "report.html").is_file()


def test_a_stored_check_gives_the_same_passes(server):
    folder = stored("check")
    released, journal = read(folder / "check.json"), (folder / "spend.jsonl").read_bytes()

    passes = json.loads(output_of(f"check --json --resume {folder.as_posix()}"))

    assert lost(released, read(folder / "check.json")) == []
    assert passes.keys() == {"openai", "anthropic", "deepseek", "gemini"}
    assert (folder / "spend.jsonl").read_bytes() == journal
