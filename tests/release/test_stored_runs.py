"""Run folders of the release open whole, and resume without paying again."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from incubator import run_pipeline
from tests.release import program
from tests.release.recorded import RECORDED, lost

HALF_FINISHED = ["killed", "ideas stopped"]


def stored(name):
    return Path("out", RECORDED["runs"][name]).absolute()


def read(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    return json.loads(path.read_bytes())


def files(folder, *patterns):
    return {path.name: read(path) for pattern in patterns for path in folder.glob(pattern)}


def results(folder):
    found = files(folder, "*.jsonl", "*.csv", "ranking.json", "run.json")
    for ranking in found["ranking.json"].values():
        if isinstance(ranking, dict):
            ranking.pop("notes", None)
    for reworded in ("finished_at", "warnings", "settings"):
        del found["run.json"][reworded]
    return found


def paid_work(folder):
    transcripts = files(folder, "transcripts/*.json")
    answered = {name: transcript for name, transcript in transcripts.items() if transcript.get("answer")}
    return answered | files(folder, "stage*.jsonl", "input_ideas.jsonl")


@pytest.mark.parametrize("name", ["complete", "ideas complete"])
def test_a_complete_run_is_reported_again_with_no_call_and_the_same_ranking(server, name):
    folder = stored(name)
    released, memos = results(folder), set(folder.glob("memos/*.md"))
    for report in (*memos, *folder.glob("*.csv"), folder / "ranking.json", folder / "report.html"):
        report.unlink()

    assert run_pipeline(resume_dir=folder) == folder

    assert server.calls == []
    assert lost(released, results(folder)) == []
    assert memos and memos <= set(folder.glob("memos/*.md"))
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(venture["title"] in page for venture in released["portfolio_report.csv"])


@pytest.mark.parametrize("name", HALF_FINISHED)
def test_a_half_finished_run_buys_only_what_is_left(server, name):
    folder, events = stored(name), []
    released, journal = paid_work(folder), (folder / "spend.jsonl").read_bytes()
    attempts = {line["attempt"]: line for line in read(folder / "spend.jsonl")}.values()

    run_pipeline(resume_dir=folder, emit=events.append)

    run = read(folder / "run.json")
    assert (run["status"], run["missing"]) == ("complete", [])
    assert {row["status"] for row in read(folder / "portfolio_report.csv")} == {"ranked"}

    bought = Counter(f"{call.step} by {call.provider}" for call in server.calls if call.step != "other")
    assert bought - Counter(RECORDED["left to buy"][name]) == {}
    sent = {f"{event.data['call']}.json" for event in events if event.type == "call_started"}
    assert sent and not sent & released.keys()

    today = paid_work(folder)
    for file, records in released.items():
        if isinstance(records, list) and file in today:
            # A file that was cut short gains records, in the order of the seats.
            today[file] = [new for new in today[file] if any(not lost(old, new) for old in records)]
    assert lost(released, today) == []

    assert (folder / "spend.jsonl").read_bytes().startswith(journal)
    assert run["cost_usd"] == pytest.approx(sum(line["cost_usd"] for line in attempts) + server.billed_usd)
    assert run["unconfirmed_usd"] == pytest.approx(sum(line["unconfirmed_usd"] for line in attempts))


def test_the_users_files_still_match_their_stored_hashes(server):
    """The resume above reads the companies from their stored path. Here they are named again, elsewhere."""
    shutil.move("companies.csv", "moved.csv")
    resume = f"run --resume '{stored('ideas stopped')}' --ideas ideas.csv --thesis thesis.md --estimate-cost"
    program.output_of(f"{resume} --companies moved.csv")

    Path("edited.csv").write_bytes(Path("moved.csv").read_bytes().replace(b"dairy", b"beef"))
    refused = program.incubator(f"{resume} --companies edited.csv")
    assert refused.code == 2 and "edited.csv" in refused.errors
