"""`--companies`, with the real embedding model."""

from incubator.memory.embedding import OnnxEmbedder
from tests.support.loopback import NAMES
from tests.support.process import need_embedding_model, one
from tests.support.studio import records

RIVAL = "Matches lorry drivers heading home unloaded with shippers who have cargo."
OTHER = "Sheet music and rehearsal recordings for amateur singers."
PORTFOLIO = (
    f"Company;Description;E-mail\nChoirly;{OTHER};a@example.com\nDeadhead Zero;{RIVAL};b@example.com\n"
)


def propose_backhaul(call):
    if call.step == "ideas":
        idea = {"title": "BackHaul", "summary": "A marketplace that fills empty return trips of trucks."}
        return {"ideas": [call.answer["ideas"][0] | idea]}
    return None


def test_a_rival_reaches_the_plan_the_judges_and_the_memo_and_is_embedded_once(studio, monkeypatch):
    need_embedding_model()
    embedded, embed = [], OnnxEmbedder.embed
    monkeypatch.setattr(
        OnnxEmbedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts)
    )
    (studio.folder / "portfolio.csv").write_text(PORTFOLIO)
    studio.configure(NAMES[:2], roles={"founders": ["openai"]}, ideas_per_provider=1, max_iterations=2)
    studio.server.script = propose_backhaul
    folder = studio.run(companies="portfolio.csv")

    told = [call for call in studio.calls() if call.material("nearby_companies")]
    assert [call.step for call in told] == ["plan", "review", "plan", "review", "decision"]
    assert all(
        one(call, "nearby_companies") == [{"name": "Deadhead Zero", "description": RIVAL}] for call in told
    )
    [near] = records(folder, "stage2_openai_companies.jsonl")
    assert near["company"]["row"] == 3
    for name in ("memos/memo_openai.md", "report.html"):
        text = (folder / name).read_text(encoding="utf-8")
        assert ("Deadhead Zero" in text, "row 3" in text.lower(), "Choirly" in text) == (True, True, False)

    (folder / "stage2_openai_companies.jsonl").write_text('{"company": {"ro')
    studio.run(resume_dir=folder)
    assert records(folder, "stage2_openai_companies.jsonl") == [near]

    second = studio.run(companies="portfolio.csv", max_iterations=1)
    assert records(second, "stage2_openai_companies.jsonl") == [near]
    assert [sum(description in text for text in embedded) for description in (RIVAL, OTHER)] == [1, 1]
