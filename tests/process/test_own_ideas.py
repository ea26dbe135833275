"""`--ideas`: from a user's export to a report."""

import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from incubator.config.options import Options
from incubator.errors import ConfigError
from incubator.judging.cast import assign_ventures
from incubator.run.opening import resolve
from tests.support.exports import CONTACT_TRACES, messy_export
from tests.support.loopback import NAMES
from tests.support.night import PAIR, TINY
from tests.support.process import need_embedding_model, one, pairs, table
from tests.support.studio import manifest, records

THESIS = "We back software for people who work with their hands."


def favouring(rows):
    """Scores these rows 10, 9, 8 and so on, and all others 2."""
    scores = {row.name: 10 - place for place, row in enumerate(rows)}
    return lambda call: (
        {"score": scores.get(one(call, "idea")["title"], 2)} if call.step == "feedback" else None
    )


def test_a_messy_export_and_a_thesis_go_from_one_command_to_a_report(studio):
    rows = messy_export(studio.folder / "deals.csv")
    best = [rows[n] for n in (150, 3, 199, 2, 77)]
    (studio.folder / "thesis.md").write_text(THESIS, encoding="utf-16")
    studio.configure(NAMES[:2], max_iterations=1)
    studio.server.script = favouring(best)
    done = studio.command_here("run", "--ideas", "deals.csv", "--thesis", "thesis.md", "--finalists", 5)
    assert done.returncode == 0, done.stderr
    folder = Path(done.stdout.splitlines()[-1])

    steps = Counter(call.step for call in studio.calls())
    assert steps.pop("repeat_check", 0) < len(rows)
    assert steps == {"feedback": 400, "plan": 5, "review": 5, "pitch": 5, "decision": 5, "comparison": 8}
    ideas = records(folder, "stage1_ideas.jsonl")
    assert [idea["source"] for idea in ideas] == [row.model_dump() for row in rows]
    assert {idea["proposer_provider"] for idea in ideas} == {"user"}

    names = ["openai-1", "anthropic-1", "openai-2", "anthropic-2", "openai-3"]
    ids = {idea["title"]: idea["idea_id"] for idea in ideas}
    dealt = [(name, ids[row.name]) for name, row in zip(names, best, strict=True)]
    assert pairs(manifest(folder)["ventures"], "name", "idea_id") == dealt
    assert [(name, records(folder, f"stage2_{name}_plan_v0.jsonl")[0]["idea_id"]) for name in names] == dealt

    screen, expected = table(folder / "screen_report.csv"), [(row.source_id, row.name) for row in best]
    assert (len(screen), pairs(screen[:5], "source_id", "source_name")) == (200, expected)
    assert set(pairs(table(folder / "portfolio_report.csv"), "source_id", "source_name")) == set(expected)
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert all(row.name in report for row in rows[3:])

    for call in studio.calls():
        assert one(call, "thesis") == THESIS
        assert "Sector: " in call.user
        assert ("real compan" in call.user) == (call.step not in ("feedback", "repeat_check"))
    zipped = [*folder.glob("numbers/*.xlsx"), *folder.glob("decks/*.pptx")]
    files = [path for path in folder.rglob("*") if path.is_file() and path not in zipped]
    written = [path.read_text(encoding="utf-8") for path in files]
    assert len(zipped) == 2 * len(list(folder.glob("memos/*.md")))
    for path in zipped:
        with zipfile.ZipFile(path) as parts:
            written += [parts.read(name).decode() for name in parts.namelist() if name.endswith(".xml")]
    everything = "".join([*written, *(call.user for call in studio.calls())])
    assert [trace for trace in CONTACT_TRACES if trace in everything] == []


def test_fewer_rows_than_finalists(studio):
    (studio.folder / "ideas.txt").write_text("Rents ladders to roofers.\n\nInsures beehives by the season.\n")
    studio.configure(max_iterations=1)
    folder = studio.run(ideas="ideas.txt", finalists=6)
    assert manifest(folder)["status"] == "complete"
    assert pairs(manifest(folder)["ventures"], "name") == [("openai",), ("anthropic",)]
    assert len(records(folder, "stage3_decisions.jsonl")) == 6


def test_a_company_that_is_listed_twice_takes_one_place(studio):
    rows = ["Name,Description", "Rung,Rents ladders.", "RUNG,rents ladders.", "Hive,Insures beehives."]
    (studio.folder / "ideas.csv").write_text("\n".join(rows))
    studio.configure(NAMES[:2], max_iterations=1)
    studio.server.script = lambda call: (
        {"score": 2 if one(call, "idea")["title"] == "Hive" else 9} if call.step == "feedback" else None
    )
    chosen = records(studio.run(ideas="ideas.csv"), "stage1_selections.jsonl")
    assert [selection["refined_idea"]["title"].lower() for selection in chosen] == ["rung", "hive"]


def test_a_screen_cut_short_chooses_nobody_and_a_resume_finishes_it(studio):
    rows = messy_export(studio.folder / "deals.csv", 30)
    studio.configure(NAMES[:2], max_iterations=1, providers={"max_output_tokens": 4000})
    studio.server.script = favouring([rows[29], rows[28]])
    folder = studio.run(ideas="deals.csv", budget=0.05)
    paid = len(studio.answered())
    assert (manifest(folder)["status"], 0 < paid < 60) == ("partial", True)
    assert len(records(folder, "stage1_feedback.jsonl")) == paid
    assert records(folder, "stage1_selections.jsonl") == []

    (studio.folder / "deals.csv").unlink()
    assert studio.run(resume_dir=folder / "report.html", budget=5) == folder
    assert manifest(folder)["status"] == "complete"
    assert len(studio.answered("feedback")) == 60
    chosen = [selection["refined_idea"]["title"] for selection in records(folder, "stage1_selections.jsonl")]
    assert chosen == [rows[29].name, rows[28].name]


@pytest.mark.parametrize(
    ("finalists", "names"), [(None, ["a", "a-2"]), (1, ["a"]), (3, ["a-1", "a-2-1", "a-2"])]
)
def test_venture_names_never_collide(studio, finalists, names):
    messy_export(studio.folder / "deals.csv", 5)
    studio.configure(["a", "a-2"])
    settings = resolve(Options(ideas="deals.csv", finalists=finalists)).settings
    assert [seat.name for seat in assign_ventures(settings, 5, settings.roles.founders)] == names


def test_a_second_file_of_ideas_is_refused(studio):
    studio.configure()
    for name in ("a.txt", "b.txt"):
        (studio.folder / name).write_text("Rents ladders to roofers.\n")
    done = studio.command_here("run", "--ideas", "a.txt", "--ideas", "b.txt")
    assert (done.returncode, studio.server.calls, studio.out.exists()) == (2, [], False)
    assert "--ideas takes one file, and was given 2" in done.stderr


def test_the_configs_thesis_is_read_afresh_from_beside_the_config(studio):
    studio.configure(PAIR, thesis="thesis.md")
    (fund := studio.folder / "fund").mkdir()
    (studio.folder / "pipeline.yaml").rename(config := fund / "pipeline.yaml")
    (studio.folder / "thesis.md").write_text("Another fund's.")

    def thesis(**flags):
        return resolve(Options(config="fund/pipeline.yaml", **flags)).settings.thesis

    for words in (THESIS, "We now back farms."):
        (fund / "thesis.md").write_text(words)
        assert thesis() == words
    assert thesis(thesis="thesis.md") == "Another fund's."
    config.with_name("thesis.md").unlink()
    with pytest.raises(ConfigError, match=r"fund.thesis\.md does not exist"):
        thesis()


def test_own_rows_that_the_release_shortlisted_for_a_later_run_are_withheld_on_its_resume(studio):
    need_embedding_model()
    studio.configure(PAIR, **TINY)
    (studio.folder / "deals.csv").write_text("Name,Description\nRungwise,Rents ladders to roofers.\n")
    own = studio.run(ideas="deals.csv", novelty=False)
    [row] = records(own, "stage1_ideas.jsonl")
    studio.server.calls.clear()
    studio.server.fault = lambda call: "refusal" if call.step == "feedback" else None
    later = studio.run()

    # As the release saved them, with the check still to be asked.
    past = {"run_id": manifest(own)["run_id"]} | {key: row[key] for key in ("idea_id", "title", "summary")}
    choices = json.loads((later / "choices.json").read_bytes())
    for idea_id in choices["shortlists"]:
        choices["shortlists"][idea_id] = {"checker": "openai", "earlier": [past]}
    (later / "choices.json").write_text(json.dumps(choices))
    for answer in later.glob("*/repeat_check*"):
        answer.unlink()
    shutil.rmtree(own)
    studio.server.fault = None
    studio.run(resume_dir=later)

    shown = [one(call, "earlier_ideas") for call in studio.calls("repeat_check")[-2:]]
    assert [[idea["idea_id"] for idea in earlier] for earlier in shown] == [[row["idea_id"]]] * 2
    prompts = "".join(call.system + call.user for call in studio.calls())
    assert [words for words in ("Rungwise", "ladders") if words in prompts] == []
