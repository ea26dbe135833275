"""Run folders of each release open whole, and resume without paying again."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from incubator import develop, run_pipeline
from tests.release import program_7c87fc1 as program
from tests.release import program_92f7408
from tests.release.recorded import RECORDED, lost

COMPLETE = [
    ("7c87fc1", "complete"),
    ("7c87fc1", "ideas complete"),
    ("92f7408", "run"),
    ("92f7408", "developed"),
]
HALF_FINISHED = [("7c87fc1", "killed"), ("7c87fc1", "ideas stopped"), ("92f7408", "killed run")]


def stored(name):
    if folder := RECORDED["7c87fc1"]["runs"].get(name):
        return Path("out", folder).absolute()
    return program_92f7408.stored(name).absolute()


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
    # A resume writes the manifest again, in today's format.
    for rewritten in ("format_version", "finished_at", "warnings", "settings"):
        del found["run.json"][rewritten]
    return found


def paid_work(folder):
    transcripts = files(folder, "transcripts/*.json")
    answered = {name: transcript for name, transcript in transcripts.items() if transcript.get("answer")}
    return answered | files(folder, "stage*.jsonl", "input_ideas.jsonl")


@pytest.mark.parametrize(("release", "name"), COMPLETE)
def test_a_complete_run_is_reported_again_with_no_call_and_the_same_ranking(server, name):
    folder = stored(name)
    released, memos = results(folder), set(folder.glob("memos/*.md"))
    for report in (*memos, *folder.glob("*.csv"), folder / "ranking.json", folder / "report.html"):
        report.unlink()

    assert (develop if name == "developed" else run_pipeline)(resume_dir=folder) == folder

    assert server.calls == []
    assert lost(released, results(folder)) == []
    assert memos and memos <= set(folder.glob("memos/*.md"))
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(venture["title"] in page for venture in released["portfolio_report.csv"])


@pytest.mark.parametrize(("release", "name"), HALF_FINISHED)
def test_a_half_finished_run_buys_only_what_is_left(release, server, name):
    folder, events = stored(name), []
    released, journal = paid_work(folder), (folder / "spend.jsonl").read_bytes()
    attempts = {line["attempt"]: line for line in read(folder / "spend.jsonl")}.values()

    run_pipeline(resume_dir=folder, emit=events.append)

    run = read(folder / "run.json")
    assert (run["status"], run["missing"]) == ("complete", [])
    assert {row["status"] for row in read(folder / "portfolio_report.csv")} == {"ranked"}

    bought = Counter(f"{call.step} by {call.provider}" for call in server.calls if call.step != "other")
    assert bought - Counter(RECORDED[release]["left to buy"][name]) == {}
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


@pytest.mark.parametrize(
    ("release", "name"), [("7c87fc1", "complete"), ("92f7408", "run"), ("92f7408", "developed")]
)
def test_a_stored_venture_is_developed_from_its_last_plan(server, name):
    old = stored(name)
    (last,) = (
        plan for plan in read(old / "stage2_final_plans.jsonl") if plan["founder_provider"] == "openai"
    )
    Path("notes.md").write_text("- Sell to farms.\n- Double the price.\n")

    new = develop(old, "openai", feedback="notes.md", max_iterations=1)

    assert read(new / "run.json")["status"] == "complete"
    (asked,) = (call.user for call in server.calls if call.step == "plan")
    assert last["problem"] in asked and "Double the price." in asked
    (plan,) = read(new / "stage2_final_plans.jsonl")
    assert (plan["idea_id"], plan["version"]) == (last["idea_id"], last["version"] + 1)
    assert "numbers" not in last and plan["computed"]["tam"] > 0
    assert f"../{old.name}/report.html" in (new / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("release", ["92f7408"])
def test_founders_hear_a_stored_mark_on_an_idea(server):
    marked = read(Path("out/marks.jsonl"))[-1]

    run_pipeline(ideas_per_provider=1, max_iterations=1)

    asked = [call.user for call in server.calls if call.step == "ideas"]
    assert asked and all(marked["note"] in prompt and marked["name"] in prompt for prompt in asked)


@pytest.mark.parametrize("release", ["7c87fc1"])
def test_the_users_files_still_match_their_stored_hashes(server):
    """The resume above reads the companies from their stored path. Here they are named again, elsewhere."""
    shutil.move("companies.csv", "moved.csv")
    resume = f"run --resume '{stored('ideas stopped')}' --ideas ideas.csv --thesis thesis.md --estimate-cost"
    program.output_of(f"{resume} --companies moved.csv")

    Path("edited.csv").write_bytes(Path("moved.csv").read_bytes().replace(b"dairy", b"beef"))
    refused = program.incubator(f"{resume} --companies edited.csv")
    assert refused.code == 2 and "edited.csv" in refused.errors
