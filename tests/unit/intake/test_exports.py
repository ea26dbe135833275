"""What CRMs and form builders export."""

import json
from pathlib import Path

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_rows

SAMPLES = Path(__file__).with_name("samples")
COMPANIES = [
    ("Gullwatch", "Counts seabirds near wind farms from existing cameras and files the permit reports."),
    ("Brinetally", "Tracks salt stock for town road crews and reorders it before a storm arrives."),
    ("Hemlark", "Matches garment offcuts from factories with small makers who can use them."),
]
A = "Schedules repairs for small bakeries"
B = "Audits invoices for ferry operators"
UUID = "7f1b2c3d-0000-4000-8000-00000000000"


@pytest.fixture
def read(tmp_path):
    def read(text, name="ideas.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_rows(tmp_path / name, **options)

    return read


def pairs(sheet):
    return [(row.name, row.description) for row in sheet.rows]


@pytest.mark.parametrize(
    ("file", "ids", "context"),
    [
        ("attachment-column.csv", [None] * 3, ["Seed"]),
        ("branching-form.csv", [None] * 3, ["9 towns"]),
        ("html-named.xls", [None] * 3, []),
        ("nested-headings.csv", ["e1", "e2", "e3"], ["Seed"]),
        ("relation-ids.csv", ["1", "2", "3"], []),
        ("survey-three-headings.csv", ["R_0abc", "R_1abc", "R_2abc"], ["Seed"]),
        ("verdict-columns.csv", ["L-1", "L-2", "L-3"], []),
    ],
)
def test_each_sample_gives_its_three_companies(file, ids, context):
    sheet = read_rows(SAMPLES / file)
    assert pairs(sheet) == COMPANIES
    assert [row.source_id for row in sheet.rows] == ids
    assert [detail.value for detail in sheet.rows[1].context] == context


def test_a_survey_may_have_titles_above_its_headings(read):
    survey = (SAMPLES / "survey-three-headings.csv").read_text()
    assert pairs(read(f"Inbound\nBy: the deal team\nRows: 3\n{survey}")) == COMPANIES


def test_a_baltic_export_keeps_its_letters():
    sheet = read_rows(SAMPLES / "baltic-cp1257.csv")
    assert [row.name for row in sheet.rows] == ["Žuvėdra", "Druskinė", "Siūlė"]


@pytest.mark.parametrize(
    "text",
    [
        f"StartDate,Q1,Q2\nStart Date,Company name,What does your company do?\n1,Acme,{A}\n2,Brume,{B}",
        f"Company name,Describe it\nOpen-Ended Response,Open-Ended Response\nAcme,{A}\nBrume,{B}",
        f"Contact,,Pitch\nName,Company,Open-Ended Response\nDesk Alpha,Acme,{A}\nDesk Beta,Brume,{B}",
        f"company_name,one_liner\nCompany name,One-liner\nAcme,{A}\nBrume,{B}",
        f"Name,Pitch,Name.1,Pitch.1\nAcme,{A},,\n,,Brume,{B}",
        f"Name,Pitch,Name,Pitch\nAcme,{A}\n,,Brume,{B}",
        f"Deal - ID,Deal - Title,Deal - Description\n1,Acme,{A}\n2,Brume,{B}",
        f"company.name,record.company.summary\nAcme,{A}\nBrume,{B}",
        f"Company,Name,Pitch\n1041,Acme,{A}\n1042,Brume,{B}",
        f"Company,Name,Pitch\nrecA1b2C3d4E5f6G7,Acme,{A}\nrecB1b2C3d4E5f6G7,Brume,{B}",
        f"Key of theirs,Wer,Was\n{UUID}1,Acme,{A}\n{UUID}2,Brume,{B}",
        f"Startup,Submission\nAcme,{A}\nBrume,{B}",
        f"Deal,Pitch,Title\nTRUE,{A},Acme\nFALSE,{B},Brume",
        f"Name,Pitch,Description\nAcme,deck.pdf,{A}\nBrume,{B},",
    ],
)
def test_other_exports_of_those_kinds(read, text):
    assert pairs(read(text)) == [("Acme", A), ("Brume", B)]


def test_a_web_page_gives_its_table_of_companies(read):
    sheet = read(
        "<html><style>td {}</style><![odd]><table><tr><td>Menu<td><table>"
        "<tr><td colspan=3>Inbound<tr><th>Name<th>Pitch<th>Sector"
        f"<tr><td><a href=x>Acme</a> &amp; Co<td>{A}<br>at\n  night<script>x()</script>"
        f"<!-- y --><td rowspan=2>Food<tr><td>Brume<td>{B}</table></table>",
        "report.xls",
    )
    assert pairs(sheet) == [("Acme & Co", f"{A}\nat night"), ("Brume", B)]
    assert [row.context[0].value for row in sheet.rows] == ["Food", "Food"]


@pytest.mark.parametrize(
    "page",
    [
        "<div><p>Your session has ended.</p></div>",
        f"<table><tr><th>Pitch<tr><td>{A}",
        f"<table><tr><th>Pitch<th>Email<tr><td><div>{A}<td>a@example.com</table>",
        f"MIME-Version: 1.0\n\n<table><tr><td class=3Dx>{A}</td></tr></table>",
        '<?xml version="1.0"?><Workbook><Table><Row><Cell>Pitch</Cell></Row></Table></Workbook>',
    ],
)
def test_any_other_web_page_is_refused(read, page):
    with pytest.raises(ConfigError, match="web page"):
        read(page, "report.xls")


@pytest.mark.parametrize("cell", ["x" * 20_001, "x" * 300_000, '"a "b" ' + "x" * 300_000], ids=len)
def test_an_overlong_row_costs_only_itself(read, cell):
    sheet = read(f"Id,Name,Pitch\n1,Acme,{A}\n2,Wordy,{cell}\n3,Brume,{B}")
    assert pairs(sheet) == [("Acme", A), ("Brume", B)]
    (skipped,) = sheet.skipped
    assert (skipped.row, skipped.source_id, skipped.name) == (3, "2", "Wordy")
    assert "more than 20,000 characters" in skipped.reason


def test_so_does_a_json_item_with_an_endless_list(read):
    sheet = read(json.dumps([{"pitch": A}, {"pitch": B, "tags": ["tag"] * 30_000}]), "ideas.json")
    assert (pairs(sheet), [skipped.row for skipped in sheet.skipped]) == ([(None, A)], [2])


@pytest.mark.parametrize(("item", "count"), [("{}", 2_000_001), ("[]", 2_000_001), ("0", 10_000_001)])
def test_a_json_list_of_nothings_is_refused_unparsed(read, item, count):
    with pytest.raises(ConfigError, match=r"000,000 (objects and lists|values), which is the limit"):
        read("[" + f"{item}," * count, "ideas.json")


def test_entries_hold_what_judges_may_not_see(read):
    sheet = read(
        "Inbound\nId,Name,Pitch,Deck,Status,Fate,Sector\n"
        f'1,Acme,{A},"Acme, v2.pdf (https://example.com/a?t=1), terms.docx",Portfolio,Bought,Food\n'
        "2,Brume,,https://example.com/d/2,Passed,,Ships\n"
        "3,Cinder,Cinder deck.pptx,,,N/A,\n"
        f"4,Dune,{B},,,Closed,\n5,Ember,Tracks permits,,,Closed,",
        outcome_column="fate",
    )
    assert [(e.source.name, e.skipped, e.attachments, e.status, e.outcome) for e in sheet.entries[:3]] == [
        ("Acme", None, ["Acme, v2.pdf", "terms.docx"], "Portfolio", "Bought"),
        ("Brume", "no description", ["https://example.com/d/2"], "Passed", ""),
        ("Cinder", "no description", ["Cinder deck.pptx"], None, "N/A"),
    ]
    assert [[d.value for d in entry.source.context] for entry in sheet.entries[:2]] == [["Food"], ["Ships"]]


@pytest.mark.parametrize("text", ["Name,Deck,Stage\nAcme,a.pdf,Seed", "Name,Deck,Pitch\nAcme,a.pdf,"])
def test_a_list_without_descriptions_can_wait_for_its_decks(read, text):
    (entry,) = read(text, needs_description=False).entries
    assert (entry.source.name, entry.attachments, entry.skipped) == ("Acme", ["a.pdf"], "no description")


def test_a_sentence_that_ends_in_a_link_is_no_attachment(read):
    text = "Sells ovens at acme.com (https://acme.example.com)"
    assert pairs(read(f"Name,Pitch\nAcme,{text}")) == [("Acme", text)]
