"""The studio's loop: a brief, marks on ideas, and `develop`."""

from pathlib import Path

import pytest

from incubator import develop
from incubator.prompts.loader import angle
from tests.process.test_screen import SEATS, mark
from tests.support.studio import SMALL, manifest, records

FOUNDERS_STEPS = {"ideas", "selection", "plan", "pitch"}


def heard_by(studio, words):
    return {call.step for call in studio.calls() if words in call.system + call.user}


def angles(studio):
    known = set(map(angle, range(100)))
    return {call.provider: one for call in studio.calls("ideas") for one in known if one in call.user}


def test_the_brief_and_the_marks_reach_founders_and_no_judge(studio):
    studio.configure(SEATS, brief="tonight.md", **SMALL)
    Path("tonight.md").write_text("Look at beekeeping.")
    first = studio.run()
    assert heard_by(studio, "beekeeping") == FOUNDERS_STEPS
    assert angles(studio).keys() == set(SEATS) and len(set(angles(studio).values())) == 2

    liked, disliked = records(first, "stage1_ideas.jsonl")[:2]
    assert liked["title"] in mark(liked["idea_id"], "--meet")
    mark(disliked["title"].upper(), "--pass", "--note", "Too much hardware.")
    Path("tonight.md").write_text("Look at ferries.")
    studio.configure(SEATS, providers={"openai": {"persona": "A sailor."}}, brief="tonight.md", **SMALL)
    studio.server.calls.clear()
    studio.run()

    assert (heard_by(studio, "ferries"), heard_by(studio, "beekeeping")) == (FOUNDERS_STEPS, set())
    assert heard_by(studio, "Too much hardware") == {"ideas"}
    call = studio.calls("ideas")[0]
    assert call.material("studio_verdicts") == [
        {"idea 1": "liked.", "idea 2": "turned down. Too much hardware."}
    ]
    assert f"{disliked['title']}: {disliked['summary'][:40]}" in call.material("marked_ideas")[0]["idea 2"]
    assert angles(studio).keys() == {"anthropic"}


def test_develop_goes_on_from_the_last_plan_and_answers_each_point(studio):
    studio.configure(SEATS, ideas_per_provider=1, max_iterations=2)
    old = studio.run()
    last = records(old, "stage2_openai_plan_v1.jsonl")[0]
    Path("notes.md").write_text("- Sell to insurers.\n- Halve the ask.\n")
    studio.server.calls.clear()
    studio.server.fault = lambda call: "refusal" if call.step == "decision" else None
    new = develop(old, "OpenAI", feedback="notes.md")
    studio.server.fault = None
    develop(resume_dir=new)

    steps = [call.step for call in studio.calls()]
    assert steps == ["plan", "review", "plan", "review", "pitch", "decision", "decision"]
    first = studio.calls("plan")[0]
    assert first.material("plan")[0]["problem"] == last["problem"] and "real company" not in first.user
    assert first.material("points") == [{"point_1": "Sell to insurers.", "point_2": "Halve the ask."}]
    assert heard_by(studio, "Halve the ask") == {"plan", "review", "pitch", "decision"}
    [answered] = records(new, "stage2_openai_plan_v2.jsonl")
    assert answered["changelog"] == list(first.answer["answers"].values())
    assert records(new, "stage2_final_plans.jsonl")[0]["version"] == 3
    assert manifest(new)["status"] == "complete" and new.parent == old.parent
    page = (new / "report.html").read_text(encoding="utf-8")
    assert f"../{old.name}/report.html" in page and "Halve the ask." in page

    with pytest.raises(ValueError, match=r"Name one: openai \(.*anthropic"):
        develop(old, "gemini", feedback="notes.md")
    with pytest.raises(ValueError, match="your feedback"):
        develop(old, "openai")
