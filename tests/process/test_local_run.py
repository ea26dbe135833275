"""The smallest whole run on llama.cpp: no key, no config, one founder, one judge, one idea."""

from pathlib import Path

from tests.support.small_models import toy_model
from tests.support.studio import manifest, records


def test_a_keyless_run_reaches_a_report_on_a_local_model(studio, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("INCUBATOR_LOCAL_MODEL", str(toy_model(tmp_path_factory.mktemp("toy"))))
    # Tests run side by side, and threads that wait for each other are slow without a core each.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    roles = ["founders=operator", "advisors=skeptic", "investors=skeptic"]

    done = studio.command("run", "--ideas-per-provider", 1, "--roles", *roles)

    assert done.returncode == 0, done.stderr
    folder = Path(done.stdout.splitlines()[-1])
    run = manifest(folder)
    assert (run["status"], run["simulated"], run["cost_usd"]) == ("complete", False, 0)
    assert {name: spend["calls"] for name, spend in run["providers"].items()} == {
        "operator": 3,
        "visionary": 0,
        "skeptic": 3,
    }
    [decision] = records(folder, "stage3_decisions.jsonl")
    assert 1 <= decision["conviction_score"] <= 10
    assert "only demonstrates the process" in done.stderr
    assert "only demonstrates the process" in (folder / "report.html").read_text(encoding="utf-8")
