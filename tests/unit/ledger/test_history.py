import json
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest

from incubator.errors import ConfigError, LedgerError
from incubator.ledger import Ledger
from incubator.ledger.database import VARIABLE
from incubator.store.folder import RunFolder
from tests.support.command import invoke
from tests.support.ledgers import amended, night, retitled
from tests.support.postgres import postgres_url


@pytest.fixture(autouse=True)
def no_shared_ledger(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


@pytest.fixture(params=["sqlite", "postgresql"])
def out(request, tmp_path, monkeypatch):
    with ExitStack() as stack:
        if request.param == "postgresql":
            monkeypatch.setenv(VARIABLE, stack.enter_context(postgres_url()))
        yield tmp_path


def as_json(command, out, *arguments):
    return json.loads(invoke(command, "--out", out, "--json", *arguments).stdout)


def test_runs_are_listed_newest_first_and_simulated_ones_apart(out):
    first = night(out, 1)
    night(out, 2, cost_usd=None, status="partial")
    night(out, 3, simulated=True)
    newer, older = as_json("history", out)["runs"]
    assert (newer["run_id"], newer["status"], newer["cost_usd"]) == ("002", "partial", None)
    assert (older["ideas"], older["cost_usd"]) == (12, 5)
    assert older["winners"][0]["idea_id"] == first.rankings.portfolio.standings[0].idea_id
    assert [run["run_id"] for run in as_json("history", out, "--simulated")["runs"]] == ["003"]
    assert as_json("leaderboard", out)["runs"] == 2
    shown = invoke("history", "--out", out, "--limit", 1).stdout
    assert "cost unknown" in shown
    assert "run_001" not in shown
    assert "newest 1 of 2" in shown
    assert invoke("history", "--out", out, "--simulated").stdout.startswith("Simulated")


def test_a_query_is_text_in_any_case_and_script(out):
    titles = ["100% Straße", "snake_case ÉCOLE", "Склад a/b c\\d", "O'Neil; --"]
    retitled(night(out, 1), *titles)
    retitled(night(out, 2, simulated=True), *titles)
    expected = {
        "%": 0,
        "STRASSE": 0,
        "_": 1,
        "e\u0301cole SNAKE": 1,
        "СКЛАД": 2,
        "/": 2,
        "\\": 2,
        "o'neil;": 3,
    }
    for query, position in expected.items():
        assert [idea["title"] for idea in as_json("history", out, query)["ideas"]] == [titles[position]]
    assert [idea["title"] for idea in as_json("history", out, "i0002")["ideas"]] == [titles[2]]
    assert as_json("history", out, "école", "склад")["ideas"] == []
    assert as_json("history", out, "flat fee", "--limit", 2)["total"] == 12
    assert "No idea contains" in invoke("history", "zeppelin", "--out", out).stderr
    with pytest.raises(ConfigError, match="500 characters"):
        invoke("history", "x" * 501, "--out", out)


def test_a_run_is_killed_once_nothing_holds_its_folder(out):
    def statuses(where=out):
        return as_json("history", where)["runs"][0]["status"], as_json("history", where, "i0000")["ideas"][0][
            "run_status"
        ]

    run = night(out, 1, status="running")
    held = RunFolder(run.folder, simulated=False)
    assert statuses() == ("running", "running")
    held.release()
    assert statuses() == ("killed", "killed")
    assert "incubator run --resume" in invoke("history", "--out", out).stdout
    assert ">stopped<" in (out / "index.html").read_text(encoding="utf-8")
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("This run stopped", "incubator run --resume", '"../index.html"'))

    # As on another machine that shares the ledger, and cannot tell.
    shutil.move(run.folder, out / "elsewhere")
    assert statuses() == ("running", "running")
    assert not run.folder.exists()
    amended(run, status="complete")
    assert statuses() == ("complete", "complete")


def test_a_record_id_is_found_even_in_rows_that_were_stored_without_it(tmp_path):
    wanted = night(tmp_path, 1, own_ideas=True).ideas[7]
    invoke("history", "--out", tmp_path)
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as stored, stored:
        stored.execute("UPDATE incubator_ideas SET search_text = lower(title)")
        stored.execute("UPDATE incubator_runs SET fingerprint = substr(fingerprint, 3)")
    [found] = as_json("history", tmp_path, wanted.source.source_id)["ideas"]
    assert found["idea_id"] == wanted.idea_id


def test_scores_are_labelled_and_a_partial_run_is_marked_everywhere(tmp_path):
    first = night(tmp_path, 1, status="partial").rankings.portfolio.standings[0]
    shown = invoke("history", first.idea_id, "--out", tmp_path, "--rebuild", columns=400).stdout
    for words in ("Advisors'", f"an investors' score of {first.score:.1f}", "partial run"):
        assert words in shown
    best = (tmp_path / "index.html").read_text().partition('class="stack best"')[2].partition("</table>")[0]
    assert best.count(">partial<") == 4
    assert "as far as they got: 1." in invoke("leaderboard", "--out", tmp_path).stdout


def test_titles_stay_text_in_the_terminal(tmp_path):
    retitled(night(tmp_path, 1), *["[/bold] :smile: \x1b]0;x\x07\x1b[2Jend"] * 4)
    for arguments in ([], ["smile"]):
        shown = invoke("history", "--out", tmp_path, *arguments).stdout
        assert "[/bold] :smile: end" in shown


@pytest.mark.parametrize("command", ["history", "leaderboard"])
def test_without_runs_it_says_what_to_do_and_creates_nothing(command, tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        result = invoke(command, "--out", folder)
        assert result.exit_code == 0
        assert "incubator run" in result.stderr
        assert not as_json(command, folder)["runs"]
    invoke("history", "--out", tmp_path, "--rebuild")
    assert list(tmp_path.iterdir()) == []
    night(tmp_path, 1, simulated=True)
    assert "Add --simulated" in invoke(command, "--out", tmp_path).stderr


def test_rebuild_mends_a_damaged_ledger_and_reports_a_damaged_folder(tmp_path):
    night(tmp_path, 1)
    (night(tmp_path, 2).folder / "run.json").write_text("[]")
    (tmp_path / "ledger.db").write_text("scrambled " * 200)
    with pytest.raises(LedgerError, match="--rebuild"):
        invoke("history", "--out", tmp_path)
    result = invoke("history", "--out", tmp_path, "--rebuild")
    assert "run_001" in result.stdout
    assert "Skipped run_002" in result.stderr
    assert "run_001" in (tmp_path / "index.html").read_text()


def test_a_ledger_that_cannot_be_written_still_shows_what_it_holds(tmp_path, monkeypatch):
    with Ledger.open(tmp_path) as ledger:
        ledger.record(night(tmp_path, 1))
    night(tmp_path, 2)
    # A file's mode would not stop root.
    connect = sqlite3.connect
    monkeypatch.setattr(
        "sqlite3.dbapi2.connect", lambda file, **options: connect(f"file:{file}?mode=ro", uri=True, **options)
    )
    result = invoke("history", "--out", tmp_path)
    assert "run_001" in result.stdout
    assert "may be missing" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"format_version":2', '"format_version":3', "format version 3, and this incubator reads versions"),
        (
            '"pipeline":{',
            '"pipeline":{"knob":1,',
            "settings.pipeline.knob, which this incubator does not know",
        ),
        ('"format_version":2,', "", "it has no format_version"),
        ('"status":"complete"', '"status":7', "(status: Input should be"),
    ],
)
def test_a_folder_that_cannot_be_read_is_explained_and_left_alone(tmp_path, old, new, told):
    manifest = night(tmp_path, 1).folder / "run.json"
    manifest.write_text(text := manifest.read_text().replace(old, new))
    assert told in invoke("history", "--out", tmp_path, "--rebuild").stderr
    assert manifest.read_text() == text
