"""`incubator run` as a command: flags, exit codes and what goes to each stream."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from incubator.cli.progress import MOST_ROWS, Board
from tests.support import ROOT
from tests.support.command import invoke
from tests.support.loopback import NAMES
from tests.support.studio import SMALL, manifest

KEY = "sk-proj-Zq81xWv"


@pytest.fixture
def incubator(studio):
    def command(*arguments):
        done = studio.command_here("run", *arguments)
        return done.returncode, done.stdout, done.stderr

    studio.configure(**SMALL)
    return command


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--concurrency", "0"], "--concurrency: must be at least 1."),
        (["--ideas-per-provider", "51"], "--ideas-per-provider: must be at most 50."),
        (["--max-iterations", KEY], "'--max-iterations': must be a whole number"),
        (["--budget", KEY], "'--budget': must be a number"),
        (["--budget", "nan"], "--budget: must be a number"),
        (["--budget", "-1"], "--budget: must be above 0."),
        (["--budgit", "1"], "--budget"),
        ([f"--api-key={KEY}"], "No such option"),
        ([f"OPENAI_API_KEY={KEY}"], "belongs to no flag"),
        (["--sector-focus", "climate", "tech"], "tech belongs to no flag. Put quotes"),
        (["--sector-focus", "--estimate-cost"], "--sector-focus needs a value, but --estimate-cost follows"),
        (["--out", "--budget=1"], "--out needs a value, but --budget follows"),
        (["--sector-focus", "a\0b"], "--sector-focus: holds bytes that are not text"),
        (["--sector-focus", "caf\udce9"], "--sector-focus: holds bytes that are not text"),
        (["--out", "caf\udce9"], "--out: the path holds bytes that are not text"),
        (["--thesis", "a\0b"], "--thesis"),
        (["--out", "pipeline.yaml"], "pipeline.yaml is not a folder"),
        (["--out", "pipeline.yaml/runs"], "pipeline.yaml is not a folder"),
        (["--out", "~no-such-user/runs"], "--out: starts with ~"),
        (["--config", "gone.yaml"], "gone.yaml does not exist"),
        (["--ideas", "gone.csv"], "gone.csv does not exist"),
        (["--resume", "."], "is not a run's folder"),
        (["--finalists", "2"], "--finalists needs a file. Add --ideas FILE"),
        (["--companies-name-column", "a"], "Add --companies FILE"),
        (["--use-mock", "--local-model", "auto"], "Give only one of them"),
        (["--mock-latency", "1"], "Add --use-mock"),
        (["--local-model", " "], "--local-model: is empty"),
        (["--roles", KEY], "--roles: name a role and its providers"),
        (["--roles", f"founders={KEY}"], "--roles founders: (hidden, as it may be a key) is not a provider"),
        (["--roles", "founder=openai"], "--roles founder: unknown key. Did you mean 'founders'?"),
        (["--roles", "founders=opnai"], "--roles founders: opnai is not a provider. Did you mean 'openai'?"),
        (["--roles", "founders=openai", "investors=openai"], "the founder openai would have no investor"),
    ],
)
def test_a_bad_flag_is_refused_before_any_call(studio, incubator, arguments, said):
    code, output, errors = incubator(*arguments)
    assert (code, output) == (2, "")
    assert said in " ".join(re.sub(r"\x1b\[[\d;]*m|│", "", errors).split())
    assert "Zq81" not in errors
    assert not studio.server.calls
    assert not studio.out.exists()


def test_every_flag_reaches_the_run(studio, incubator):
    (studio.folder / "pipeline.yaml").rename("mine.yaml")
    code, output, errors = incubator(
        *["--config", "mine.yaml", "--out", "two words", "--concurrency", "3", "--retry-max", "2"],
        *[
            "--max-iterations",
            "2",
            "--ideas-per-provider",
            "1",
            "--sector-focus",
            "a=b [red]",
            "--deliberation",
        ],
        *["--roles", "founders=openai", "advisors=gemini, deepseek", "Investors=ANTHROPIC", "--budget", "$9"],
        *["--panel-size", "1", "--head-to-head", "--no-novelty", "--skip-preflight", "-v"],
    )
    folder = Path(output.splitlines()[-1])
    assert (code, folder.parent) == (0, studio.folder / "two words")
    stored = manifest(folder)["settings"]
    assert dict(stored["roles"]) == {
        "founders": ["openai"],
        "advisors": ["gemini", "deepseek"],
        "investors": ["anthropic"],
    }
    asked = {"concurrency": 3, "retry_max": 2, "max_iterations": 2, "ideas_per_provider": 1, "budget": 9}
    asked |= {"sector_focus": "a=b [red]", "deliberation": True, "panel_size": 1, "head_to_head": True}
    assert asked.items() <= stored["pipeline"].items()
    assert not studio.calls("preflight")
    assert "Answered: pitch by openai" in errors


@pytest.mark.parametrize(("step", "code", "status"), [("ideas", 1, "failed"), ("feedback", 3, "partial")])
def test_the_exit_code_says_how_the_run_ended(studio, incubator, step, code, status):
    studio.server.fault = lambda call: "refusal" if call.step == step else None
    ended, output, errors = incubator("--roles", "founders=openai")
    assert (ended, manifest(Path(output.splitlines()[-1]))["status"]) == (code, status)
    assert f"Failed: {step} by " in errors


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_one_key_in_a_windows_env_file_is_enough(studio, encoding):
    """In a process of its own, since Prefect reads .env as it is imported."""
    lines = f"set OPENAI_API_KEY=\u201c{KEY}\u201d\r\nOPENAI_BASE_URL={studio.server.url}/openai/v1\r\n"
    (studio.folder / ".env").write_bytes(lines.encode(encoding))
    (studio.folder / "pipeline.yml").write_bytes(
        "pipeline: {novelty: no, max_iterations: 1}".encode(encoding)
    )
    done = studio.command("run", "--roles", "founders=openai", "--ideas-per-provider", 1)
    assert done.returncode == 0, done.stderr
    [folder] = studio.out.glob("run_*")
    assert done.stdout.endswith(f"\n{folder}\n")
    assert {call.key for call in studio.server.calls} == {KEY}
    assert len({call.system for call in studio.calls("review")}) == 3
    said = done.stderr.splitlines()
    assert said[0].startswith("Seated: openai (")
    assert "openai: round 1 of 1: in review" in said
    expected = ("Seated: ", "Writing to ", "openai: ")
    assert all(line.startswith(expected) or "counted at the vendor's price" in line for line in said)


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["run", "--help"], 0), (["run"], 2)])
def test_help_and_a_config_error_load_no_heavy_library(tmp_path, arguments, code):
    (tmp_path / "pipeline.yaml").write_text("pipeline: {budgit: 1}")
    command = [sys.executable, "-X", "importtime", "-m", "incubator", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in loaded) == (code, True)
    assert not loaded & {"prefect", "openai", "anthropic", "numpy", "sqlalchemy", "fastembed", "xllamacpp"}


def test_the_manual_names_every_flag(incubator):
    _, output, _ = incubator("--help")
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    flags = set(re.findall(r"--[a-z-]+", re.sub(r"\x1b\[[\d;]*m", "", output))) - {"--help"}
    assert len(flags) > 25
    assert [flag for flag in flags if not re.search(rf"`{flag}[ `]", manual)] == []


@pytest.mark.parametrize(
    "command", [[], ["run"], ["screen"], ["mark"], ["ideas"], ["serve"], ["history"], ["leaderboard"]]
)
def test_help_shows_no_value_after_a_switch(command):
    shown = invoke(*command, "-h")
    assert (shown.exit_code, "Usage" in shown.output, "bool" in shown.output) == (0, True, False)


def test_the_version():
    assert re.fullmatch(r"incubator \d+\.\d+\S*\n", invoke("--version").output)


def board(ventures, *, height):
    console = Console(file=io.StringIO(), width=60, height=height, force_terminal=False)
    shown = Board(console)
    shown.begin(ventures)
    return shown, lambda: (shown.close(), console.file.getvalue().strip("\n").splitlines())[1]


def test_the_live_rows_show_text_as_it_is_and_mark_a_lost_venture():
    shown, lines = board(NAMES, height=24)
    shown.venture("openai", "[red]long[/red] " * 20, 0.5, stopped=False)
    shown.venture("gemini", "stopped, with no pitch", 0.5, stopped=True)
    shown.tally("9 calls answered")
    first, _, _, lost, total = lines()
    assert "[red]long[/red]" in first
    assert re.match("! gemini .* stopped, with no pitch", lost)
    assert "9 calls answered" in total


@pytest.mark.parametrize(("height", "rows"), [(8, 5), (50, MOST_ROWS)])
def test_the_live_rows_fit_the_terminal_and_put_unfinished_ventures_first(height, rows):
    shown, lines = board([f"v{n}" for n in range(40)], height=height)
    for n in range(39):
        shown.venture(f"v{n}", "done", 1, stopped=False)
    first, *_, last = drawn = lines()
    assert (len(drawn), "v39" in first) == (rows + 2, True)
    assert last.strip() == f"39 of 40 ventures done; {40 - rows} not shown"
