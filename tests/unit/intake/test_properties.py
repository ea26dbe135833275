"""What holds for any file."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.errors import ConfigError
from incubator.intake import read_rows
from incubator.intake.contacts import mask

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
cells = st.text("abé漢 ,;|\t\"\n'", max_size=25).map(lambda text: f"q{text}z")
PIECES = [
    *[
        "Name",
        "Pitch",
        "Email",
        "ID",
        "Total",
        "Acme",
        "repairs ovens for small bakeries",
        "a@example.com",
        "12",
    ],
    *[
        ",",
        ";",
        "\t",
        "|",
        '"',
        "\n",
        "\n",
        "\n\n",
        " ",
        ": ",
        "# ",
        "## ",
        "- ",
        "1. ",
        "---",
        "**",
        "sep=",
        "é",
    ],
    *["[", "]", "{", "}", "\\", "null", "\n|-|-|\n"],
]
documents = st.recursive(
    st.sampled_from([None, True, 1.5, "", "Acme", "repairs ovens for bakeries"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "pitch", "ideas", "x", ""]), inner)
    ),
    max_leaves=10,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("intake")


@seeded
@given(
    rows=st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    titles=st.integers(0, 2),
)
def test_any_well_formed_table_reads_back(folder, rows, separator, quoting, encoding, titles):
    out = io.StringIO()
    table = [*[["Inbound, Q3"]] * titles, ["Name", "Description", "Notes"], *rows]
    csv.writer(out, delimiter=separator, quoting=quoting).writerows(table)
    (path := folder / "ideas.csv").write_bytes(out.getvalue().encode(encoding))
    assert [(r.row, r.name, r.description, r.context[0].value) for r in read_rows(path).rows] == [
        (number, " ".join(name.split()), text.replace("\t", " "), notes.replace("\t", " "))
        for number, (name, text, notes) in enumerate(rows, titles + 2)
    ]


@seeded
@given(
    st.lists(st.lists(st.sampled_from(["", "Acme", "Total", "n/a", "Pitch", "12"]), max_size=4), max_size=8)
)
def test_every_row_with_content_is_read_or_listed_as_skipped(folder, rows):
    table = [["Name", "Pitch", "Stage"], ["Acme", "Repairs ovens", "Seed"], *rows]
    (path := folder / "ideas.csv").write_text("\n".join(map(",".join, table)))
    sheet = read_rows(path)
    accounted = sorted(entry.row for entry in [*sheet.rows, *sheet.skipped])
    assert accounted == [number for number, row in enumerate(table, 1) if any(row) and number > 1]


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".md", ".json"])
@seeded
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode())
    | documents.map(lambda value: json.dumps(value).encode())
    | st.binary(max_size=40)
)
def test_any_file_gives_rows_or_a_clear_refusal(folder, suffix, data):
    (path := folder / f"any{suffix}").write_bytes(data)
    with suppress(ConfigError):
        sheet = read_rows(path)
        numbers = [row.row for row in sheet.rows]
        assert numbers == sorted(numbers)
        assert sheet.rows
        assert all(row.description.strip() for row in sheet.rows)
        assert " a@example.com " not in sheet.model_dump_json(include={"rows"})


@seeded
@given(
    st.integers(0, 10**13),
    st.sampled_from(["", ",", ".", " "]),
    st.sampled_from(["", "$", "€", "-"]),
    st.dates(),
)
def test_amounts_and_dates_are_never_masked(amount, grouping, sign, day):
    day = day.replace(year=2000 + day.year % 8 * 4)
    text = (
        f"ARR {sign}{f'{amount:,}'.replace(',', grouping)} on {day}, {day:%d.%m.%Y} or {day:%m/%d/%Y %H:%M}."
    )
    assert mask(text) == text
