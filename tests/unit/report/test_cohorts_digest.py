"""The one digest of several cohorts."""

from incubator.report.cohorts import NOT_ONE_RANKING, CohortResult, cohorts_digest, cohorts_markdown
from tests.support.records import build_run


def cohort(tmp_path, label, seed, problem=None, **fields):
    record = build_run(tmp_path / f"run_{seed}", seed=seed, **fields)
    return CohortResult(label, "Partial" if problem else "Completed", problem, record)


def test_each_cohort_keeps_its_own_ranking(tmp_path):
    results = [cohort(tmp_path, "water", 1), cohort(tmp_path, "steel", 2)]

    top, *sections = cohorts_markdown(results).split("\n## ")

    assert NOT_ONE_RANKING in top
    assert "/10" not in top
    for result, section in zip(results, sections, strict=True):
        winner = result.record.rankings.portfolio.standings[0].idea_id
        [title] = [venture.idea.title for venture in result.record.ventures if venture.idea.idea_id == winner]
        assert section.startswith(f"{result.label}: Completed")
        assert f"\n1. {title}" in section


def test_a_message_puts_trouble_first_and_stays_short(tmp_path):
    fine = [cohort(tmp_path, f"sector {n}", n) for n in range(30)]
    refused = CohortResult("steel", "Refused", "gemini: bad key.", None)

    title, body = cohorts_digest([*fine, refused], tmp_path / "cohorts.md")

    assert title == "Incubator cohorts: 30 of 31 complete"
    assert body.split("\n\n")[1] == "steel: Refused\ngemini: bad key."
    assert "And 19 more cohorts." in body
    assert len(body) < 3000


def test_costs_add_up_and_an_unknown_one_is_not_zero(tmp_path):
    priced = [cohort(tmp_path, "water", 1), cohort(tmp_path, "steel", 2)]
    total = sum(used.cost_usd for each in priced for used in each.record.manifest.providers.values())

    assert f"Cost: ${total:,.2f}" in cohorts_digest(priced, None).body
    assert "Cost: unknown" in cohorts_digest([*priced, cohort(tmp_path, "ore", 3, cost_usd=None)], None).body


def test_simulated_cohorts_say_so_and_labels_stay_text(tmp_path):
    results = [cohort(tmp_path, "<b>@everyone</b> [a](b)", 1, simulated=True)]

    text, (title, body) = cohorts_markdown(results), cohorts_digest(results, None)

    assert title.startswith("[Simulated]")
    assert "Simulated: no model was asked" in text
    assert not any(markup in text + body for markup in ("<b>", "[a](b)"))
    assert "@everyone" not in body
