"""CSV and TSV: headings, untidy rows, ambiguity and limits."""

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_rows
from tests.support.exports import CONTACT_TRACES, messy_export

A = "Schedules repairs for small bakeries"
B = "Audits invoices for ferry operators"
BOTH = [("Acme", A), ("Brume", B)]


@pytest.fixture
def read(tmp_path):
    def read(text, name="ideas.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_rows(tmp_path / name, **options)

    return read


def pairs(sheet):
    return [(row.name, row.description) for row in sheet.rows]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "mac-roman"])
def test_a_messy_export_reads_as_meant(tmp_path, encoding):
    expected = messy_export(path := tmp_path / "export.csv", encoding=encoding)
    sheet = read_rows(path)
    assert sheet.rows == expected
    assert (sheet.separator, sheet.header_row) == (";", 4)
    assert sheet.headings("withheld") == ["Primary Contact", "E-mail", "Direct", "LinkedIn URL"]
    assert [skip.reason for skip in sheet.skipped] == ["above the headings"] * 2 + ["a totals row"]
    assert not [trace for trace in CONTACT_TRACES if trace in sheet.model_dump_json()]


@pytest.mark.parametrize(
    "text",
    [
        f"Organization Name,Company Description\nAcme,{A}\nBrume,{B}",
        f"  STARTUP ;one_liner\nAcme;{A}\n;\n\nBrume;{B}\n",
        f"companyName|Elevator pitch (max. 50 words)\nAcme|{A}\nBrume|{B}",
        f"Firma\tBeschreibung\nAcme\t{A}\nBrume\t{B}",
        f'"sep=;"\nName;Summary\nAcme;{A}\nBrume;{B}',
        f"Ideas\n\nName,Pitch\nAcme,{A}\nBrume,{B}",
        f"Description:,Our inbound list\nOwner:,Deal team\nName,Pitch\nAcme,{A}\nBrume,{B}",
        f',,\n,Name,Pitch\n,Acme, "{A}" \n,"Brume" ,{B}',
        f"Name,Pitch\nAcme,{A}\nName,Pitch\nBrume,{B}\nTotal,2\nExported on 3 May",
        f"Timestamp,Name of your startup,What does your company do?\n1,Acme,{A}\n2,Brume,{B}",
        f"What's your name?,What's your company called?,Pitch\nDesk Alpha,Acme,{A}\nDesk Beta,Brume,{B}",
        f"Wer,Was\nAcme,{A}\nBrume,{B}",
        f"Acme,{A}\nBrume,{B}",
        f"Acme,{A},Idea\nBrume,{B},Seed",
        f"Idea,Description\nAcme,{A}\nBrume,{B}",
        f"Name,Pitch,Description\nAcme,https://example.com/a.pdf,{A}\nBrume,https://example.com/b.pdf,{B}",
        f"```csv\nName,Pitch\nAcme,{A}\nBrume,{B}\n```\n",
        f"Name,Pitch\n\x1b[32mAcme\x1b[0m,{A}\u200b\n\u00a0Brume,{B}",
    ],
)
def test_tables_as_people_save_them(read, text):
    assert pairs(read(text)) == BOTH


def test_a_note_names_the_code_page_that_was_guessed(tmp_path, read):
    messy_export(path := tmp_path / "export.csv", encoding="cp1252")
    assert "cp1252" in read_rows(path).notes[0]
    assert read(f"Name,Pitch\nAcme,{A}").notes == read(f"Name,Pitch\nCafé,{A}").notes == []


def test_the_last_of_two_columns_may_hold_commas(read):
    assert pairs(read(f"Name, Pitch\nAcme, {A}, cheaply")) == [("Acme", f"{A}, cheaply")]
    assert pairs(read(f"Name,Pitch\nAcme,{A}, at $1,200")) == [("Acme", f"{A}, at $1,200")]


def test_empty_cells_past_the_last_column_do_not_count(read):
    padding = "," * 2_000
    assert pairs(read(f"Name,Pitch{padding}\nAcme,{A}{padding}\nBrume,{B}{padding}")) == BOTH


def test_a_table_saved_as_text_is_still_a_table(read):
    assert pairs(read(f"Name\tPitch\nAcme\t{A}\nBrume\t{B}", "ideas.txt")) == BOTH


@pytest.mark.parametrize("header", ["", "Description\n", "Our ideas\n\nDescription\n"])
def test_commas_in_a_single_column_are_text(read, header):
    lines = [f"{A}, cafés, and bars", f"{B}, by the hour", "Tracks permits for roofing firms"]
    assert pairs(read(header + "\n".join(lines))) == [(None, line) for line in lines]


def test_a_short_first_idea_is_kept_or_noted(read):
    assert pairs(read(f"Solar leasing\n{A}\n{B}")) == [(None, "Solar leasing"), (None, A), (None, B)]
    assert pairs(read(f"Our ideas\n{A}\n{B}")) == [(None, A), (None, B)]
    assert read(f"Drones\n{A}\n{B}").notes[0].startswith('"Drones" was taken for a heading.')


@pytest.mark.parametrize("name", ["ideas.txt", "ideas.csv"])
def test_a_heading_word_in_a_sentence_makes_no_table(read, name):
    lines = ["Helps founders with deck, pitch, and story.", f"{A}, cheaply.", f"{B}."]
    assert pairs(read("\n".join(lines), name)) == [(None, line) for line in lines]


def test_short_and_long_descriptions_are_both_kept(read):
    sheet = read(
        f'id,long_description,one_liner\n7.0,{A},Bakery repairs\n="008",{B} daily,{B}\n9,,Only short'
    )
    assert [(row.source_id, row.description) for row in sheet.rows] == [
        ("7", f"Bakery repairs.\n\n{A}"),
        ("008", f"{B} daily"),
        ("9", "Only short"),
    ]


def test_rows_without_a_description_are_named(read):
    sheet = read(f"Name,Pitch\nAcme,{A}\nBlank,\n\nLater,TBD\nTotal,{B}")
    assert pairs(sheet) == [("Acme", A), ("Total", B)]
    assert [(skip.row, skip.name) for skip in sheet.skipped] == [(3, "Blank"), (5, "Later")]
    assert "rows 3 and 5" in sheet.notes[0]


def test_a_note_is_routine_unless_something_was_lost_or_guessed(read):
    sheet = read(f"Inbound\nName,Pitch,Email\nAcme,{A},a@example.com\nAcme,{B},\nBlank,,\nTotal,3,")
    (lost,) = set(sheet.notes) - set(sheet.routine_notes)
    assert "row 5" in lost
    assert len(sheet.routine_notes) == 4  # The title, the total, the withheld column and the repeated name.


def test_a_company_called_count_is_no_totals_row(read):
    sheet = read("Name,Pitch\nCount,3D printing for dentists\nTotal,1 company")
    assert pairs(sheet) == [("Count", "3D printing for dentists")]


def test_duplicates_are_kept_and_noted(read):
    sheet = read(f"Name,Pitch\nAcme,{A}\nOther,{A.upper()}\nAcme,{B}")
    assert len(sheet.rows) == 3
    same_description, same_name = sheet.notes
    assert "row 3" in same_description
    assert "row 4" in same_name


@pytest.mark.parametrize("last", [B, f'"{B}"'])
def test_an_unclosed_quote_is_refused_before_it_swallows_a_row(read, last):
    with pytest.raises(ConfigError, match=r"row 2 .* Close it"):
        read(f'Name,Pitch,Stage\nAcme,"{A}, cheaply,Seed\nMid,Tracks permits,Seed\nBrume,{last},Seed\n')


def test_two_stray_quotes_that_pair_up_are_pointed_out(read):
    sheet = read(f'Name,Pitch,Stage\nAcme,"{A},Seed\nBrume,{B}",Seed\n')
    assert "row 2 seems to hold other rows" in sheet.notes[0]


@pytest.mark.parametrize(
    "written", ['"Taxis" for dogs', '"The "best" app, for dogs"', '"A \\"b\\" for dogs"']
)
def test_quotes_that_break_the_rules_cost_no_text_and_are_pointed_out(read, written):
    sheet = read(f"Name,Pitch,Stage\nAcme,{written},Seed\nBrume,{B},Seed")
    assert "for dogs" in sheet.rows[0].description
    assert [row.context[0].value for row in sheet.rows] == ["Seed", "Seed"]
    assert "row 2" in sheet.notes[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('"The ""best"" app, ever"', 'The "best" app, ever'),
        ('"First line\nand second" ', "First line\nand second"),
        ('Fits 5" pipes', 'Fits 5" pipes'),
        ("Repairs ovens, mixers, and fridges", "Repairs ovens, mixers, and fridges"),
    ],
)
def test_quotes_and_commas_typed_by_hand(read, written, meant):
    sheet = read(f"Name,Pitch,Stage\nAcme,{written},Seed\nBrume,{B},Seed")
    assert pairs(sheet) == [("Acme", meant), ("Brume", B)]
    assert sheet.rows[0].context[0].value == "Seed"


def test_ragged_rows_are_kept_and_leak_no_contact(read):
    sheet = read(
        f"Name,Pitch,ARR,Contact,Stage\nAcme,{A},1,200,Desk Alpha,Seed\nBrume,{B}\nC,Else,5,Desk Beta,Seed"
    )
    assert pairs(sheet)[:2] == BOTH
    assert "Desk" not in sheet.model_dump_json()
    assert "More cells than headings in row 2" in " ".join(sheet.notes)
    assert "Fewer cells than headings in row 3" in " ".join(sheet.notes)


@pytest.mark.parametrize("header", ["Name,Foo,Bar", "Name,Description,Description"])
def test_an_ambiguous_file_says_why_and_offers_the_flag(read, header):
    text = f"{header}\nAcme,{A},{B}\nBrume,{B},{A}"
    with pytest.raises(ConfigError, match=r"\(column 2\) and .*\(column 3\).* --description-column 2"):
        read(text)
    with pytest.raises(ConfigError, match=r"The companies file .* --companies-description-column 2"):
        read(text, kind="companies")
    assert pairs(read(text, description_column="2")) == BOTH


def test_columns_can_be_named(read):
    text = f"A title\nName,Code name,Pitch,Our view\nx,Acme,y,{A}\nx,Brume,z,{B}"
    assert pairs(read(text, description_column="OUR_VIEW", name_column="2")) == BOTH
    with pytest.raises(ConfigError, match=r'no column "9"\. It has "Name" \(column 1\).* --name-column'):
        read(text, name_column="9")
    with pytest.raises(ConfigError, match="both name and description"):
        read(text, name_column="Pitch", description_column="3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n \n", "is empty"),
        ("Name,Pitch\n", "headings but no rows"),
        ("Name,Pitch\nAcme,\n", 'nothing in "Pitch"'),
        ("Name,Pitch\nAcme,n/a\n", 'no description in "Pitch"'),
        ("Name,Stage\nAcme,Seed\n", "no heading such as Description"),
        ("<html><table>", "web page"),
        ("Pitch\n" + "idea\n" * 50_001, "more than 50,000 rows"),
        ("Name,Pitch\nAcme," + "x" * 20_001, "Row 2 has more than 20,000 characters"),
        ("Pitch" + ",x" * 1_000, "more than 1,000 columns"),
        ("\n" * 2_000_001, "more than 2,000,000 lines"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(ConfigError, match=cause):
        read(text)


def test_a_file_past_the_byte_limit_is_not_read(tmp_path):
    with (path := tmp_path / "ideas.csv").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(ConfigError, match="limit of 50 MB"):
        read_rows(path)
