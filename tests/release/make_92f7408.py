"""Records what release 92f7408 stores and answers, for the tests beside this file.

    git worktree add ../release 92f7408 && (cd ../release && uv sync)
    cp tests/release/*.py ../release/tests/release
    cd ../release && uv run python -m tests.release.make_92f7408 ../THIS/tests/release/92f7408

It writes `studio.tar.xz` (a user's folder with its runs, marks and ledger) and `recorded.json`. They stand
for what users already have, so make them again only to record more, never to make a test pass.
"""

import inspect
import json
import os
import shutil
import socket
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

import yaml

import incubator
from tests.release import program_92f7408 as program
from tests.release.program_7c87fc1 import PLACEHOLDER, SEATS, environment, output_of, replace_in_files, unpack
from tests.support.decks import pdf, words
from tests.support.loopback import Loopback

CHECKOUT = Path(incubator.__file__).parents[1]
SMALL = "--ideas-per-provider 1 --max-iterations 1"
FILES = {
    "crm.csv": """\
Record ID,Company,Description,Notes,Brand,Raising,Contact email
D-1,Frostledger,Files spoilage claims for refrigerated freight.,Shippers pay a share.,Frost,$2.5M,\
hello@frostledger.example.com
D-2,Permitwren,Checks house plans against the local code.,Sold to architects by the month.,Wren,$800k,
D-3,Kühlwacht,Warns dairies of a failing milk cooler.,Forty farms near Münster pay.,Wacht,€1M,
""",
    "numbered.csv": """\
#,Company,Description
1,Gullwire,Books berths for coastal barges.
2,Tarnpike,Inspects rural bridges with a camera on a pole.
3,Brinewell,Meters the salt that road crews spread.
""",
    "plain.csv": """\
Company,Description
Mossbank,Lends against standing timber to small foresters.
Oxbowen,Rents out pumps to flooded farms.
""",
    "inbound.csv": """\
Company,Description
Halyard Post,Sorts the mail of ships in port.
Kilnmate,Schedules shared kilns for brickworks.
Sedgeway,Maps the drains under arable fields.
""",
    "past.csv": "Company,Description,Notes,Brand,Raising,Contact email,Decision\n"
    + "".join(
        f"Firm {trade},Sells a diary to {trade}.,{n + 2} {trade} pay.,B{n},$1M,"
        f"a@{trade}.example.com,{decision}\n"
        for n, (trade, decision) in enumerate(
            zip(
                ("roofers", "tilers", "farriers", "glaziers", "hauliers", "millers"),
                ("Invested", "Passed", "Passed", "Followed on", "Passed", "Invested"),
                strict=True,
            )
        )
    ),
    "companies.csv": """\
Organization Name,Company Description,Notes,Brand,Status
Chillwitness,Sells temperature sensors to refrigerated trucking fleets.,We led the seed.,Chill,Portfolio
Codeplumb,Plan review software for the building departments of cities.,Sales took years.,Plumb,Passed
""",
    "criteria.yaml": """\
exclude:
  defence: Sells weapons or to the military
scorecard:
  team: {weight: 30, ask: "Have these people lived the problem?"}
  market: 25
  traction: 20
""",
    "thesis.md": "# Thesis\n\nWe back software for freight, building and farming. No consumer apps.\n",
    "tonight.md": "Look at beekeeping.\n",
    "notes.md": "- Sell to insurers.\n- Halve the ask.\n",
    "no-seats.yaml": "pipeline: {patience: 20}\n",
}
MARKS = (
    "D-3 --meet --note 'Met the founder in Münster.'",
    "Permitwren --pass",
    "Brinewell --meet",
    "Gullwire --pass --note 'Too few barges.'",
    "Oxbowen --meet --note 'A customer called us.'",
    "Mossbank --pass",
    "Mossbank --clear",
    "Quillon --pass",
)


def furnish(server):
    seats = server.providers(SEATS, base_url=None)
    for seat in seats:
        seat["base_url_env"] = f"LOOPBACK_{seat['name'].upper()}_URL"
    fund = {"finalists": 2, "criteria": "criteria.yaml", "thesis": "thesis.md"}
    every_key = {
        "version": 1,
        "providers": seats,
        "pipeline": fund | {"deals": list(program.DEALS), "brief": "tonight.md"},
        "search": {"type": "searxng", "base_url": "http://127.0.0.1:8888", "price": 0},
    }
    configs = {"pipeline.yaml": {"providers": seats, "pipeline": fund}, "deal-keys.yaml": every_key}
    for name, text in (FILES | {name: yaml.safe_dump(config) for name, config in configs.items()}).items():
        Path(name).write_text(text, encoding="utf-8")
    shutil.copytree(CHECKOUT / "examples" / "decks", "decks")
    pages = ("Quillon repairs wooden boats at their moorings.", "Twelve harbours pay us every month.")
    Path("decks/Quillon.pdf").write_bytes(pdf(*map(words, pages)))


def made(command):
    before = set(Path("out").glob("*/run.json"))
    output_of(command)
    (manifest,) = set(Path("out").glob("*/run.json")) - before
    return manifest.parent.name


def killed(server, command, step):
    """Killed while one seat's calls of that step are in flight."""
    before, held, let_go = set(Path("out").glob("*/run.json")), threading.Event(), threading.Event()

    def script(call):
        if (call.step, call.provider) == (step, "deepseek"):
            held.set()
            let_go.wait()
        return program.by_merit(call)

    server.script = script
    with subprocess.Popen([sys.executable, "-m", "incubator", *split(command)]) as process:
        assert held.wait(120)
        # Whatever does not wait for that seat goes as far as it can.
        time.sleep(3)
        process.kill()
    let_go.set()
    server.script = program.by_merit
    (manifest,) = set(Path("out").glob("*/run.json")) - before
    return manifest.parent.name


def work(server):
    server.script = program.by_merit
    screen = f"screen {' '.join(program.DEALS)} --companies companies.csv"
    runs = {"run": made(f"run {SMALL} --brief tonight.md"), "first screen": made(screen)}
    idea = json.loads(Path("out", runs["run"], "stage1_ideas.jsonl").read_bytes().splitlines()[0])
    for mark in (*MARKS, f"{idea['idea_id']} --pass --note 'Too much hardware.'"):
        output_of(f"mark {mark}")
    return runs | {
        "marked screen": made(screen),
        "simulated screen": made("screen crm.csv --use-mock --search --finalists 1"),
        "developed": made(f"develop out/{runs['run']} openai --feedback notes.md --max-iterations 1"),
        "back-test": made("backtest past.csv --outcome-column Decision --positive Invested"),
        "check": made("check --use-mock"),
        "killed run": killed(server, f"run {SMALL} --brief tonight.md", "review"),
        "killed screen": killed(server, "screen inbound.csv", "diligence"),
    }


def pack(studio, fixtures):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    shutil.rmtree(studio / "out" / ".cache", ignore_errors=True)
    replace_in_files(studio, str(studio), PLACEHOLDER)
    for path in filter(Path.is_file, studio.rglob("*")):
        for private in (tempfile.gettempdir() + os.sep, Path.home(), CHECKOUT, f'"{socket.gethostname()}"'):
            assert str(private).encode() not in path.read_bytes(), (path, private)
    with tarfile.open(fixtures / "studio.tar.xz", "w:xz") as archive:
        archive.add(studio, ".", filter=anonymous)


@contextmanager
def in_a_copy(fixtures):
    """As the tests have it: unpacked elsewhere, with a new server and no embedding model."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Loopback() as server:
        unpack(fixtures, Path.cwd())
        with patch.dict(os.environ, environment(server) | {"INCUBATOR_EMBEDDING_MODEL": folder}):
            yield server


def described(function):
    return {
        name: {"type": inspect.formatannotation(parameter.annotation)}
        | ({} if parameter.default is parameter.empty else {"default": parameter.default})
        for name, parameter in inspect.signature(function).parameters.items()
    }


def signatures():
    from prefect.flows import load_flow_from_entrypoint
    from typer.main import get_command

    from incubator.cli.app import app

    deployments = {}
    for deployment in yaml.safe_load((CHECKOUT / "prefect.yaml").read_text())["deployments"]:
        flow = load_flow_from_entrypoint(deployment["entrypoint"])
        deployments[f"{flow.name}/{deployment['name']}"] = {
            "entrypoint": deployment["entrypoint"],
            "flow": flow.name,
            "parameters": described(flow.fn),
        }
    flags = {
        name: [flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag.startswith("-")]
        for name, command in get_command(app).commands.items()
    }
    functions = {name: described(getattr(incubator, name)) for name in incubator.__all__}
    return {"functions": functions, "flags": flags, "deployments": deployments}


def main(fixtures, studio):
    with Loopback() as server, chdir(studio), patch.dict(os.environ, environment(server)):
        furnish(server)
        runs = work(server)
        Path("runs.json").write_text(json.dumps(runs))
        recorded = {"ledger": program.history(), "left to buy": {}, "program": {}}
    pack(studio, fixtures)
    for name in ("killed run", "killed screen"):
        with in_a_copy(fixtures) as server:
            server.script = program.by_merit
            output_of(f"{name.split()[1]} --resume out/{runs[name]}")
            recorded["left to buy"][name] = Counter(f"{c.step} by {c.provider}" for c in server.calls)
    for part in program.PARTS:
        with in_a_copy(fixtures) as server:
            recorded["program"][part.__name__] = part(server)
    text = json.dumps(recorded | signatures(), indent=1, ensure_ascii=False)
    (fixtures / "recorded.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as studio:
        # No key, ledger or Prefect server of whoever runs this may be used.
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "INCUBATOR_"))]:
            del os.environ[name]
        os.environ |= {"INCUBATOR_HOME": home, "PREFECT_HOME": f"{home}/prefect", "DO_NOT_TRACK": "1"}
        main(Path(sys.argv[1]).resolve(), Path(studio).resolve())
