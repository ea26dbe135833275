"""Runs that remember earlier ones, with the real embedding model and scripted verdicts."""

import pytest

from incubator.flows.novelty import MAX_REPLACEMENTS
from tests.support.loopback import NAMES
from tests.support.process import need_embedding_model, one
from tests.support.studio import manifest, records

pytestmark = pytest.mark.xdist_group("nights")

SUMMARIES = {
    "ClaimPilot": "Software that files and appeals denied insurance claims for dental clinics.",
    "Molar Money": "Dentists get paid after a payer rejects their bill, with no paperwork.",
    "BackHaul": "A marketplace that fills empty return trips of trucks with freight.",
    "Deadhead Zero": "Matches lorry drivers heading home unloaded with shippers who have cargo.",
    "TruckFix": "Mobile mechanics who repair freight trucks at the roadside.",
    "Choirly": "Sheet music and rehearsal recordings for amateur singers.",
    "Qubit Cool": "Compact dilution refrigerators for quantum computing labs.",
}
SAME = [{"ClaimPilot", "Molar Money"}, {"BackHaul", "Deadhead Zero"}]
CHECKS = "stage1_repeat_checks.jsonl"


@pytest.fixture(scope="module", autouse=True)
def embedding_model():
    need_embedding_model()


@pytest.fixture
def night(studio):
    """Runs with each founder's replies given as lists of titles. The last reply is repeated."""
    studio.configure(NAMES[:2], novelty=True, max_iterations=1)

    def run(proposals, **arguments):
        replies = {name: list(turns) for name, turns in proposals.items()}

        def script(call):
            if call.step == "ideas":
                turns = replies[call.provider]
                titles = turns.pop(0) if len(turns) > 1 else turns[0]
                drafts = zip(call.answer["ideas"], titles, strict=False)
                return {"ideas": [draft | {"title": t, "summary": SUMMARIES[t]} for draft, t in drafts]}
            if call.step == "repeat_check":
                title = one(call, "idea")["title"]
                alike = next((group for group in SAME if title in group), {title})
                same = (past["idea_id"] for past in one(call, "earlier_ideas") if past["title"] in alike)
                return {"same_as": next(same, None)}
            return None

        studio.server.script = script
        studio.server.calls.clear()
        if "resume_dir" not in arguments:
            arguments |= {"roles_config": {"founders": list(proposals)}}
            arguments.setdefault("ideas_per_provider", len(proposals["openai"][0]))
        return studio.run(**arguments)

    return run


def titles(folder):
    return [idea["title"] for idea in records(folder, "stage1_ideas.jsonl")]


def verdicts(folder):
    checks = records(folder, CHECKS)
    return [(c["idea"]["title"], c["repeats"] and c["repeats"]["title"], c["set_aside"]) for c in checks]


def test_the_second_night_replaces_reworded_repeats_and_keeps_new_ideas(studio, night):
    first = night({"openai": [["ClaimPilot", "BackHaul"]]})
    assert titles(first) == ["ClaimPilot", "BackHaul"]

    second = night(
        {"openai": [["Molar Money", "TruckFix"], ["Deadhead Zero"], ["Choirly"]]}, sector_focus="anything"
    )
    assert manifest(second)["status"] == "complete"
    assert titles(second) == ["TruckFix", "Choirly"]
    assert verdicts(second) == [
        ("Molar Money", "ClaimPilot", True),
        ("TruckFix", None, False),
        ("Deadhead Zero", "BackHaul", True),
    ]
    repeat = records(second, CHECKS)[0]
    assert repeat["same_as"] == records(first, "stage1_ideas.jsonl")[0]["idea_id"]
    assert (repeat["repeats"]["run_id"], bool(repeat["rationale"])) == (manifest(first)["run_id"], True)
    assert sorted(one(call, "idea")["title"] for call in studio.calls("feedback")) == ["Choirly", "TruckFix"]
    assert {(c.provider, one(c, "sector_focus")) for c in studio.calls("repeat_check")} == {
        ("anthropic", "anything")
    }
    covered = [{line.partition(":")[0] for line in one(call, "covered")} for call in studio.calls("ideas")]
    assert covered[0] == {"ClaimPilot", "BackHaul"}
    assert covered[2] == {"ClaimPilot", "BackHaul", "Molar Money", "TruckFix", "Deadhead Zero"}


def test_of_two_founders_with_one_idea_the_stubborn_one_still_keeps_it(studio, night):
    folder = night({"openai": [["BackHaul"]], "anthropic": [["Deadhead Zero"]]})
    assert manifest(folder)["status"] == "complete"
    assert len(studio.calls("ideas")) == 2 + MAX_REPLACEMENTS
    assert titles(folder) == ["BackHaul", "Deadhead Zero"]
    assert [(bool(repeats), aside) for _, repeats, aside in verdicts(folder)] == [
        (True, False),
        *[(True, True)] * MAX_REPLACEMENTS,
    ]


def test_own_ideas_are_flagged_and_never_dropped_and_a_copy_costs_no_call(studio, night):
    night({"openai": [["ClaimPilot"]]})
    rows = ["Molar Money", "BackHaul", "Deadhead Zero", "Choirly", "ClaimPilot"]
    (studio.folder / "ideas.tsv").write_text(
        "name\tdescription\n" + "".join(f"{t}\t{SUMMARIES[t]}\n" for t in rows)
    )
    folder = night({"openai": [[]]}, ideas="ideas.tsv", ideas_per_provider=1)
    assert titles(folder) == rows
    assert len(studio.calls("feedback")) == 10
    assert [verdict for verdict in verdicts(folder) if verdict[1]] == [
        ("Molar Money", "ClaimPilot", False),
        ("Deadhead Zero", "BackHaul", False),
        ("ClaimPilot", "ClaimPilot", False),
    ]
    assert "ClaimPilot" not in [one(call, "idea")["title"] for call in studio.calls("repeat_check")]
    assert records(folder, CHECKS)[-1]["checker_provider"] == "text match"


def test_own_rows_reach_no_later_runs_prompts(studio, night):
    (studio.folder / "ideas.tsv").write_text(f"name\tdescription\nClaimPilot\t{SUMMARIES['ClaimPilot']}\n")
    night({"openai": [[]]}, ideas="ideas.tsv", ideas_per_provider=1)
    assert titles(night({"openai": [["Molar Money"]]})) == ["Molar Money"]
    assert not [call.step for call in studio.calls() if "ClaimPilot" in call.system + call.user]


def test_a_resume_makes_the_same_choices_after_the_ledger_grew(studio, night):
    night({"openai": [["ClaimPilot"]]})
    studio.server.fault = lambda call: "refusal" if call.step == "pitch" else None
    broken = night({"openai": [["Molar Money", "BackHaul"], ["Choirly"]]})
    before = {path.name: path.read_bytes() for path in broken.glob("stage1*")}
    assert (manifest(broken)["status"], titles(broken)) == ("failed", ["BackHaul", "Choirly"])

    studio.server.fault = None
    night({"openai": [["Deadhead Zero", "Choirly"]]}, novelty=False)
    night({}, resume_dir=broken)
    assert [call.step for call in studio.calls()] == ["pitch", "decision"]
    assert {path.name: path.read_bytes() for path in broken.glob("stage1*")} == before


def test_without_the_embedding_model_the_run_goes_on_and_says_so(studio, night, monkeypatch):
    monkeypatch.setenv("INCUBATOR_EMBEDDING_MODEL", str(studio.folder))
    (studio.folder / "portfolio.csv").write_text("name,description\nA,Sells ladders to roofers\n")
    folder = night({"openai": [["BackHaul", "Deadhead Zero"]]}, companies="portfolio.csv")
    assert (manifest(folder)["status"], titles(folder)) == ("complete", ["BackHaul", "Deadhead Zero"])
    report = (folder / "report.html").read_text(encoding="utf-8")
    for skipped in ("The repeat check was skipped", "The search for nearby companies was skipped"):
        assert sum(skipped in warning for warning in manifest(folder)["warnings"]) == 1
        assert skipped in report


def test_simulated_and_real_runs_remember_apart(studio, night):
    small = {"use_mock": True, "ideas_per_provider": 1, "roles_config": {"founders": ["openai"]}}
    first = studio.run(**small)
    night({"openai": [["Qubit Cool"]]})
    assert studio.calls("ideas")[0].material("covered") == []
    prompt = (studio.run(**small) / "transcripts/ideas_all_openai.json").read_text(encoding="utf-8")
    assert (titles(first)[0] in prompt, "Qubit Cool" in prompt) == (True, False)
