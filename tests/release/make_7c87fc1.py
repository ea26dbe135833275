"""Records what a release stores and answers, for the tests beside this file.

    git worktree add ../release 7c87fc1 && (cd ../release && uv sync)
    env -u PYTHONPATH ../release/.venv/bin/python tests/release/make_7c87fc1.py ../release

It uses the release's own code and loopback server, and downloads the embedding model once. It writes
`studio.tar.xz` (a user's folder with four runs and their ledger) and `recorded.json`. They stand for what
users already have, so make them again only to record more, never to make a test pass.
"""

import inspect
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from shlex import split
from unittest.mock import patch

import program_7c87fc1 as program
import yaml

import incubator

FIXTURES = Path(__file__).parent.absolute() / "7c87fc1"
SMALL = "--ideas-per-provider 2 --max-iterations 2"
OWN = "--ideas ideas.csv --thesis thesis.md --companies companies.csv --finalists 2 --max-iterations 2"
IDEAS = """\
Deal ID,Company,Description,Notes,Brand,Raising,Contact email
D-1,Frostledger,"Files spoilage claims for refrigerated freight, from loggers already in the trailer.",\
Produce shippers pay a share of what is recovered.,Frost,$2.5M,hello@frostledger.example.com
D-2,Permitwren,Checks house plans against the local code before the city does.,\
Sold to small architecture firms by the month.,Wren,$800k,
D-3,Kühlwacht,Warns dairies of a failing milk cooler from the sound of its compressor.,\
Forty farms near Münster are on a paid trial.,Wacht,€1M,
"""
COMPANIES = """\
Record ID,Organization Name,Company Description,Notes,Brand,Year,Contact email
P-1,Chillwitness,"Sells temperature sensors, with live alerts, to refrigerated trucking fleets.",\
We led the seed round and hold a board seat.,Chill,2022,team@chillwitness.example.com
P-2,Codeplumb,Plan review software for the building departments of cities.,\
We passed because sales took two years.,Plumb,2024,
P-3,Crèmerie Nord,Collars for dairy cows that detect heat and illness.,\
A “maybe” that we still follow.,Nord,2021,
"""


def furnish(server):
    seats = server.providers(program.SEATS, base_url=None)
    for seat in seats:
        seat["base_url_env"] = f"LOOPBACK_{seat['name'].upper()}_URL"
    local = [{"name": name, "type": "local", "model": "auto"} for name in ("one", "two")]
    files = {
        "pipeline.yaml": yaml.safe_dump({"providers": seats}),
        "local.yaml": yaml.safe_dump({"providers": local}),
        "no-seats.yaml": "pipeline: {patience: 20}\n",
        "ideas.csv": IDEAS,
        "companies.csv": COMPANIES,
        "thesis.md": "# Thesis\n\nWe back software for freight, building and farming. No consumer apps.\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def make_run(server, flags, ending=None):
    """With an `ending`, that signal is sent while the second round of reviews is in flight."""
    before, held, let_go = set(Path("out").glob("run_*")), threading.Event(), threading.Event()
    reviews, repeats = Counter(), []

    def script(call):
        if call.step == "repeat_check" and "--ideas " not in flags and not repeats:
            repeats.append(call)
            return {"same_as": call.material("earlier_ideas")[0][0]["idea_id"]}
        if call.step == "review" and ending:
            reviews[call.provider] += 1
            if call.provider == "deepseek" and reviews["deepseek"] > 1:
                held.set()
                let_go.wait()
        return None

    server.script = script
    process = subprocess.Popen([sys.executable, "-m", "incubator", "run", *split(flags)])
    if ending:
        assert held.wait(120)
        # Whatever does not wait for that seat goes as far as it can.
        time.sleep(3)
        process.send_signal(ending)
        time.sleep(1)
    let_go.set()
    assert process.wait() == {None: 0, signal.SIGKILL: -9, signal.SIGINT: 3}[ending]
    server.script = None
    (folder,) = set(Path("out").glob("run_*")) - before
    return folder.name


@contextmanager
def in_a_copy():
    """As the tests have it: unpacked elsewhere, with a new server and no embedding model."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Loopback() as server:
        program.unpack(FIXTURES, Path.cwd())
        with patch.dict(os.environ, program.environment(server) | {"INCUBATOR_EMBEDDING_MODEL": folder}):
            yield server


def pack(studio):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    shutil.rmtree(studio / "out" / ".cache")
    program.replace_in_files(studio, str(studio), program.PLACEHOLDER)
    with tarfile.open(FIXTURES / "studio.tar.xz", "w:xz") as archive:
        archive.add(studio, ".", filter=anonymous)


def signatures(checkout):
    from prefect.flows import load_flow_from_entrypoint

    deployments = {}
    for deployment in yaml.safe_load((checkout / "prefect.yaml").read_text())["deployments"]:
        flow = load_flow_from_entrypoint(deployment["entrypoint"])
        deployments[deployment["name"]] = {
            "entrypoint": deployment["entrypoint"],
            "flow": flow.name,
            "parameters": described(flow.fn),
        }
    return {"run_pipeline": described(incubator.run_pipeline), "deployments": deployments}


def described(function):
    return {
        name: {"type": inspect.formatannotation(parameter.annotation)}
        | ({} if parameter.default is parameter.empty else {"default": parameter.default})
        for name, parameter in inspect.signature(function).parameters.items()
    }


def check_that_the_program_uses_everything():
    from typer.main import get_command

    from incubator.cli.app import app

    source = inspect.getsource(program)
    words = set(source.replace('"', " ").split())
    commands = get_command(app).commands.values()
    flags = {flag for c in commands for p in c.params for flag in (*p.opts, *p.secondary_opts)}
    unused = [flag for flag in flags - words if flag.startswith("-")]
    unused += [name for name in described(incubator.run_pipeline) if f"{name}=" not in source]
    assert not unused, unused


def main(checkout, studio):
    with Loopback() as server, chdir(studio), patch.dict(os.environ, program.environment(server)):
        furnish(server)
        runs = {
            "complete": make_run(server, SMALL),
            "killed": make_run(server, f"{SMALL} --deliberation", signal.SIGKILL),
            "ideas complete": make_run(server, OWN),
            "ideas stopped": make_run(server, f"{OWN} --panel-size 2", signal.SIGINT),
        }
        recorded = {"runs": runs, "ledger": program.ledger_views(), "left to buy": {}, "program": {}}
    pack(studio)
    for name in ("killed", "ideas stopped"):
        with in_a_copy() as server:
            program.output_of(f"run --resume out/{runs[name]}")
            recorded["left to buy"][name] = Counter(f"{c.step} by {c.provider}" for c in server.calls)
    for part in program.PARTS:
        with in_a_copy() as server:
            recorded["program"][part.__name__] = part(server)
    text = json.dumps(recorded | signatures(checkout), indent=1, ensure_ascii=False)
    (FIXTURES / "recorded.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    assert Path(incubator.__file__).is_relative_to(checkout), "Run this with the release's own Python."
    sys.path.insert(0, str(checkout))
    from tests.support.loopback import Loopback

    check_that_the_program_uses_everything()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as studio:
        # No key, ledger or Prefect server of whoever runs this may be used.
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "INCUBATOR_"))]:
            del os.environ[name]
        os.environ |= {"INCUBATOR_HOME": home, "PREFECT_HOME": f"{home}/prefect", "DO_NOT_TRACK": "1"}
        main(checkout, Path(studio).resolve())
