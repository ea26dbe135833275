"""`--notes` and `--language` in a run."""

import shutil
from pathlib import Path

import pytest

from incubator.config.options import Options
from incubator.run.estimate import estimate_run
from tests.support.studio import SMALL, manifest, records

EXAMPLE = Path(__file__).parents[2] / "examples" / "interviews"
SEATS = ["openai", "anthropic"]
FOUND, INVENTED = "We own 1,400 kegs and can find about 1,100", "We would pay 500 euros a month"
CITED = {"claim": "Kegs get lost.", "quote": FOUND, "source": "calls.md, paragraph 5"}


def citing(call):
    if call.step != "ideas":
        return None
    citations = [{"quote": quote, "claim": "Kegs get lost."} for quote in (FOUND.lower(), INVENTED)]
    return {"ideas": [idea | {"citations": citations} for idea in call.answer["ideas"]]}


def test_ideas_cite_the_notes_and_a_resume_goes_by_the_runs_own_copy(studio):
    shutil.copytree(EXAMPLE, "notes")
    studio.configure(SEATS, novelty=False, **SMALL)
    studio.server.script = citing
    studio.server.fault = lambda call: "refusal" if call.step == "ideas" else None
    folder = studio.run(notes="notes", language="German")
    Path("notes/calls.md").write_text("Something else entirely.", encoding="utf-8")
    with pytest.raises(ValueError, match="another set of notes"):
        studio.run(resume_dir=folder, notes="notes")
    studio.server.fault = None
    studio.run(resume_dir=folder)

    assert manifest(folder)["status"] == "complete"
    for call in studio.calls("ideas"):
        [shown] = call.material("field_notes")
        assert len(shown) == 12 and "smokehouse.example" not in call.user
    for call in studio.calls("feedback"):
        assert call.material("idea")[0]["field_notes"] == [CITED]
    for call in studio.calls():
        assert INVENTED not in call.user and '"German"' in call.system
        assert call.step in ("ideas", "comparison", "pitch") or FOUND in call.user
    for selection in records(folder, "stage1_selections.jsonl"):
        assert selection["refined_idea"]["citations"] == [CITED, CITED | {"quote": None, "source": None}]


def test_the_estimate_counts_the_notes_and_a_search_for_each_idea(studio):
    Path("notes.md").write_text("The parts came late again. " * 700, encoding="utf-8")
    studio.configure(SEATS, search={"type": "searxng"}, **SMALL)
    plain, noted = (estimate_run(Options(notes=notes, search=True)) for notes in (None, "notes.md"))
    assert noted.total.high.tokens.input - plain.total.high.tokens.input > 2 * 700 * 27 / 4
    assert plain.seats[-1].high.calls == 4 + 2


def test_founders_and_nights_are_dealt_different_parts(studio):
    notes = "\n\n".join(f"Complaint number {n} is that the parts came late." for n in range(10_000))
    Path("complaints.txt").write_text(notes, encoding="utf-8")
    studio.configure(SEATS, novelty=False, notes="complaints.txt", **SMALL)
    studio.server.fault = lambda call: "refusal" if call.step == "ideas" else None
    for _ in range(2):
        studio.run(retry_max=1)
    hands = [set(call.material("field_notes")[0]) for call in studio.calls("ideas")]
    assert len(hands) == 4 and len(set().union(*hands)) == sum(map(len, hands)) > 1_000
