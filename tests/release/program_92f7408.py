"""A user's program, written against what release 92f7408 added. It knows the public surface and nothing else.

Each part works in a folder that `make_92f7408.py` has furnished, and returns what it saw. The release's
answers are stored, and today's must hold them all. Do not edit a call here to make a test pass.
"""

import csv
import json
from pathlib import Path

from incubator import backtest, develop, run_pipeline, screen_deals

from .program_7c87fc1 import folder_of, incubator, kinds, ledger_views, outcome, output_of

DEALS = ("crm.csv", "numbered.csv", "plain.csv", "decks")
BEST_FIRST = "Frostledger Permitwren Kühlwacht Gullwire Tarnpike Mossbank Quillon Brinewell Oxbowen"

COMMON_KEYWORDS = {
    "use_mock": True,
    "mock_latency": 0.001,
    "config": Path("no-seats.yaml"),
    "out": "elsewhere",
    "concurrency": 5,
    "retry_max": 2,
    "skip_preflight": True,
    "budget": 7.5,
    "panel_size": 2,
    "thesis": "thesis.md",
    "roles_config": {"advisors": ["gemini", "deepseek"]},
}
COLUMN_KEYWORDS = {
    "id_column": "Brand",
    "name_column": "Company",
    "description_column": "Notes",
    "keep_column": ["Contact email"],
    "drop_column": ["Raising"],
}
COMPANY_KEYWORDS = {
    "companies": "companies.csv",
    "companies_name_column": "Brand",
    "companies_description_column": "Notes",
}
MOCK_FLAGS = (
    "--use-mock --mock-latency 0.001 --config no-seats.yaml --out elsewhere --concurrency 5 --retry-max 2 "
    "--skip-preflight --budget 7.5"
)
COMMON_FLAGS = f"{MOCK_FLAGS} --panel-size 2 --thesis thesis.md --roles advisors=gemini,deepseek"
COLUMN_FLAGS = (
    "--id-column Brand --name-column Company --description-column Notes --keep-column 'Contact email' "
    "--drop-column Raising"
)
COMPANY_FLAGS = "--companies companies.csv --companies-name-column Brand --companies-description-column Notes"


def by_merit(call):
    """The vendors' script: judges agree with BEST_FIRST, and investors would meet every finalist."""

    def merit(name):
        return max(1, 10 - BEST_FIRST.split().index(name)) if name in BEST_FIRST.split() else 5

    if call.step == "assessment":
        score = merit(call.material("deal")[0].get("name"))
        return {"criteria": {name: line | {"score": score} for name, line in call.answer["criteria"].items()}}
    if call.step == "comparison" and call.material("deal_a"):
        first, second = (merit(call.material(side)[0]["name"]) for side in ("deal_a", "deal_b"))
        return {"winner": "a" if first > second else "b"}
    return {"decision": "meet", "conviction_score": 8} if call.step == "deal_decision" else None


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def deals(folder):
    return {row["name"]: row for row in table(folder / "deals.csv")}


def stored(name):
    """A stored run, by the name under which the user wrote it down."""
    return Path("out", json.loads(Path("runs.json").read_bytes())[name])


def without_notes(value):
    if isinstance(value, dict):
        return {key: without_notes(part) for key, part in value.items() if key != "notes"}
    return [without_notes(part) for part in value] if isinstance(value, list) else value


def summary(folder, *files):
    """How a run ended, its settings, and the columns or fields of each of these files."""
    seen = without_notes(outcome(folder))
    if origin := seen["settings"].pop("origin", None):
        seen["points"] = origin["points"]
    for name in files:
        if name.endswith(".csv"):
            fields = table(folder / name)[0]
        else:
            text = (folder / name).read_text(encoding="utf-8")
            fields = json.loads(text.splitlines()[0] if name.endswith(".jsonl") else text)
        seen[name] = dict.fromkeys(fields, True)
    return seen | {"report": (folder / "report.html").is_file()}


def estimates(command):
    flags = ("--verbose", "-v", "--local-model auto")
    return ["Total" in output_of(f"{command} --estimate-cost {flag}") for flag in flags]


def history():
    return ledger_views() | {"deals": without_notes(json.loads(output_of("history --json Frostledger")))}


def screens(server):
    events = []
    by_keywords = screen_deals(
        ["crm.csv", Path("decks")],
        finalists=1,
        criteria="criteria.yaml",
        search=True,
        fresh=True,
        emit=events.append,
        **COMMON_KEYWORDS | COLUMN_KEYWORDS | COMPANY_KEYWORDS,
    )
    by_flags = folder_of(
        "screen crm.csv decks --finalists 1 --criteria criteria.yaml --search --fresh "
        f"{COMMON_FLAGS} {COLUMN_FLAGS} {COMPANY_FLAGS}"
    )
    return {
        "by keywords": summary(by_keywords),
        "by flags": summary(by_flags),
        "events": kinds(event for event in events if event.step not in ("deal_comparison", "deal_decision")),
        "resumed in place": [
            screen_deals(resume_dir=by_keywords) == by_keywords,
            folder_of(f"screen --resume '{by_flags}'") == by_flags,
        ],
        "estimates": estimates("screen crm.csv"),
        "calls": len(server.calls),
    }


def a_screen_from_the_config(server):
    server.script = by_merit
    folder = screen_deals(config="deal-keys.yaml", out="elsewhere")
    records = ("assessments.jsonl", "diligence.jsonl", "decisions.jsonl")
    return summary(folder, "deals.csv", "outcomes.jsonl", *records) | {
        "verdicts": {name: row["verdict"] for name, row in deals(folder).items()},
        "ids": [deals(folder)[name]["id"] for name in ("Frostledger", "Kühlwacht")],
        "memo": (folder / deals(folder)["Frostledger"]["memo"]).is_file(),
    }


def marks(server):
    server.script = by_merit
    for arguments in ("D-1 --pass --out out", "Mossbank --meet --note 'A warm lead.'", "Kühlwacht --clear"):
        output_of(f"mark {arguments}")
    rows = deals(screen_deals(DEALS))
    return {
        "marks": {name: row["mark"] for name, row in rows.items()},
        "verdicts": {name: rows[name]["verdict"] for name in ("Frostledger", "Mossbank")},
        "unknown": incubator("mark Nobody --meet").code,
    }


def backtests(server):
    asked = {
        "outcome_column": "Decision",
        "positive": ["Invested", "Followed on"],
        "criteria": "criteria.yaml",
    }
    by_keywords = backtest("past.csv", keep_names=True, **asked | COMMON_KEYWORDS | COLUMN_KEYWORDS)
    command = "backtest past.csv --outcome-column Decision --positive 'invested,followed on'"
    by_flags = folder_of(f"{command} --criteria criteria.yaml --keep-names {COMMON_FLAGS} {COLUMN_FLAGS}")
    figures = json.loads((by_flags / "backtest.json").read_bytes())
    return {
        "by keywords": summary(by_keywords, "backtest.json", "backtest.csv"),
        "by flags": summary(by_flags),
        "counts": [figures["rows"], figures["positives"]],
        "resumed in place": [
            backtest(resume_dir=by_keywords) == by_keywords,
            folder_of(f"backtest --resume '{by_flags}'") == by_flags,
        ],
        "estimates": estimates(command),
    }


def developments(server):
    roles = {"roles_config": {"advisors": ["anthropic", "deepseek"]}}
    by_keywords = develop(
        stored("run"),
        "openai",
        feedback="notes.md",
        max_iterations=1,
        deliberation_enabled=True,
        search=True,
        **COMMON_KEYWORDS | COMPANY_KEYWORDS | roles,
    )
    command = f"develop {stored('run').as_posix()} anthropic --feedback notes.md --max-iterations 1"
    by_flags = folder_of(f"{command} --no-deliberation --search {COMMON_FLAGS} {COMPANY_FLAGS}")
    return {
        "by keywords": summary(by_keywords),
        "by flags": summary(by_flags),
        "resumed in place": [
            develop(resume_dir=by_keywords) == by_keywords,
            folder_of(f"develop --resume '{by_flags}'") == by_flags,
        ],
        "estimates": estimates(f"{command} --deliberation"),
    }


def checks(server):
    def fields(value):
        if isinstance(value, dict):
            return {key: fields(part) for key, part in value.items()}
        return [fields(part) for part in value] if isinstance(value, list) else type(value).__name__

    passes = json.loads(output_of(f"check --json {MOCK_FLAGS}"))
    (folder,) = Path("elsewhere").glob("*/run.json")
    return {
        "passes": fields(passes),
        "run": summary(folder.parent),
        "resumed": incubator(f"check --resume '{folder.parent}'").code,
        "estimates": estimates("check"),
    }


def what_the_older_commands_gained(server):
    small = {"ideas": "crm.csv", "finalists": 1, "max_iterations": 1}
    by_keywords = run_pipeline(brief="tonight.md", search=True, **small | COMMON_KEYWORDS | COLUMN_KEYWORDS)
    run = f"run --estimate-cost --use-mock --brief tonight.md --search --ideas crm.csv {COLUMN_FLAGS}"
    sheet = without_notes(json.loads(output_of(f"ideas crm.csv --json {COLUMN_FLAGS}")))
    del sheet["encoding"]
    serve = incubator("serve --screen-cron '0 22 * * *' --search --config absent.yaml")
    output_of("init")
    return {
        "run": summary(by_keywords, "evidence.jsonl"),
        "estimate": "Total" in output_of(run),
        "sheet": sheet,
        "decks": "Quillon" in output_of("ideas crm.csv decks"),
        "serve": [serve.code, "absent.yaml" in serve.errors],
        "init": Path("prefect.yaml").is_file(),
    }


PARTS = (
    screens,
    a_screen_from_the_config,
    marks,
    backtests,
    developments,
    checks,
    what_the_older_commands_gained,
)
