"""A user's program, written against release 7c87fc1. It knows the public surface and nothing else.

Each part works in a folder that `make_7c87fc1.py` has furnished, and returns what it saw. The release's
answers are stored, and today's must hold them all. Do not edit a call here to make a test pass.
"""

import gc
import io
import json
import os
import runpy
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from shlex import split
from types import SimpleNamespace
from unittest.mock import patch

from incubator import run_pipeline

PLACEHOLDER = "/path/to/studio"
SEATS = ("openai", "anthropic", "deepseek")


def environment(server):
    """The keys and addresses that the stored configs name."""
    addresses = {f"LOOPBACK_{seat['name'].upper()}_URL": seat["base_url"] for seat in server.providers(SEATS)}
    return server.env(SEATS) | addresses


def unpack(fixtures, folder):
    """Makes `folder` the user's working directory, as if the stored runs had been made there."""
    shutil.unpack_archive(fixtures / "studio.tar.xz", folder)
    if (fixtures / "pipeline.yaml").exists():
        shutil.copy(fixtures / "pipeline.yaml", folder / "every-key.yaml")
    replace_in_files(folder, PLACEHOLDER, folder.as_posix())


def replace_in_files(folder, old, new):
    for path in folder.rglob("*"):
        if path.suffix in (".json", ".jsonl", ".html") and old.encode() in (content := path.read_bytes()):
            path.write_bytes(content.replace(old.encode(), new.encode()))


def incubator(arguments):
    """`python -m incubator`, in this process to save starting Prefect again."""
    output, errors, code = io.StringIO(), io.StringIO(), 0
    collection, switching = gc.get_threshold(), sys.getswitchinterval()
    argv = ["incubator", *split(arguments)]
    try:
        with patch("sys.argv", argv), redirect_stdout(output), redirect_stderr(errors):
            runpy.run_module("incubator", run_name="__main__")
    except SystemExit as ending:
        code = ending.code or 0
    finally:
        gc.set_threshold(*collection)
        sys.setswitchinterval(switching)
    return SimpleNamespace(code=code, output=output.getvalue(), errors=errors.getvalue())


def output_of(arguments, code=0):
    done = incubator(arguments)
    assert done.code == code, f"incubator {arguments}\n{done.errors}"
    return done.output


def folder_of(arguments, code=0):
    return Path(output_of(arguments, code).splitlines()[-1])


def outcome(folder):
    """How a run ended, where it is and the settings that it took, without what a release may reword."""
    text = (folder / "run.json").read_text(encoding="utf-8")
    run = json.loads(text.replace(str(Path.cwd()), PLACEHOLDER))
    settings = run["settings"]
    del settings["config_values"]
    if run["simulated"]:
        settings["providers"] = [seat["name"] for seat in settings["providers"]]
    for file in filter(None, (settings["ideas_file"], settings["companies_file"])):
        del file["notes"]
    return {
        "status": run["status"],
        "simulated": run["simulated"],
        "out": folder.parent.name,
        "fields": dict.fromkeys(run, True),
        "settings": settings,
    }


def kinds(events):
    """The fields and their types, for each kind of event."""
    seen = {}
    for event in events:
        kind = seen.setdefault(f"{event.type} in {event.stage}, step {event.step}", {})
        values = {"provider": event.provider, "idea_id": event.idea_id, "message": event.message}
        for name, value in (values | {f"data[{key}]": value for key, value in event.data.items()}).items():
            if value is not None:
                kind[name] = "number" if type(value) in (int, float) else type(value).__name__
    return seen


def ledger_views():
    views = {
        "runs": "history --json",
        "newest": "history --json --limit 1 --out out",
        "ideas": "history --json e",
        "simulated runs": "history --json --simulated",
        "leaderboard": "leaderboard --json --out out",
        "simulated leaderboard": "leaderboard --json --simulated",
    }
    seen = {name: json.loads(output_of(arguments)) for name, arguments in views.items()}
    for view in seen.values():
        view.pop("notes", None)
    return seen


def every_config_key(server):
    return outcome(run_pipeline(config="every-key.yaml", ideas="ideas.csv"))


def every_default(server):
    """The two ideas are so alike that a repeat check is asked for."""
    idea = "Files spoilage claims for refrigerated freight from the loggers in each"
    Path("twins.csv").write_text(f"Name,Description\nFrost,{idea} trailer\nRime,{idea} truck\n")
    events = []
    folder = run_pipeline(use_mock=True, ideas="twins.csv", emit=events.append)
    return outcome(folder) | {"events": kinds(event for event in events if event.step == "repeat_check")}


def every_argument(server):
    folder = run_pipeline(
        use_mock=True,
        mock_latency=0.001,
        config=Path("no-seats.yaml"),
        out="elsewhere",
        concurrency=5,
        retry_max=2,
        max_iterations=1,
        ideas_per_provider=1,
        sector_focus="cold chain",
        deliberation_enabled=True,
        roles_config={"founders": ["openai"], "advisors": ["gemini", "deepseek"], "investors": ["anthropic"]},
        skip_preflight=True,
        budget=7.5,
        ideas="ideas.csv",
        description_column="Notes",
        name_column="Brand",
        finalists=1,
        thesis=Path("thesis.md"),
        companies="companies.csv",
        companies_description_column="Notes",
        companies_name_column="Brand",
        head_to_head=False,
        novelty=False,
        panel_size=2,
    )
    seen = {"run": outcome(folder), "resumed in place": run_pipeline(resume_dir=str(folder)) == folder}
    try:
        run_pipeline(local_model=str(Path("absent.gguf").absolute()))
    except ValueError as error:
        seen["refusal names the model"] = "absent.gguf" in str(error)
    return seen


def every_event(server):
    """One attempt is retried and one call is given up. With no embedding model, the run warns."""

    def fault(call):
        if (call.step, call.provider, call.attempt) == ("ideas", "openai", 0):
            return "missing_field"
        return "refusal" if (call.step, call.provider) == ("comparison", "deepseek") else None

    server.fault, events = fault, []
    folder = run_pipeline(
        ideas_per_provider=2,
        max_iterations=1,
        deliberation_enabled=True,
        novelty=False,
        companies="companies.csv",
        emit=events.append,
    )
    last = events[-1]
    ending = [last.type, last.data["status"], Path(last.data["folder"]) == folder]
    return {"events": kinds(events), "ending": ending}


def every_flag_of_run(server):
    folder = folder_of(
        "run --use-mock --mock-latency 0.001 --config no-seats.yaml --out elsewhere --concurrency 5 "
        "--retry-max 2 --max-iterations 1 --ideas-per-provider 1 --sector-focus 'cold chain' --deliberation "
        "--roles founders=openai advisors=gemini,deepseek --roles investors=anthropic --skip-preflight "
        "--budget 7.5 --ideas ideas.csv --description-column Notes --name-column Brand --finalists 1 "
        "--thesis thesis.md --companies companies.csv --companies-description-column Notes "
        "--companies-name-column Brand --no-head-to-head --no-novelty --panel-size 2"
    )
    seen = {"run": outcome(folder), "resumed in place": folder_of(f"run --resume '{folder}'") == folder}
    # The budget stops this one before its first call.
    opposite = "--config every-key.yaml --ideas ideas.csv --no-deliberation --head-to-head --novelty"
    stopped = incubator(f"run {opposite} --budget 0.0001 --skip-preflight --roles advisors=openai,anthropic")
    seen["stopped"] = outcome(Path(stopped.output.splitlines()[-1])) | {"code": stopped.code}
    seen["estimates"] = [
        "Total" in output_of(f"run --estimate-cost {flags}")
        for flags in ("--verbose", "-v", "--local-model auto", "--config local.yaml")
    ]
    return seen | {"calls": len(server.calls)}


def every_other_command(server):
    sheet = json.loads(output_of("ideas ideas.csv --json --description-column Notes --name-column 5"))
    del sheet["notes"], sheet["encoding"]
    # A missing config is refused once the flags are taken, and before a server starts.
    serve = incubator(
        "serve --cron '0 2 * * *' --timezone Europe/Berlin --sector water --sector freight --port 0 "
        "--config absent.yaml --out elsewhere --use-mock"
    )
    run = min(Path("out").glob("run_*")).name
    with patch.dict(os.environ, COLUMNS="200"):
        return {
            "sheet": sheet,
            "ideas": "Frostledger" in output_of("ideas ideas.csv"),
            "serve": [serve.code, "absent.yaml" in serve.errors],
            "history": run in output_of("history --rebuild"),
            "leaderboard": "loopback-openai" in output_of("leaderboard"),
            "version": output_of("--version").split()[0],
            "help": ["leaderboard" in output_of(flag) for flag in ("--help", "-h")],
        }


PARTS = (every_config_key, every_default, every_argument, every_event, every_flag_of_run, every_other_command)
