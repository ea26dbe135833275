import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import inspect, select

from incubator.errors import LedgerError
from incubator.ledger import Claim, Ledger, migrations, tables
from incubator.ledger.database import VARIABLE, postgres_address
from incubator.ledger.history import best_ventures
from incubator.money.journal import Charge, Journal
from incubator.schemas.ideas import PastIdea, RepeatCheck
from tests.support.ledgers import MONTH, amended, night, retitled
from tests.support.postgres import postgres_url
from tests.support.records import STARTED, changed, write_run


@pytest.fixture(autouse=True)
def no_shared_ledger(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


@pytest.fixture
def shared(monkeypatch):
    with postgres_url() as url:
        monkeypatch.setenv(VARIABLE, url)
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def out(request, tmp_path):
    if request.param == "postgresql":
        request.getfixturevalue("shared")
    return tmp_path / "out 100% ?#"


@pytest.fixture
def ledger(out):
    with Ledger.open(out) as ledger:
        yield ledger


def contents(ledger):
    with ledger.transaction() as connection:
        return {
            table.name.removeprefix("incubator_"): connection.execute(
                select(table).order_by(*table.primary_key)
            ).all()
            for table in tables.metadata.tables.values()
        }


def remembered(ledger, simulated=False):
    return ledger.past_ideas(simulated=simulated, excluding_run="")


def test_a_run_is_stored_whole_and_only_once(ledger, out):
    run = night(out, 1)
    ledger.record(run)
    stored = contents(ledger)
    assert {name: len(rows) for name, rows in stored.items()} == {
        "version": 1,
        "runs": 1,
        "ideas": 12,
        "ventures": 4,
        "providers": 4,
        "spend": 1,
        "deals": 0,
    }
    ranks = {standing.idea_id: standing.rank for standing in run.rankings.portfolio.standings}
    assert {row.idea_id: row.rank for row in stored["ventures"]} == ranks
    ledger.record(run)
    assert contents(ledger) == stored
    assert Ledger.rebuild(out) == []
    assert contents(ledger) == stored


def test_a_users_own_rows_are_never_past_ideas(ledger, out):
    ledger.record(night(out, 1, own_ideas=True))
    ledger.record(night(out, 2))
    assert {idea.run_id for idea in remembered(ledger)} == {"002"}


def test_past_ideas_are_oldest_first_without_repeats_or_simulated_runs(ledger, out):
    late, early = night(out, 2, ideas=4), night(out, 1, ideas=5)
    *kept, repeat = early.ideas
    original = PastIdea(run_id="001", idea_id="i0000", title="T", summary="S")
    check = RepeatCheck(
        idea_id=repeat.idea_id,
        same_as="i0000",
        rationale="Same.",
        checker_provider="gemini",
        idea=repeat,
        repeats=original,
        set_aside=True,
    )
    for run in (late, changed(early, ideas=kept, repeat_checks=[check]), night(out, 3, simulated=True)):
        ledger.record(run)
    assert [(idea.run_id, idea.idea_id) for idea in remembered(ledger)] == [
        (run_id, f"i000{n}") for run_id in ("001", "002") for n in range(4)
    ]
    assert {idea.run_id for idea in ledger.past_ideas(simulated=False, excluding_run="001")} == {"002"}
    assert {idea.run_id for idea in remembered(ledger, simulated=True)} == {"003"}
    assert [(row.idea_id, row.repeats_idea_id) for row in contents(ledger)["ideas"] if row.set_aside] == [
        ("i0004", "i0000")
    ]


def test_text_that_a_database_refuses_is_stored(ledger, out):
    run = night(out, 1)
    ledger.record(changed(run, ideas=[changed(run.ideas[0], title="a\0b\ud800 '); --")]))
    assert remembered(ledger)[0].title == "ab? '); --"


def test_sync_takes_in_new_and_changed_folders_and_reports_the_rest(ledger, out):
    first, second, third = (night(out, n) for n in (1, 2, 3))
    (second.folder / "stage1_ideas.jsonl").write_text("{")
    amended(third, format_version=9)
    shutil.copytree(first.folder, out / "run_001 copy")
    copy, damaged, newer = ledger.sync(out)
    assert "copy of run_001" in copy
    assert "run_002" in damaged
    assert "Upgrade" in newer
    assert {idea.run_id for idea in remembered(ledger)} == {"001"}
    assert ledger.month_spend(MONTH) == 10
    write_run(second)
    retitled(first, "Renamed")
    ledger.sync(out)
    assert remembered(ledger)[0].title == "Renamed"
    assert ledger.month_spend(MONTH) == 10


def test_sync_reads_no_unchanged_folder_even_after_a_move(tmp_path, monkeypatch):
    with Ledger.open(tmp_path / "a") as ledger:
        ledger.record(night(tmp_path / "a", 1))
    moved = (tmp_path / "a").rename(tmp_path / "b")
    monkeypatch.setattr("incubator.ledger.ledger.read_run", lambda folder: pytest.fail(f"read {folder}"))
    with Ledger.open(moved) as ledger:
        assert ledger.sync(moved) == []
        assert (moved / contents(ledger)["runs"][0].folder).is_dir()


def test_a_slow_sync_does_not_undo_a_run_that_finishes_meanwhile(ledger, out, monkeypatch):
    running = night(out, 1, status="running")

    def read_while_it_finishes(folder):
        ledger.record(amended(running, status="complete"))
        return running

    monkeypatch.setattr("incubator.ledger.ledger.read_run", read_while_it_finishes)
    ledger.sync(out)
    assert contents(ledger)["runs"][0].status == "complete"


def test_a_ledger_deleted_under_a_run_still_counts_other_runs(tmp_path):
    with Ledger.open(tmp_path) as ledger:
        ledger.record(night(tmp_path, 1))
        (tmp_path / "ledger.db").unlink()
        assert ledger.claim("live", MONTH, spent=0, held=2, ceiling=6) == Claim(False, 5, False)


def test_rebuild_forgets_a_deleted_run_but_not_its_spend_or_live_claims(tmp_path):
    with Ledger.open(tmp_path) as ledger:
        ledger.record(gone := night(tmp_path, 1))
        ledger.record(night(tmp_path, 2, status="running", cost_usd=1))
        ledger.claim("002", MONTH, spent=2, held=1, ceiling=None)
        shutil.rmtree(gone.folder)
        Ledger.rebuild(tmp_path)
        assert {idea.run_id for idea in remembered(ledger)} == {"002"}
        assert ledger.month_spend(MONTH) == 8


def test_rebuild_keeps_the_rows_of_other_output_folders(shared, tmp_path):
    with Ledger.open(tmp_path / "a") as ledger:
        ledger.record(night(tmp_path / "a", 1))
        night(tmp_path / "b", 2)
        Ledger.rebuild(tmp_path / "b")
        assert {idea.run_id for idea in remembered(ledger)} == {"001", "002"}
    assert not list(tmp_path.glob("*/ledger.db"))


def test_a_file_that_is_no_database_is_refused_then_set_aside(tmp_path):
    night(tmp_path, 1)
    (tmp_path / "ledger.db").write_bytes(b"not a database" * 100)
    with pytest.raises(LedgerError, match="history --rebuild"):
        Ledger.open(tmp_path)
    [note] = Ledger.rebuild(tmp_path)
    [aside] = tmp_path.glob("ledger.db.damaged-*")
    assert aside.name in note
    assert aside.read_bytes() == b"not a database" * 100
    with Ledger.open(tmp_path) as ledger:
        assert len(remembered(ledger)) == 12


@pytest.mark.parametrize(
    "garbling",
    [
        "UPDATE incubator_ideas SET title = CAST(x'ff' AS TEXT) WHERE position = 3",
        "UPDATE incubator_runs SET fingerprint = CAST(x'ff' AS TEXT)",
        "UPDATE incubator_ventures SET rank = 'first'",
        "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_garbled_value_is_called_damage_and_a_rebuild_mends_it(tmp_path, garbling):
    def use():
        with Ledger.open(tmp_path) as ledger:
            ledger.sync(tmp_path)
            return len(remembered(ledger)), len(best_ventures(ledger, simulated=False, limit=9))

    night(tmp_path, 1)
    use()
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as raw:
        raw.executescript(garbling)
    with pytest.raises(LedgerError, match="history --rebuild"):
        use()
    Ledger.rebuild(tmp_path)
    assert use() == (12, 4)


def test_a_live_claim_outlasts_the_repair_of_a_damaged_page(tmp_path):
    with Ledger.open(tmp_path) as ledger:
        ledger.record(night(tmp_path, 1, status="running", cost_usd=1))
        ledger.claim("001", MONTH, spent=3, held=4, ceiling=None)
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as raw:
            [[page]] = raw.execute("SELECT rootpage FROM sqlite_master WHERE name = 'incubator_ideas'")
            [[size]] = raw.execute("PRAGMA page_size")
        with (tmp_path / "ledger.db").open("r+b") as file:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)
        with pytest.raises(LedgerError, match="damaged"):
            remembered(ledger)
        Ledger.rebuild(tmp_path)
        assert len(remembered(ledger)) == 12
        assert ledger.claim("other", MONTH, spent=0, held=1, ceiling=7) == Claim(False, 7, True)


UNDO = {
    "0003": [
        "CREATE TABLE incubator_scores (run_id TEXT PRIMARY KEY, score FLOAT NOT NULL)",
        "INSERT INTO incubator_scores VALUES ('001', 7)",
        "ALTER TABLE incubator_providers ADD COLUMN opinions INTEGER NOT NULL DEFAULT 3",
        "CREATE TABLE incubator_answers (run_id TEXT, basis TEXT)",
        "ALTER TABLE incubator_deals DROP COLUMN company",
        "ALTER TABLE incubator_deals ADD COLUMN fresh BOOLEAN NOT NULL DEFAULT false",
    ],
    "0002": [
        "DROP TABLE incubator_deals",
        "DROP TABLE incubator_answers",
        "ALTER TABLE incubator_runs DROP COLUMN kind",
    ],
}


def take_back_to(revision, ledger):
    with ledger.transaction(write=True) as connection:
        for statement in (step for later, steps in UNDO.items() if later > revision for step in steps):
            connection.exec_driver_sql(statement)
        connection.execute(tables.version.update().values(version_num=revision))


@pytest.mark.parametrize("revision", migrations.REVISIONS[:-1])
def test_an_older_ledger_keeps_its_rows_and_gets_the_tables_of_a_new_one(ledger, out, revision):
    ledger.record(night(out, 1))
    stored = contents(ledger)
    take_back_to(revision, ledger)
    with Ledger.open(out) as migrated:
        assert contents(migrated) == stored
        with migrated.transaction() as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
            for name, table in tables.metadata.tables.items():
                key = inspect(connection).get_pk_constraint(name)["constrained_columns"]
                assert key == table.primary_key.columns.keys()


def test_a_migration_that_fails_changes_nothing(ledger, out):
    take_back_to("0002", ledger)
    with ledger.transaction(write=True) as connection:
        connection.exec_driver_sql("ALTER TABLE incubator_providers RENAME TO elsewhere")
    with pytest.raises(LedgerError):
        Ledger.open(out)
    with ledger.transaction() as connection:
        assert migrations.stored_revision(connection) == "0002"
        assert connection.exec_driver_sql("SELECT score FROM incubator_scores").all() == [(7,)]


def test_a_newer_ledger_is_refused_and_left_alone(ledger, out):
    with ledger.transaction() as connection:
        connection.execute(tables.version.update().values(version_num="9999"))
    for attempt in (Ledger.open, Ledger.rebuild):
        with pytest.raises(LedgerError, match=r"'9999'.*Upgrade incubator"):
            attempt(out)


def test_a_new_ledger_opens_without_alembic(tmp_path):
    script = (
        "import pathlib, sys; from incubator.ledger import Ledger;"
        "Ledger.open(pathlib.Path(sys.argv[1])); sys.exit('alembic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0


def test_an_output_folder_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(LedgerError, match="can be written"):
        Ledger.open(tmp_path / "out")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+asyncpg"])
def test_other_spellings_of_the_url_connect(shared, monkeypatch, tmp_path, scheme):
    monkeypatch.setenv(VARIABLE, f"{shared.replace('postgresql', scheme, 1)}?ssl=prefer")
    with Ledger.open(tmp_path) as ledger:
        assert ledger.month_spend(MONTH) == 0


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://me:Xy1Zq2@{place}/db",
        "postgresql://me:Xy1@Zq2@{place}/db",
        "postgresql://me:Xy1/#Zq2@{place}/db",
        "postgresql://me@{place}/db?password=Xy1Zq2",
        "postgresql://{place}/db?password=Xy1@Zq2",
        "postgresql://me:Xy1Zq2",
        "mysql://me:Xy1Zq2@{place}/db",
        "password=Xy1Zq2",
    ],
)
def test_no_failure_shows_the_password(template, tmp_path, monkeypatch, caplog):
    caplog.set_level("DEBUG")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv(VARIABLE, template.format(place=f"127.0.0.1:{not_listening.getsockname()[1]}"))
        with pytest.raises(LedgerError, match=VARIABLE) as failure:
            Ledger.open(tmp_path)
    shown = "".join(traceback.format_exception(failure.value)) + caplog.text
    assert "Xy1" not in shown
    assert "Zq2" not in shown


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("aZ09 @:/?#%&=+[]\\é密🦷\n", min_size=1))
def test_any_encoded_password_is_read_back(password):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(VARIABLE, f"postgres://me:{quote(password, safe='')}@127.0.0.1:5/db")
        url = postgres_address()
    assert (url.username, url.password, url.host, url.port) == ("me", password, "127.0.0.1", 5)


def test_a_claim_must_fit_beside_the_others(ledger):
    assert ledger.claim("a", MONTH, spent=0.1, held=0.2, ceiling=0.3) == Claim(True, 0, False)
    assert ledger.claim("a", MONTH, spent=3, held=4, ceiling=10).granted
    assert ledger.claim("b", MONTH, spent=0, held=3, ceiling=10) == Claim(True, 7, True)
    assert ledger.claim("b", MONTH, spent=1, held=3, ceiling=10) == Claim(False, 7, True)
    assert ledger.month_spend(MONTH, excluding_run="a") == 3
    assert ledger.claim("a", MONTH, spent=6, held=0, ceiling=1).granted
    assert ledger.claim("b", MONTH, spent=50, held=0, ceiling=None) == Claim(True, 6, False)
    assert ledger.claim("c", "2026-04", spent=0, held=10, ceiling=10).granted
    for month, held in [("March", 1), (MONTH, float("nan")), (MONTH, -1)]:
        with pytest.raises(LedgerError):
            ledger.claim("a", month, spent=0, held=held, ceiling=None)
    assert ledger.month_spend(MONTH) == 56


def test_a_killed_run_keeps_its_claim_but_is_not_waited_for(ledger, monkeypatch):
    ledger.claim("killed", MONTH, spent=1, held=2, ceiling=None)
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert ledger.claim("b", MONTH, spent=0, held=1, ceiling=3) == Claim(False, 3, False)


def test_only_a_finished_manifest_replaces_a_claim(ledger, out):
    ledger.record(run := night(out, 1, status="running", cost_usd=1))
    ledger.claim("001", MONTH, spent=2, held=3, ceiling=10)
    ledger.record(run)
    assert ledger.month_spend(MONTH) == 5
    ledger.record(amended(run, status="partial", spend_by_month={MONTH: 2.5, "2026-04": 1}))
    assert (ledger.month_spend(MONTH), ledger.month_spend("2026-04")) == (2.5, 1)


def test_what_a_run_holds_is_not_counted_again_from_its_manifest(ledger, out):
    ledger.claim("001", MONTH, spent=2, held=3, ceiling=None)
    ledger.record(night(out, 1, status="running", cost_usd=5))
    assert ledger.month_spend(MONTH) == 5


def test_a_killed_run_counts_for_every_call_in_its_journal(ledger, out):
    run = night(out, 1, status="running", cost_usd=1)
    ledger.sync(out)
    journal = Journal(run.folder / "spend.jsonl")
    call = {"call": "c", "step": "plan", "provider": "openai", "at": STARTED}
    journal.append(Charge(attempt="done", settled=True, cost_usd=2, **call))
    journal.append(Charge(attempt="in flight", unconfirmed_usd=4, **call))
    for catch_up in (ledger.sync, Ledger.rebuild):
        catch_up(out)
        assert ledger.claim("next", MONTH, spent=0, held=1, ceiling=6) == Claim(False, 6, False)
    ledger.record(amended(run, status="complete", spend_by_month={MONTH: 3}))
    ledger.sync(out)
    assert ledger.month_spend(MONTH) == 3


def test_an_old_finished_manifest_does_not_undo_the_claim_of_a_resume(ledger, out):
    run = night(out, 1, status="partial")
    os.utime(run.folder / "run.json", (0, time.time() - 60))
    ledger.claim("001", MONTH, spent=5, held=3, ceiling=10)
    Ledger.rebuild(out)
    assert ledger.month_spend(MONTH) == 8


def test_simulated_spend_is_counted_apart(ledger, out):
    ledger.record(night(out, 1))
    ledger.record(night(out, 2, simulated=True, status="running"))
    assert ledger.claim("002", MONTH, spent=5, held=4, ceiling=9) == Claim(True, 0, False)
    assert ledger.claim("real", MONTH, spent=0, held=1, ceiling=6) == Claim(True, 5, False)
    assert ledger.month_spend(MONTH, simulated=True) == 9
    assert ledger.month_spend(MONTH, excluding_run="002") == 0


def test_threads_share_a_ledger(ledger):
    with ThreadPoolExecutor(16) as pool:
        claims = pool.map(lambda n: ledger.claim(f"run {n}", MONTH, spent=0, held=1, ceiling=20), range(40))
        assert sum(claim.granted for claim in claims) == 20


SPENDER = """
import pathlib, sys
import psycopg
from incubator.ledger import Ledger
out, name = sys.argv[1:]
print("ready", flush=True)
input()
with Ledger.open(pathlib.Path(out)) as ledger:
    print("open", flush=True)
    input()
    for attempt in range(40):
        # Each month has room for one dollar, so every month is a race.
        print(ledger.claim(name, f"{2000 + attempt}-01", spent=0, held=1, ceiling=1).granted)
"""


@pytest.mark.slow
def test_processes_migrate_once_and_never_pass_the_ceiling(out):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    spenders = [subprocess.Popen([sys.executable, "-c", SPENDER, out, name], **pipes) for name in "abc"]
    try:
        for step in ("ready\n", "open\n"):
            assert [spender.stdout.readline() for spender in spenders] == [step] * 3
            for spender in spenders:
                print(file=spender.stdin, flush=True)
        answers = [spender.communicate(timeout=120)[0].split() for spender in spenders]
    finally:
        for spender in spenders:
            spender.kill()
    assert [race.count("True") for race in zip(*answers, strict=True)] == [1] * 40
