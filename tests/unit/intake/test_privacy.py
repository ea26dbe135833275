"""Which columns judges are shown."""

import csv
from pathlib import Path

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_rows


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        count = len(next(iter(columns.values())))
        columns = {"Company": [f"Acme {n}" for n in range(count)], "Pitch": ["Repairs"] * count} | columns
        with (path := tmp_path / "ideas.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return read_rows(path, **options)

    return read


@pytest.mark.parametrize(
    ("kind", "headings", "values"),
    [
        ("verdict", "Status;Deal Stage;IC decision;Pass reason;Our view;Lead Status", ["Hot", "Cold"]),
        ("verdict", "Rating;Partner score;Team score;Priority;Probability (%);Got Deal", ["1", "4"]),
        ("verdict", "Stage;Bucket", ["Passed", "Due diligence"]),
        ("verdict", "Stage", ["Seed", "Passed"]),
        (None, "Stage;Deal Stage;Status;Funding status;Investment stage", ["Pre-seed", "Series A"]),
        (
            None,
            "NPS score;App rating;Company age;Customer age;Founders;Runway;Days to close a sale",
            ["4", "9"],
        ),
        (None, "Patent status;Product status;Sales pipeline;Progress", ["Filed in May", "None yet"]),
        ("verdict", '"Stage" Previous Values;Stage history;Previous status;Old Value', ["New,Hot", "Cold"]),
        ("verdict", 'Date entered "Closed lost";Furthest deal stage;Connection strength', ["2026-03-01"]),
        ("verdict", "Trail", ["New, Partner meeting", "Screening > Due diligence > Passed"]),
        (None, "Sectors", ["Screening, Diagnostics", "Portfolio, Wealth"]),
        ("verdict", "reason;question;AI Reason;Incubator: question;reason__c;failed_rules", ["Thin team."]),
        ("verdict", "score_team;score_unit_economics;Score (low);opinions;previous_rank;near_cut", ["4"]),
        ("verdict", "change", ["new", "same"]),
        ("verdict", "mark;previous_verdict;Robot says", ["meet", "ask"]),
        ("verdict", "memo", ["memos/Acme.html"]),
        ("verdict", "Why", ["2 of 2 investors would meet. Strong.", "Thin team.", "No market."]),
        (None, "Reason for raising;Memo;Change;Question 1;Time in business", ["To hire two engineers"]),
        (None, "What new value do you add?;How has it changed by now?", ["It halves the bill"]),
        (None, "$", ["100", "250"]),
        ("key", "#;No.;Row;S.No;Unnamed: 0", ["1", "2", "3"]),
        ("trait", "Founder Gender;Ethnicity;Female founder?;CEO age;Date of birth", ["x", "y"]),
        ("trait", "Makeup", ["Female", "Mixed Team"]),
        ("activity", "Last Modified;createdAt;Last contacted;Date added;Last Activity Date", ["2026-03-01"]),
        ("activity", "Days in stage;Time in current stage;Number of times contacted", ["12"]),
        ("activity", "Zeitstempel", ["01.03.2026 10:00", "1 Mar 2026 10:00:00", "March 1, 2026 9:15 AM"]),
        (None, "Founded date;Last funding date;Launch date", ["2026-03-01"]),
        ("contact", "Owner;Deal owner;Entrepreneurs;Founders;Founder 2", ["Desk Alpha"]),
        ("contact", "Team;Founders", ["Desk Alpha, Desk Beta and Desk Gamma"]),
        ("key", "Owner ID;Workspace", ["7f1b2c3d-0000-4000-8000-000000000000"]),
        ("key", "_highlight.description", ["Repairs"]),
        ("attachment", "Deck;Upload your slides", ["https://example.com/1"]),
        ("attachment", "Link", ["https://docsend.com/view/1"]),
        (None, "Website", ["https://example.com"]),
    ],
)
def test_kinds_of_column(read, kind, headings, values):
    found = {heading: read({heading: values}).columns[-1] for heading in headings.split(";")}
    expected = ("withheld" if kind else "context", kind)
    assert {h: (c.use, c.withheld_as) for h, c in found.items() if (c.use, c.withheld_as) != expected} == {}


def test_attios_export_shows_no_trace_of_the_funds_verdicts():
    sheet = read_rows(Path(__file__).parent / "samples" / "attio.csv")
    assert [[part.value for part in row.context] for row in sheet.rows] == [
        ["gullmere.example", "United Kingdom"],
        ["kilnwick.example", "Canada"],
    ]


def test_terms_that_only_the_chosen_have_give_the_verdict_away(read):
    sheet = read({"Got deal": ["1", "0"] * 3, "Equity taken": ["5", ""] * 3, "Equity offered": ["9"] * 6})
    assert sheet.headings("context") == ["Equity offered"]


@pytest.mark.parametrize("heading", ["Founders", "Founder background", "Tell us about your team"])
@pytest.mark.parametrize(
    ("told", "shown"),
    [
        (
            "Desk Alpha ran ops at Ferry Works for nine years. Alpha's degree is from Lake University.",
            "[contact] ran ops at Ferry Works for nine years. [contact]'s degree is from Lake University.",
        ),
        (
            "Desk Alpha (CEO, ex-Ovenco), Night van Beta (CTO, PhD)",
            "[contact] (CEO, ex-Ovenco), [contact] (CTO, PhD)",
        ),
        (
            "Désk and Night met at Ovenco. Both were bakers. Previously led by CEO Day Gamma.",
            "[contact] and [contact] met at Ovenco. Both were bakers. Previously led by CEO [contact].",
        ),
        ("Desk Alpha, Ferry Works engineer for 9 years", "[contact], Ferry Works engineer for 9 years"),
    ],
)
def test_a_biography_is_kept_without_its_names(read, heading, told, shown):
    rows = read({heading: [told, "Day Delta, Dusk Omega"]}).rows
    assert [row.context[0].value for row in rows] == [shown, "[contact], [contact]"]


def test_names_are_masked_from_one_column_to_another(read):
    columns = {
        "First name": ["Dawn"],
        "Bio": ["Desk Alpha was a baker, like Dawn."],
        "Notes": ["Met Desk Alpha"],
    }
    shown = [detail.value for detail in read(columns).rows[0].context]
    assert shown == ["[contact] was a baker, like [contact].", "Met [contact]"]


def test_the_user_has_the_last_word(read):
    columns = {"Id": ["1"], "Email": ["a@example.com"], "Founder": ["Desk Alpha"], "Memo": ["Weak"]}
    sheet = read(columns, id_column="Email", keep_column=["founder"], drop_column=["6"])
    assert (sheet.rows[0].source_id, [d.value for d in sheet.rows[0].context]) == (
        "a@example.com",
        ["Desk Alpha"],
    )
    assert 'Withheld as asked: "Memo".' in sheet.notes
    (row,) = read(columns, id_column="Company").rows
    assert row.name == row.source_id == "Acme 0"
    with pytest.raises(ConfigError, match=r'no column "Meno".*--drop-column'):
        read(columns, drop_column=["Meno"])
    with pytest.raises(ConfigError, match='both use and withhold "Memo"'):
        read(columns, keep_column=["Memo"], drop_column=["Memo"])
