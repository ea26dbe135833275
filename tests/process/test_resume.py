"""A resume finishes a run with its stored settings, and pays for nothing twice."""

import errno
import json
import os
import shutil

import pytest

from incubator.calls.events import Events
from incubator.config.options import Options
from incubator.money.journal import Journal
from incubator.run.jobs.incubate import IncubateJob
from incubator.run.opening import open_run, resolve
from incubator.store import files
from tests.support.loopback import NAMES
from tests.support.night import PAIR, TINY, TINY_PAIR_CALLS, TRIO, repeated, stage_files
from tests.support.studio import SMALL, manifest, records


def finish(studio, folder, **arguments):
    studio.server.fault = None
    studio.run(resume_dir=folder, **arguments)
    run = manifest(folder)
    assert (run["status"], run["missing"], run["stop_reason"]) == ("complete", [], None)
    return run


def begun(**options):
    """The folder of a run that ended before its first pipeline call."""
    with open_run(IncubateJob(resolve(Options(**options, skip_preflight=True))), Events()) as run:
        run.gate.stop("Stopped for the test.")
    return run.folder.path


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_complete_run_resumes_with_no_call_and_no_key_after_a_move(studio):
    studio.configure(PAIR, **TINY)
    folder = studio.run()
    before, stages, sent = manifest(folder), stage_files(folder), len(studio.server.calls)
    moved = shutil.move(folder, studio.folder / "kept here")
    (studio.folder / "pipeline.yaml").unlink()
    for name in studio.server.env(PAIR):
        del os.environ[name]

    assert finish(studio, moved) == before
    assert (stage_files(moved), len(studio.server.calls)) == (stages, sent)
    assert not folder.exists()

    for saved in moved.glob("*/pitch_*_openai.json"):
        saved.unlink()
    with pytest.raises(ValueError, match="saved calls are gone"):
        studio.run(resume_dir=moved)
    assert stage_files(moved) == stages


@pytest.mark.parametrize("late_one_is_ready", [False, True])
def test_late_reviews_do_not_undo_what_was_built_without_them(studio, late_one_is_ready):
    """With the late review, the stopping rule would have gone the other way in round 2."""
    roles = {"founders": ["openai"], "investors": ["anthropic"]}
    studio.configure(TRIO, roles=roles, ideas_per_provider=1, max_iterations=3)
    early, late = (7, 10) if late_one_is_ready else (9, 2)

    def script(call):
        score = late if call.provider == "gemini" else early
        return {"readiness_score": score, "ready_for_pitch": score > 2} if call.step == "review" else {}

    studio.server.script = script
    studio.server.fault = lambda c: "no_credit" if c.provider == "gemini" and c.step == "review" else None
    folder = studio.run()
    plans, built = records(folder, "stage2_final_plans.jsonl"), len(studio.calls("plan"))
    rounds = 3 if late_one_is_ready else 2
    assert (manifest(folder)["status"], built) == ("partial", rounds)

    finish(studio, folder)
    assert (records(folder, "stage2_final_plans.jsonl"), len(studio.calls("plan"))) == (plans, built)
    assert len(records(folder, "stage2_all_reviews.jsonl")) == 2 * rounds
    assert len(studio.calls("pitch")) == len(studio.calls("decision")) == 1


def test_a_total_outage_in_mid_build_is_resumed_to_the_run_that_would_have_been(studio):
    studio.configure(PAIR, ideas_per_provider=1, max_iterations=2, patience=0)
    undisturbed = stage_files(studio.run(out="undisturbed"))
    studio.server.calls.clear()
    studio.server.fault = lambda _: "unavailable" if studio.calls("review") else None
    folder = studio.run()
    assert manifest(folder)["status"] == "failed"

    finish(studio, folder)
    assert stage_files(folder) == undisturbed
    assert repeated(studio) == 0


def test_half_written_files_lose_no_answer_and_no_spend(studio):
    studio.configure(PAIR, **SMALL)
    studio.server.fault = lambda call: "refusal" if call.step == "decision" else None
    folder = studio.run()
    stages = stage_files(folder)
    for path in (
        *folder.glob("transcripts/*"),
        *folder.glob("stage*"),
        folder / "spend.jsonl",
        folder / "ranking.json",
    ):
        cut_in_half(path)
    (folder / "choices.json").write_text('{"shortlists": {"idea-')
    (folder / "transcripts" / ".0a1b2c.tmp").write_text("{")

    run = finish(studio, folder)
    assert repeated(studio) == 0
    assert stage_files(folder) | {"stage3_decisions.jsonl": b""} == stages
    assert not list(folder.glob("**/*.tmp"))
    assert run["cost_usd"] + run["unconfirmed_usd"] >= studio.server.billed_usd * (1 - 1e-9)


def test_a_resume_reads_prefects_results_and_no_other_copy(studio):
    studio.configure(PAIR, **TINY)
    studio.server.fault = lambda call: "refusal" if call.step == "decision" else None
    folder = studio.run()
    cut_in_half(folder / "calls" / "ideas_all_openai.json")

    finish(studio, folder)
    assert [call.provider for call in studio.calls("ideas")[2:]] == ["openai"]


def test_a_full_disk_stops_the_spending_and_loses_nothing_that_was_saved(studio, monkeypatch):
    studio.configure(PAIR, **TINY, concurrency=1)

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as disk:

        def fill(call):
            if call.step == "review":
                disk.setattr(files.os, "fsync", full)
                disk.setattr(Journal, "append", full)

        studio.server.fault = fill
        folder = studio.run()
        assert studio.calls()[-1] is studio.calls("review")[0]
        assert studio.events[-1].data["status"] == "partial"
        assert any(
            "No space left" in event.message and "--resume" in event.message for event in studio.events
        )
        with pytest.raises(ValueError, match="No space left on device"):
            studio.run()
        assert list(studio.out.glob("run_*")) == [folder]

    for path in folder.glob("*.json*"):
        assert all(
            map(json.loads, path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()])
        )
    run = finish(studio, folder)
    assert len(studio.calls()) <= TINY_PAIR_CALLS + 1
    assert run["cost_usd"] + run["unconfirmed_usd"] >= studio.server.billed_usd


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"max_iterations": 2}, "max_iterations"),
        ({"ideas_per_provider": 2}, "ideas_per_provider"),
        ({"sector_focus": "freight"}, "sector_focus"),
        ({"deliberation_enabled": True}, "deliberation"),
        ({"roles_config": {"founders": ["openai"]}}, "roles.founders"),
        ({"use_mock": True}, "use_mock"),
        ({"thesis": "thesis.md"}, "thesis"),
    ],
)
def test_a_flag_that_would_alter_finished_work_is_refused_by_name(studio, change, name):
    studio.configure(PAIR, **TINY)
    (studio.folder / "thesis.md").write_text("We back freight software.")
    folder = begun()
    with pytest.raises(ValueError, match=f"another {name}:"):
        studio.run(resume_dir=folder, **change)


def test_the_first_flags_hold_and_the_budget_caps_and_keys_may_change(studio):
    studio.configure(PAIR, max_iterations=3, budget=1, monthly_budget=50)
    first = {"max_iterations": 1, "sector_focus": " freight ", "retry_max": 2, "budget": 2}
    folder = begun(**first)

    def resumed(**options):
        return resolve(Options(resume_dir=folder, **options)).settings

    assert resumed().pipeline == resumed(**first, config="pipeline.yaml").pipeline
    assert (resumed().pipeline.max_iterations, resumed().pipeline.budget) == (1, 2)
    studio.configure(PAIR, max_iterations=3, budget=5, providers={"api_key_env": "NEW", "concurrency": 2})
    settings = resumed(concurrency=3)
    assert (settings.pipeline.budget, settings.pipeline.retry_max, settings.pipeline.concurrency) == (5, 2, 3)
    assert (settings.providers[0].api_key_env, settings.providers[0].concurrency) == ("NEW", 2)
    assert resumed(budget=9).pipeline.budget == 9
    assert settings.pipeline.monthly_budget == 50, "leaving a ceiling out must not lift it"


def test_an_edited_config_is_passed_over_with_a_notice_and_refused_when_named(studio):
    studio.configure(PAIR, **TINY)
    folder = begun()
    studio.configure(PAIR, ideas_per_provider=1, max_iterations=2, providers={"openai": {"model": "other"}})

    for _ in range(2):
        setup = resolve(Options(resume_dir=folder))
        assert (setup.settings.pipeline.max_iterations, setup.settings.providers[0].model) == (
            1,
            "loopback-openai",
        )
        assert "another max_iterations, model for openai" in setup.notices[0]
        with pytest.raises(ValueError, match="another max_iterations, model for openai:"):
            studio.run(resume_dir=folder, config="pipeline.yaml")
        begun(resume_dir=folder)


def test_a_model_that_never_answered_can_be_replaced(studio):
    studio.configure(PAIR, **TINY)
    studio.server.fault = lambda call: "unknown_model" if call.provider == "openai" else None
    folder = studio.run(skip_preflight=True)

    studio.configure(PAIR, **TINY, providers={"model": "successor"})
    with pytest.raises(ValueError, match="another model for anthropic:"):
        studio.run(resume_dir=folder, config="pipeline.yaml")
    studio.configure(PAIR, **TINY, providers={"openai": {"model": "successor"}})
    assert (
        resolve(Options(resume_dir=folder, config="pipeline.yaml")).settings.providers[0].model == "successor"
    )


def test_a_plan_pitched_for_want_of_reviews_is_still_called_that_after_a_resume(studio):
    studio.configure(PAIR, roles={"founders": ["openai"]}, ideas_per_provider=1, max_iterations=3)
    studio.server.fault = lambda call: "refusal" if call.step == "review" else None
    folder = studio.run()
    [warning] = manifest(folder)["warnings"]
    assert "after round 1 because reviews were missing" in warning

    assert finish(studio, folder)["warnings"] == [warning]
    assert len(studio.calls("pitch")) == 1


def test_a_skipped_search_is_still_reported_after_a_resume(studio, monkeypatch):
    monkeypatch.setenv("INCUBATOR_EMBEDDING_MODEL", str(studio.folder))
    (studio.folder / "known.txt").write_text("Software for dentists.\n\nFreight audits for shippers.\n")
    studio.configure(PAIR, **TINY)
    studio.server.fault = lambda call: "refusal" if call.step == "decision" else None
    folder = studio.run(companies="known.txt")

    assert any("nearby companies was skipped" in warning for warning in finish(studio, folder)["warnings"])


def test_a_config_written_after_the_start_can_raise_a_limit(studio):
    folder = begun(use_mock=True)
    (studio.folder / "pipeline.yaml").write_text("pipeline: {patience: 5, max_iterations: 1}")

    setup = resolve(Options(resume_dir=folder, roles_config={"founders": [n.upper() for n in NAMES]}))

    assert (setup.settings.pipeline.patience, setup.settings.pipeline.max_iterations) == (5, 3)
    assert "Taking patience from pipeline.yaml." in setup.notices
