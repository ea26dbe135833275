"""Naming a run by its id, and refusals as a deployment's form shows them."""

from pathlib import Path

import pytest

from incubator.config.checks import with_runs_found
from incubator.config.options import DevelopOptions, Options
from incubator.errors import ConfigError
from incubator.hosting.deployed import in_form_words
from incubator.run.opening import resolve
from incubator.store.files import write_whole

RUN_ID = "20270104-230000123-8c4b827c"


@pytest.mark.parametrize("named", [RUN_ID, f" run_{RUN_ID} ", "069a1f0e-2b7c-7d3a-8000-51e08c4b827c"])
def test_a_run_is_found_by_its_id(tmp_path, named):
    folder = tmp_path / f"run_{RUN_ID}"
    write_whole(folder / "run.json", "{}")

    assert with_runs_found(Options(resume_dir=named, out=tmp_path)).resume_dir == folder
    assert with_runs_found(DevelopOptions(named, "a", out=tmp_path)).run_dir == folder
    with pytest.raises(ConfigError, match="has no run"):
        resolve(Options(resume_dir=named, out=tmp_path / "other"))


def test_a_folder_that_looks_like_an_id_is_still_that_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(RUN_ID).mkdir()
    assert with_runs_found(Options(resume_dir=RUN_ID)).resume_dir == RUN_ID


@pytest.mark.parametrize(
    ("refusal", "shown"),
    [
        (
            "--roles founders: add --use-mock, or --resume.",
            "roles_config founders: add use_mock, or resume_dir.",
        ),
        ("Name a run, as in: incubator develop out/run_<id> a --out b", "Name a run."),
        (
            "Run `incubator history --out a`, or change --out.",
            "Run `incubator history --out a`, or change out.",
        ),
        ("/a/--out and b--out are gone. Use --unknown.", "/a/--out and b--out are gone. Use --unknown."),
    ],
)
def test_a_refusal_names_the_fields_of_the_form(refusal, shown):
    assert in_form_words(refusal, Options) == shown
